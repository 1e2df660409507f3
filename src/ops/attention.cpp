#include "weft/ops/attention.h"

#include <array>
#include <cmath>

#include "core/fail.h"
#include "ir/shape_rules.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/sequences.h"
#include "tensor/primitives.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/dropout.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

constexpr double left_out = -std::numeric_limits<double>::infinity();

/// [batch, heads, steps, size], from that or from [batch, steps, heads·size].
Tensor by_head(std::string_view caller, std::string_view name, const Tensor& x, Index heads) {
  if (x.rank() != 4) return split_heads(caller, name, x, heads).transpose(1, 2);
  if (heads != 0 && heads != x.size(1)) fail("{}: {} {} must have {} heads on axis 1", caller, name, x.shape(), heads);
  return x;
}

/// The reverse of `by_head`.
Tensor with_rank(const Tensor& x, int rank) {
  return rank == 4 ? x : x.transpose(1, 2).reshape({x.size(0), x.size(2), x.size(1) * x.size(3)});
}

Tensor after_past(std::string_view name, const Tensor& past, const Tensor& x, Index past_steps) {
  require_shape("attention", name, past, {x.size(0), x.size(1), past_steps, x.size(3)},
                "batch, key heads, past steps, size");
  return past.defined() ? concatenate({past, x}, 2) : x;
}

/// What the masks add to scores of the shape `full`, no larger than they need it. Undefined if there are none.
Tensor score_bias(const AttentionOptions& options, const Shape& full, Index past_steps, DType type) {
  const Index keys = full[3];
  Tensor bias;
  const auto keep_only = [&](const Tensor& kept) {
    bias = where(kept, bias.defined() ? bias : Tensor::zeros({}, type), left_out);
  };
  if (const Tensor& mask = options.mask; mask.defined()) {
    if (mask.dtype() == DType::boolean) {
      keep_only(mask);
    } else {
      bias = mask.to(type);
    }
    if (mask.rank() > 0 && mask.size(-1) < keys) bias = pad(bias, 0, keys - mask.size(-1), left_out);
    if (!ir::broadcasts_to(bias.shape(), full)) {
      fail("attention: mask {} must broadcast to [batch, query heads, queries, keys], which here is {}", mask.shape(),
           full);
    }
  }
  if (options.causal) keep_only(Tensor::arange(keys) <= Tensor::arange(full[2]).unsqueeze(1) + past_steps);
  if (options.key_lengths.defined()) {
    keep_only(within_lengths("attention", options.key_lengths, full[0], keys).reshape({full[0], 1, 1, keys}));
  }
  return bias;
}

/// `blind` marks the rows that are wholly masked, whose softmax would be NaN. It may be undefined.
Tensor probabilities_of(const Tensor& scores, const Tensor& blind, DType least_type) {
  if (scores.elements() == 0) return scores;
  const DType type = least_type == DType::float64 ? widest_type(scores.device()) : scores.dtype();
  if (!blind.defined()) return softmax(scores.to(type)).to(scores.dtype());
  return where(blind, 0, softmax(where(blind, 0, scores).to(type)).to(scores.dtype()));
}

/// The table's entries for x [batch, heads, steps, size], as [batch or 1, 1, steps, pairs].
Tensor angles_for(const Tensor& x, const Tensor& table, const Tensor& positions, Index pairs) {
  if (positions.defined() && (table.rank() != 2 || positions.rank() != 2)) {
    fail("rotary_embedding: positions {} must be [batch, steps], and the table {} [positions, pairs]",
         positions.shape(), table.shape());
  }
  const Tensor rows = positions.defined() ? gather(table, positions) : table;
  if (rows.shape() != Shape{1, x.size(2), pairs}) {
    require_shape("rotary_embedding", positions.defined() ? "the table at the positions" : "the table", rows,
                  {x.size(0), x.size(2), pairs}, "batch, steps, pairs");
  }
  return rows.unsqueeze(1).to(x.dtype());
}

Index count_or_zero(const Call& call, std::string_view name) { return has(call, name) ? integer_of(call, name) : 0; }

Tensors apply_attention(const Call& call) {
  AttentionOptions options{.mask = optional_at(call.inputs, 3),
                           .causal = flag_of(call, "is_causal"),
                           .softcap = number_of(call, "softcap"),
                           .query_heads = count_or_zero(call, "q_num_heads"),
                           .key_heads = count_or_zero(call, "kv_num_heads"),
                           .past_keys = optional_at(call.inputs, 4),
                           .past_values = optional_at(call.inputs, 5),
                           .key_lengths = optional_at(call.inputs, 6)};
  if (has(call, "scale")) options.scale = number_of(call, "scale");
  if (has(call, "softmax_precision")) options.softmax_type = type_of(call, "softmax_precision");
  if (call.wanted > 3) options.scores = static_cast<ScoreStage>(integer_of(call, "qk_matmul_output_mode"));
  const AttentionResult result = attention(call.inputs[0], call.inputs[1], call.inputs[2], options);
  Tensors outputs{result.output, result.keys, result.values};
  if (options.scores) outputs.push_back(result.scores);
  return outputs;
}

Tensors apply_rotary(const Call& call) {
  return {rotary_embedding(call.inputs[0], call.inputs[1], call.inputs[2],
                           {.positions = optional_at(call.inputs, 3),
                            .interleaved = flag_of(call, "interleaved"),
                            .features = integer_of(call, "rotary_embedding_dim"),
                            .heads = count_or_zero(call, "num_heads")})};
}

}  // namespace

AttentionResult attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                          const AttentionOptions& options) {
  constexpr std::string_view caller = "attention";
  const DeviceScope scope(queries.device());
  const Tensor q = by_head(caller, "the queries", queries, options.query_heads);
  const Tensor k = by_head(caller, "the keys", keys, options.key_heads);
  const Tensor v = by_head(caller, "the values", values, options.key_heads);
  const Index batch = q.size(0);
  const Index heads = k.size(1);
  if (heads == 0 || q.size(1) % heads != 0) {
    fail("attention: the {} query heads must be a multiple of the {} key heads", q.size(1), heads);
  }
  require_shape(caller, "the keys' shape", k, {batch, heads, k.size(2), q.size(3)},
                "batch, key heads, keys, query size");
  require_shape(caller, "the values' shape", v, {batch, heads, k.size(2), v.size(3)}, "batch, key heads, keys, size");
  if (options.past_keys.defined() != options.past_values.defined()) {
    fail("attention: past keys and past values must be given together");
  }
  const Index past_steps = options.past_keys.defined() && options.past_keys.rank() == 4 ? options.past_keys.size(2) : 0;
  AttentionResult result;
  result.keys = after_past("the past keys' shape", options.past_keys, k, past_steps);
  result.values = after_past("the past values' shape", options.past_values, v, past_steps);

  const DType type = common_floating_type({q, k});
  const DType working = working_type(common_floating_type({q, k, v}));
  const Shape full{batch, q.size(1), q.size(2), result.keys.size(2)};
  // The query heads that share a key head are just more rows of its product, so keys and values are never repeated.
  const auto grouped = [&](const Tensor& x) {
    return x.reshape({batch, heads, q.size(1) / heads * q.size(2), x.size(3)});
  };
  const double scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(q.size(3))));
  const Tensor product =
      primitive::contract(caller, grouped(q.to(working) * scale), "bhqe", result.keys.to(working), "bhke", "bhqk")
          .reshape(full);
  const Tensor capped = options.softcap > 0 ? tanh(product / options.softcap) * options.softcap : product;
  const Tensor bias = score_bias(options, full, past_steps, working);
  const Tensor masked = bias.defined() ? capped + bias : capped;
  Tensor blind;
  if ((options.mask.defined() || options.key_lengths.defined()) && bias.elements() > 0) {
    blind = equal(bias.rank() == 0 ? bias : max(bias.detached(), -1, {.keep_dims = true}), left_out);
  }
  const Tensor weights = dropout(probabilities_of(masked, blind, options.softmax_type), options.dropout);
  const Tensor output =
      primitive::contract(caller, grouped(weights), "bhqk", result.values.to(working), "bhke", "bhqe");
  result.output = with_rank(output.reshape({batch, q.size(1), q.size(2), v.size(3)}), queries.rank()).to(type);
  if (options.scores) {
    result.scores = std::array{product, capped, masked, weights}[static_cast<std::size_t>(*options.scores)].to(type);
  }
  return result;
}

Tensor rotary_embedding(const Tensor& x, const Tensor& cosines, const Tensor& sines, const RotaryOptions& options) {
  const DType type = common_floating_type({x, cosines, sines});
  const Tensor heads =
      by_head("rotary_embedding", "the input", x, x.rank() == 4 ? 0 : options.heads).to(working_type(type));
  const Index size = heads.size(3);
  const Index turned = options.features == 0 ? size : options.features;
  if (turned < 0 || turned > size || turned % 2 != 0) {
    fail("rotary_embedding: cannot turn {} of a head's {} features: it must be an even number of them", turned, size);
  }
  const Index pairs = turned / 2;
  const Tensor cosine = angles_for(heads, cosines, options.positions, pairs);
  const Tensor sine = angles_for(heads, sines, options.positions, pairs);
  const Tensor first = options.interleaved ? heads.slice(3, 0, turned, 2) : heads.slice(3, 0, pairs);
  const Tensor second = options.interleaved ? heads.slice(3, 1, turned, 2) : heads.slice(3, pairs, turned);
  Tensor result =
      stack({cosine * first - sine * second, multiply_add(sine, first, cosine * second)}, options.interleaved ? 4 : 3)
          .reshape({heads.size(0), heads.size(1), heads.size(2), turned});
  if (turned < size) result = concatenate({result, heads.slice(3, turned, size)}, 3);
  return with_rank(result, x.rank()).to(type);
}

std::vector<Operator> attention_entries() {
  constexpr Port::Count may_lack = Port::Count::optional;
  Attribute stage = integer_attribute(
      "qk_matmul_output_mode",
      "The last output: 0 the scaled product, 1 after softcap, 2 with the masks, 3 after softmax", 0, 0);
  stage.high = 3;
  return {
      {.name = "Attention",
       .category = Category::sequence,
       .help = "Scaled dot-product attention, with shared key heads and a cache; a wholly masked query gives zeros",
       .inputs = {{"q"},
                  {"k"},
                  {"v"},
                  {"attn_mask", may_lack},
                  {"past_key", may_lack},
                  {"past_value", may_lack},
                  {"nonpad_kv_seqlen", may_lack}},
       .outputs = {{"y"}, {"present_key"}, {"present_value"}, {"qk_matmul_output"}},
       .attributes =
           {optional(count_attribute("q_num_heads", "The number of query heads, for inputs of three axes")),
            optional(count_attribute("kv_num_heads", "The number of key and value heads, likewise")),
            flag_attribute("is_causal", "Whether query i sees only the past keys and new ones up to i", false),
            optional(number_attribute("scale", "The factor of the scores; by default 1 / sqrt(head size)", 0)),
            number_attribute("softcap", "If positive, a smooth bound on the scores", 0),
            optional(type_attribute("softmax_precision", "The least precision of the softmax", DType::float32)), stage},
       .onnx = OnnxForm{.attributes = {"q_num_heads", "kv_num_heads", "is_causal", "scale", "softcap",
                                       "softmax_precision", "qk_matmul_output_mode"}},
       .apply = apply_attention},
      {.name = "RotaryEmbedding",
       .category = Category::sequence,
       .help = "Turns pairs of each head's features by angles that depend on the position",
       .inputs = {{"x"}, {"cos_cache"}, {"sin_cache"}, {"position_ids", may_lack}},
       .attributes =
           {optional(integer_attribute("num_heads", "The number of heads, for an input of three axes", {}, 0)),
            flag_attribute("interleaved", "Whether neighbours make the pairs, rather than the two halves", false),
            integer_attribute("rotary_embedding_dim", "How many of a head's features turn; 0 means all", 0, 0)},
       .onnx = OnnxForm{.attributes = {"num_heads", "interleaved", "rotary_embedding_dim"}},
       .apply = apply_rotary},
  };
}

}  // namespace weft
