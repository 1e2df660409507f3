#include <cmath>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/sequence_layers.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/attention.h"
#include "weft/ops/dropout.h"
#include "weft/ops/normalization.h"
#include "weft/ops/product.h"

// Self-attention and the transformer block, as layers that own PyTorch's weights.
namespace weft {
namespace {

constexpr std::string_view attention_name = "MultiheadAttention";
constexpr std::string_view block_name = "TransformerEncoderLayer";

/// The names of a weight and of its bias.
struct Pair {
  std::string_view weight;
  std::string_view bias;
};

struct AttentionNames {
  Pair in;
  Pair out;
};

constexpr AttentionNames alone{{"in_proj_weight", "in_proj_bias"}, {"out_proj.weight", "out_proj.bias"}};
constexpr AttentionNames in_block{{"self_attn.in_proj_weight", "self_attn.in_proj_bias"},
                                  {"self_attn.out_proj.weight", "self_attn.out_proj.bias"}};
constexpr Pair widening{"linear1.weight", "linear1.bias"};
constexpr Pair narrowing{"linear2.weight", "linear2.bias"};
constexpr Pair first_norm{"norm1.weight", "norm1.bias"};
constexpr Pair second_norm{"norm2.weight", "norm2.bias"};

double inverse_root(Index count) { return 1 / std::sqrt(static_cast<double>(count)); }

void add_pair(std::vector<Weight>& weights, const Attributes& attributes, const Pair& names, Weight weight,
              double bias_spread = 0) {
  weight.name = names.weight;
  weights.push_back(weight);
  if (attribute<bool>(attributes, "bias")) {
    weights.push_back({.name = names.bias, .shape = {weight.shape[0]}, .spread = bias_spread});
  }
}

std::vector<Weight> attention_weights(std::string_view caller, const AttentionNames& names, const Shape& input,
                                      const Attributes& attributes) {
  require_sequences(caller, input);
  const Index width = input[2];
  if (const Index heads = attribute<Index>(attributes, "heads"); width % heads != 0) {
    fail("{}: {} heads cannot share the {} features of input {} equally: put a dense layer first, or change the heads",
         caller, heads, width, input);
  }
  std::vector<Weight> weights;
  // Glorot's bound, √(6 / (inputs + outputs)).
  add_pair(weights, attributes, names.in,
           {.name = {}, .shape = {3 * width, width}, .spread = std::sqrt(6) * inverse_root(4 * width)});
  add_pair(weights, attributes, names.out, {.name = {}, .shape = {width, width}, .spread = inverse_root(width)});
  return weights;
}

std::vector<Weight> declare_attention(const Shape& input, const Attributes& attributes) {
  return attention_weights(attention_name, alone, input, attributes);
}

std::vector<Weight> declare_block(const Shape& input, const Attributes& attributes) {
  std::vector<Weight> weights = attention_weights(block_name, in_block, input, attributes);
  const auto add_linear = [&](const Pair& names, Index outputs, Index inputs) {
    const double spread = inverse_root(inputs);
    add_pair(weights, attributes, names, {.name = {}, .shape = {outputs, inputs}, .spread = spread}, spread);
  };
  const Index inner = attribute<Index>(attributes, "feedforward");
  add_linear(widening, inner, input[2]);
  add_linear(narrowing, input[2], inner);
  for (const Pair& names : {first_norm, second_norm}) {
    add_pair(weights, attributes, names, {.name = {}, .shape = {input[2]}, .centre = 1});
  }
  return weights;
}

/// The steps of one call.
class Parts {
 public:
  Parts(const Call& call, const Operator::Declare& declare)
      : call_(call),
        declared_(declare(call.inputs[0].shape(), call.attributes)),
        dropout_(call.training ? number_of(call, "dropout") : 0) {}

  Tensor dense(const Tensor& x, const Pair& names) const { return linear(x, weight(names.weight), weight(names.bias)); }
  Tensor dropped(const Tensor& x) const { return dropout(x, dropout_); }

  Tensor normalized(const Tensor& x, const Pair& names) const {
    const Tensor scale = weight(names.weight);
    const Tensor bias = weight(names.bias);
    const DeviceScope scope(x.device());
    return layer_norm(x, scale, bias.defined() ? bias : Tensor::zeros(scale.shape(), scale.dtype()),
                      {.epsilon = number_of(call_, "epsilon")});
  }

  Tensor attended(const Tensor& x, const AttentionNames& names) const {
    const Tensor all = dense(x, names.in);
    const auto third = [&](Index which) { return all.slice(2, which * x.size(2), (which + 1) * x.size(2)); };
    const Index heads = integer_of(call_, "heads");
    const AttentionOptions options{
        .causal = flag_of(call_, "causal"), .query_heads = heads, .key_heads = heads, .dropout = dropout_};
    return dense(attention(third(0), third(1), third(2), options).output, names.out);
  }

 private:
  Tensor weight(std::string_view name) const { return weight_named(call_, declared_, name); }

  const Call& call_;
  std::vector<Weight> declared_;
  double dropout_;
};

Tensors apply_attention_layer(const Call& call) {
  return {Parts(call, declare_attention).attended(call.inputs[0], alone)};
}

Tensors apply_block(const Call& call) {
  const Parts parts(call, declare_block);
  const auto residual = [&](const Tensor& x, const Pair& norm, const auto& branch) {
    return flag_of(call, "norm_first") ? x + parts.dropped(branch(parts.normalized(x, norm)))
                                       : parts.normalized(x + parts.dropped(branch(x)), norm);
  };
  const auto attend = [&](const Tensor& x) { return parts.attended(x, in_block); };
  const auto feed_forward = [&](const Tensor& x) {
    const Tensor wide = parts.dense(x, widening);
    return parts.dense(parts.dropped(word_of(call, "activation") == "gelu" ? gelu(wide) : relu(wide)), narrowing);
  };
  return {residual(residual(call.inputs[0], first_norm, attend), second_norm, feed_forward)};
}

}  // namespace

std::vector<Operator> transformer_entries() {
  const Attribute heads = size_attribute("heads", "How many heads share the features", {"num_heads", "nhead"});
  const Attribute causal = flag_attribute("causal", "Whether a step sees only itself and earlier steps", false);
  Attribute inner = size_attribute("feedforward", "The width between its two dense layers", {"dim_feedforward"});
  inner.default_value = Index{2048};
  const Attribute epsilon{.name = "epsilon",
                          .type = AttributeType::number,
                          .help = "Added to the variance in its normalizations",
                          .default_value = LayerNormOptions{}.epsilon,
                          .low = 0,
                          .aliases = {"layer_norm_eps"}};
  return {with_checked_weights({.name = attention_name,
                                .aliases = {"AttentionLayer"},
                                .category = Category::sequence,
                                .help = "Multi-head self-attention over [batch, steps, features], with its projections",
                                .attributes = {heads, causal, dropout_attribute("The dropout of attention weights", 0),
                                               bias_attribute()},
                                .declare = declare_attention,
                                .apply = apply_attention_layer}),
          with_checked_weights(
              {.name = block_name,
               .aliases = {"Transformer"},
               .category = Category::sequence,
               .help = "Self-attention and then two dense layers, each part added to its input and normalized",
               .attributes = {heads, inner, causal, dropout_attribute("The dropout in and after each part", 0.1),
                              word_attribute("activation", "Between the dense layers", {"relu", "gelu"}),
                              flag_attribute("norm_first", "Whether each part's input is normalized, and not its sum",
                                             false),
                              epsilon, bias_attribute()},
               .declare = declare_block,
               .apply = apply_block})};
}

}  // namespace weft
