#include <array>
#include <cmath>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/sequence_layers.h"
#include "weft/ops/activation.h"
#include "weft/ops/dropout.h"
#include "weft/ops/layout.h"
#include "weft/ops/recurrent.h"

// The recurrent layers that own PyTorch's weights, over the networks in recurrence.cpp.
namespace weft {
namespace {

constexpr Index most_layers = 32;

struct LayerKind {
  std::string_view name;
  RecurrentResult (*network)(const Tensor&, const RecurrentWeights&, const RecurrentOptions&);
  /// For each of ONNX's gates, its place among PyTorch's.
  std::vector<Index> gates;
};

/// The tensors of one direction of one layer, in PyTorch's order.
enum Part : std::uint8_t { weight_ih, weight_hh, bias_ih, bias_hh };

/// A `Weight` does not own its name.
std::string_view weight_name(Part part, Index layer, Index direction) {
  constexpr std::array stems{"weight_ih", "weight_hh", "bias_ih", "bias_hh"};
  static const std::vector<std::string> names = [&] {
    std::vector<std::string> all;
    for (Index level = 0; level < most_layers; ++level) {
      for (const char* suffix : {"", "_reverse"}) {
        for (const char* stem : stems) all.push_back(fmt::format("{}_l{}{}", stem, level, suffix));
      }
    }
    return all;
  }();
  return names[static_cast<std::size_t>(2 * layer + direction) * stems.size() + part];
}

Index direction_count(const Attributes& attributes) { return attribute<bool>(attributes, "bidirectional") ? 2 : 1; }

std::vector<Weight> declare(const LayerKind& kind, const Shape& input, const Attributes& attributes) {
  require_sequences(kind.name, input);
  const Index size = attribute<Index>(attributes, "hidden");
  const Index rows = std::ssize(kind.gates) * size;
  const Index directions = direction_count(attributes);
  std::vector<Weight> weights;
  for (Index layer = 0; layer < attribute<Index>(attributes, "layers"); ++layer) {
    for (Index direction = 0; direction < directions; ++direction) {
      const auto add = [&](Part part, const Shape& shape) {
        weights.push_back({.name = weight_name(part, layer, direction),
                           .shape = shape,
                           .spread = 1 / std::sqrt(static_cast<double>(size))});
      };
      add(weight_ih, {rows, layer == 0 ? input[2] : directions * size});
      add(weight_hh, {rows, size});
      if (!attribute<bool>(attributes, "bias")) continue;
      add(bias_ih, {rows});
      add(bias_hh, {rows});
    }
  }
  return weights;
}

/// One layer's weights as ONNX keeps them.
RecurrentWeights weights_of(const LayerKind& kind, const Call& call, Index layer) {
  const Index size = integer_of(call, "hidden");
  const Index directions = direction_count(call.attributes);
  const bool has_bias = flag_of(call, "bias");
  const auto joined = [&](std::initializer_list<Part> parts) {
    Tensors gates;
    for (Index direction = 0; direction < directions; ++direction) {
      for (const Part part : parts) {
        const Tensor& all =
            call.weights[static_cast<std::size_t>((layer * directions + direction) * (has_bias ? 4 : 2) + part)];
        for (const Index gate : kind.gates) gates.push_back(all.slice(0, gate * size, (gate + 1) * size));
      }
    }
    const Tensor rows = concatenate(gates);
    return rows.rank() == 1 ? rows.reshape({directions, -1}) : rows.reshape({directions, -1, rows.size(1)});
  };
  return {joined({weight_ih}), joined({weight_hh}), has_bias ? joined({bias_ih, bias_hh}) : Tensor()};
}

Tensor apply_layers(const LayerKind& kind, const Call& call) {
  const Index directions = direction_count(call.attributes);
  const Index width = directions * integer_of(call, "hidden");
  RecurrentOptions options{
      .direction = directions == 2 ? RecurrentDirection::bidirectional : RecurrentDirection::forward,
      .batch_first = true,
      .linear_before_reset = true};
  if (has(call, "nonlinearity") && word_of(call, "nonlinearity") == "relu") options.activations = {relu, relu};
  Tensor x = call.inputs[0];
  RecurrentResult result;
  for (Index layer = 0; layer < integer_of(call, "layers"); ++layer) {
    if (layer > 0 && call.training) x = dropout(x, number_of(call, "dropout"));
    result = kind.network(x, weights_of(kind, call, layer), options);
    x = result.outputs.reshape({x.size(0), x.size(1), width});
  }
  return flag_of(call, "sequence") ? x : result.state.hidden.reshape({x.size(0), width});
}

Operator layer_entry(const LayerKind& kind, std::string_view help) {
  Attribute layers = integer_attribute("layers", "How many layers are stacked", 1, 1);
  layers.high = most_layers;
  layers.aliases = {"num_layers"};
  return with_checked_weights(
      {.name = kind.name,
       .category = Category::sequence,
       .help = help,
       .attributes = {size_attribute("hidden", "The number of hidden units in each direction", {"hidden_size"}), layers,
                      flag_attribute("bidirectional", "Whether a second network reads the steps backwards", false),
                      flag_attribute("sequence", "Whether it gives every step's output, and not only the last", false),
                      dropout_attribute("The dropout between stacked layers", 0), bias_attribute()},
       .declare = [kind](const Shape& input, const Attributes& attributes) { return declare(kind, input, attributes); },
       .apply = [kind](const Call& call) { return Tensors{apply_layers(kind, call)}; }});
}

}  // namespace

std::vector<Operator> recurrent_layers_entries() {
  Operator plain = layer_entry({"RNNLayer", rnn, {0}}, "A plain recurrent layer over [batch, steps, features]");
  plain.attributes.push_back(word_attribute("nonlinearity", "The activation", {"tanh", "relu"}));
  return {layer_entry({"LSTMLayer", lstm, {0, 3, 1, 2}}, "Long short-term memory over [batch, steps, features]"),
          layer_entry({"GRULayer", gru, {1, 0, 2}}, "Gated recurrent units over [batch, steps, features]"), plain};
}

}  // namespace weft
