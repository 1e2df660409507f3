#include <cmath>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/sequences.h"
#include "tensor/primitives.h"
#include "tensor/trace.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/attention.h"
#include "weft/ops/convolution.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"

// The operators that carry a state of fixed size from one call to the next.
namespace weft {
namespace {

constexpr std::string_view linear_caller = "linear_attention";

/// The steps of x [batch, steps, …], each [batch, heads, size], with `form` as those last two sizes. If x is too short
/// for that, `brief_form` serves instead.
Tensors gate_steps(std::string_view name, const Tensor& x, const Shape& keys, const Shape& form,
                   const Shape& brief_form) {
  for (const Shape& sizes : {form, brief_form}) {
    if (x.shape() != Shape{keys[0], keys[1], sizes.elements()}) continue;
    return steps_of(linear_caller, x.reshape({keys[0], keys[1], sizes[0], sizes[1]}), 1);
  }
  fail("{}: {} is {}, but must be [{}, {}, {} or {}]", linear_caller, name, x.shape(), keys[0], keys[1],
       form.elements(), brief_form.elements());
}

Tensors apply_linear_attention(const Call& call) {
  const std::string& rule = word_of(call, "update_rule");
  const auto input_if = [&](bool needed, std::size_t position, std::string_view name) {
    Tensor input = optional_at(call.inputs, position);
    if (input.defined() != needed)
      fail("LinearAttention: the rule {} {} {}", rule, needed ? "needs" : "takes no", name);
    return input;
  };
  const double scale = number_of(call, "scale");
  const auto [output, state] = linear_attention(call.inputs[0], call.inputs[1], call.inputs[2],
                                                {.query_heads = integer_of(call, "q_num_heads"),
                                                 .key_heads = integer_of(call, "kv_num_heads"),
                                                 .state = optional_at(call.inputs, 3),
                                                 .decay = input_if(rule.starts_with("gated"), 4, "decay"),
                                                 .rate = input_if(rule.ends_with("delta"), 5, "beta"),
                                                 .scale = scale == 0 ? std::nullopt : std::optional(scale)});
  return {output, state};
}

Tensors apply_causal_convolution(const Call& call) {
  const DType type = common_floating_type({call.inputs[0], call.inputs[1]});
  const auto [output, state] = causal_convolution(call.inputs[0].to(working_type(type)), call.inputs[1],
                                                  optional_at(call.inputs, 2), optional_at(call.inputs, 3));
  return {(word_of(call, "activation") == "none" ? output : silu(output)).to(type), state.to(type)};
}

/// A few taps are one fused pass along the steps, where a convolution would first turn its input round.
Tensor filtered_by_channel(const Tensor& x, const Tensor& filters, const Tensor& bias) {
  constexpr Index most_fused_taps = 8;
  const Index taps = filters.size(2);
  if (taps > most_fused_taps || x.dtype() < DType::float32) return convolution(x, filters, bias, {.groups = x.size(1)});
  Tensor total = bias.defined() ? bias.unsqueeze(1) : bias;
  for (Index tap = 0; tap < taps; ++tap) {
    const Tensor steps = x.slice(2, tap, x.size(2) - taps + 1 + tap);
    const Tensor weights = filters.slice(2, tap, tap + 1).squeeze(2);
    total = total.defined() ? multiply_add(steps, weights, total) : steps * weights;
  }
  return total;
}

}  // namespace

OutputAndState linear_attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                                const LinearAttentionOptions& options) {
  const DeviceScope scope(queries.device());
  const DType type = common_floating_type({queries, keys, values});
  const DType working = working_type(type);
  const Index heads = options.key_heads;
  const Tensor q = split_heads(linear_caller, "the queries", queries, options.query_heads).to(working);
  const Tensor k = split_heads(linear_caller, "the keys", keys, heads).to(working);
  const Tensor v = split_heads(linear_caller, "the values", values, heads).to(working);
  if (options.query_heads % heads != 0) {
    fail("{}: the {} query heads must be a multiple of the {} key heads", linear_caller, options.query_heads, heads);
  }
  const Index batch = q.size(0);
  const Index count = q.size(1);
  const Index size = q.size(3);
  require_shape(linear_caller, "the keys' shape", k, {batch, count, heads, size},
                "batch, steps, key heads, query size");
  require_shape(linear_caller, "the values' shape", v, {batch, count, heads, v.size(3)},
                "batch, steps, key heads, size");
  const Shape state_shape{batch, heads, size, v.size(3)};
  require_shape(linear_caller, "the state", options.state, state_shape, "batch, key heads, key size, value size");

  const double scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(size)));
  // Cutting out a step of the three inputs, and its products.
  constexpr Index fewest_primitives = 10;
  Trace::require_room(count * fewest_primitives);
  const Tensors asked =
      steps_of(linear_caller, (q * scale).reshape({batch, count, heads, options.query_heads / heads, size}), 1);
  const Tensors key_steps = steps_of(linear_caller, k, 1);
  const Tensors value_steps = steps_of(linear_caller, v, 1);
  Tensors kept;
  Tensors rates;
  if (options.decay.defined())
    kept = gate_steps("decay", exp(options.decay.to(working)), k.shape(), {heads, size}, {heads, 1});
  if (options.rate.defined()) rates = gate_steps("beta", options.rate.to(working), k.shape(), {heads, 1}, {1, 1});

  Tensor state = options.state.defined() ? options.state.to(working) : Tensor::zeros(state_shape, working);
  Tensors outputs;
  for (std::size_t step = 0; step < asked.size(); ++step) {
    if (!kept.empty()) state = state * kept[step].unsqueeze(3);
    Tensor written = value_steps[step];
    if (!rates.empty()) {
      written =
          rates[step] * (written - primitive::contract(linear_caller, key_steps[step], "bhk", state, "bhkv", "bhv"));
    }
    state = multiply_add(key_steps[step].unsqueeze(3), written.unsqueeze(2), state);
    outputs.push_back(primitive::contract(linear_caller, asked[step], "bhgk", state, "bhkv", "bhgv"));
  }
  const Shape shape{batch, count, Shape{options.query_heads, v.size(3)}.elements()};
  return {outputs.empty() ? Tensor::zeros(shape, type) : stack(outputs, 1).reshape(shape).to(type),
          state.to(options.state.defined() ? floating_type(options.state.dtype()) : type)};
}

OutputAndState causal_convolution(const Tensor& x, const Tensor& filters, const Tensor& bias, const Tensor& state) {
  if (x.rank() != 3 || filters.rank() != 3 || filters.size(0) != x.size(1) || filters.size(1) != 1 ||
      filters.size(2) < 1) {
    fail("causal_convolution: input {} and filters {} must be [batch, channels, steps] and [channels, 1, k]", x.shape(),
         filters.shape());
  }
  const Index past = filters.size(2) - 1;
  require_shape("causal_convolution", "the state", state, {x.size(0), x.size(1), past}, "batch, channels, k - 1");
  require_shape("causal_convolution", "the bias", bias, {x.size(1)}, "channels");
  const Tensor whole = state.defined() ? concatenate({state, x}, 2) : pad(x, past, 0);
  return {x.elements() == 0 ? x : filtered_by_channel(whole, filters, bias), whole.slice(2, x.size(2), whole.size(2))};
}

std::vector<Operator> stateful_entries() {
  constexpr Port::Count may_lack = Port::Count::optional;
  return {
      {.name = "LinearAttention",
       .category = Category::sequence,
       .help = "Attention through a state that each step's key and value update",
       .inputs = {{"query"}, {"key"}, {"value"}, {"past_state", may_lack}, {"decay", may_lack}, {"beta", may_lack}},
       .outputs = {{"y"}, {"present_state"}},
       .attributes = {count_attribute("q_num_heads", "The number of query heads"),
                      count_attribute("kv_num_heads", "The number of key and value heads"),
                      word_attribute("update_rule", "A gated rule takes decay, and a delta rule takes beta",
                                     {"gated_delta", "linear", "gated", "delta"}),
                      number_attribute("scale", "The factor of the output; 0 means 1 / sqrt(key size)", 0),
                      integer_attribute("chunk_size", "A hint for other runtimes, with no effect here", 64)},
       .onnx = OnnxForm{.attributes = {"q_num_heads", "kv_num_heads", "update_rule", "scale", "chunk_size"}},
       .apply = apply_linear_attention},
      {.name = "CausalConvWithState",
       .category = Category::sequence,
       .help = "Filters each channel over its present and past steps, and keeps the last of them for the next call",
       .inputs = {{"x"}, {"weight"}, {"bias", may_lack}, {"past_state", may_lack}},
       .outputs = {{"y"}, {"present_state"}},
       .attributes = {word_attribute("activation", "What the output goes through", {"none", "silu", "swish"})},
       .onnx = OnnxForm{.attributes = {"activation"}},
       .apply = apply_causal_convolution},
  };
}

}  // namespace weft
