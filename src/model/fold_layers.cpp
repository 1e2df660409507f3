#include <algorithm>
#include <array>

#include "model/folding.h"
#include "weft/autograd.h"
#include "weft/model/check.h"
#include "weft/ops/arithmetic.h"

namespace weft {
namespace {

/// Their further inputs are the layer's weights, in order.
constexpr std::array<std::string_view, 5> normalizations{
    "BatchNormalization", "GroupNormalization", "InstanceNormalization", "LayerNormalization", "RMSNormalization"};

/// A layer that may take a node's place.
struct Candidate {
  std::string operator_name;
  Attributes attributes;
  std::vector<Tensor> weights;
  /// The Add that it takes in too, if any.
  const Graph::Node* addition = nullptr;
};

/// `values` as one number for each place on an axis of `result`, if that is all that broadcasting makes of it.
Tensor as_bias(const Tensor& values, const Shape& result, int axis) {
  if (!values.defined() || values.rank() > result.rank()) return {};
  const int own_axis = axis - (result.rank() - values.rank());
  const Index size = own_axis >= 0 ? values.size(own_axis) : 1;
  if (size != result[axis] || values.elements() != size) return {};
  return values.reshape({size});
}

class LayerFolder {
 public:
  explicit LayerFolder(Draft& draft)
      : draft_(draft), checked_(examine_graph(draft.graph)), readers_(count_readers(draft.graph)) {
    for (const Graph::Input& input : checked_.graph.inputs) {
      if (const auto shape = stand_in_shape(input)) types_[input.name] = {*shape, input.type};
    }
    for (std::size_t place = 0; place < draft.graph.nodes.size(); ++place) {
      const Graph::Node& node = checked_.graph.nodes[place];
      nodes_[node.id] = &node;
      if (const auto type = checked_.nodes[place].result()) types_[node.id] = *type;
      for (std::size_t port = 1; port < checked_.nodes[place].results.size(); ++port) {
        if (const auto type = checked_.nodes[place].results[port]) types_[result_name(node.id, port)] = *type;
      }
      if (node.operator_name != "Add") continue;
      for (const std::string& source : node.inputs) additions_[source] = &node;
    }
  }

  void fold() {
    TextMap new_names;
    for (std::size_t place = 0; place < draft_.graph.nodes.size(); ++place) {
      const Graph::Node& node = checked_.graph.nodes[place];
      if (node.inputs.size() < 2 || !node.wires.empty() || checked_.nodes[place].results.size() > 1) continue;
      if (!types_.contains(node.id) || !types_.contains(node.inputs[0])) continue;
      const std::optional<Candidate> layer = candidate_for(node);
      if (!layer) continue;
      const std::optional<std::string> id = install(*layer, draft_.graph.nodes[place]);
      if (id) new_names[layer->addition != nullptr ? layer->addition->id : node.id] = *id;
    }
    read_instead(draft_.graph, new_names);
  }

 private:
  /// Undefined unless the source is stored, and may be copied or has no other reader.
  Tensor weight_at(const std::string& source) const {
    const auto found = nodes_.find(source);
    if (found == nodes_.end() || !types_.contains(source)) return {};
    if (found->second->operator_name == "Parameter" && readers_.at(source) > 1) return {};
    return draft_.stored_values(*found->second);
  }

  /// Gives a layer with no bias the one that an Add right after it brings.
  void take_addition(const Graph::Node& node, int axis, Candidate& layer) const {
    const auto found = additions_.find(node.id);
    if (layer.weights.size() == 1 && found != additions_.end() && readers_.at(node.id) == 1 &&
        types_.contains(found->second->id)) {
      const std::vector<std::string>& terms = found->second->inputs;
      const Tensor bias = as_bias(weight_at(terms[terms[0] == node.id ? 1 : 0]), types_.at(node.id).shape, axis);
      if (bias.defined()) {
        layer.weights.push_back(bias);
        layer.addition = found->second;
      }
    }
    layer.attributes["bias"] = layer.weights.size() > 1;
  }

  std::optional<Candidate> dense_for(const Graph::Node& node, std::vector<Tensor> weights) const {
    const Shape& result = types_.at(node.id).shape;
    if (weights[0].rank() != 2 || result.rank() < 2) return std::nullopt;
    const bool is_gemm = node.operator_name == "Gemm";
    if (is_gemm && std::get<bool>(node.attributes.at("transA"))) return std::nullopt;
    if (!is_gemm || !std::get<bool>(node.attributes.at("transB"))) weights[0] = weights[0].transpose();
    if (weights.size() > 1) weights[1] = as_bias(weights[1], result, result.rank() - 1);
    if (!weights.back().defined()) return std::nullopt;
    for (std::size_t place = 0; is_gemm && place < weights.size(); ++place) {
      const double factor = std::get<double>(node.attributes.at(place == 0 ? "alpha" : "beta"));
      if (factor != 1) weights[place] = weights[place] * factor;
    }
    Candidate layer{"Dense", {{"outputs", result.back()}}, std::move(weights)};
    take_addition(node, result.rank() - 1, layer);
    return layer;
  }

  std::optional<Candidate> candidate_for(const Graph::Node& node) const {
    const std::string& name = node.operator_name;
    const bool is_product = name == "Gemm" || name == "MatMul";
    const bool is_convolution = name == "Conv" || name == "ConvTranspose";
    if (!is_product && !is_convolution && std::ranges::count(normalizations, name) == 0) return std::nullopt;
    Candidate layer{name, node.attributes};
    for (const std::string& source : std::span(node.inputs).subspan(1)) {
      layer.weights.push_back(weight_at(source));
      if (!layer.weights.back().defined()) return std::nullopt;
    }
    if (is_product) return dense_for(node, std::move(layer.weights));
    const Tensor first = layer.weights[0];
    if (is_convolution) {
      const Shape kernel = first.shape().from(2);
      layer.attributes["channels"] = types_.at(node.id).shape[1];
      layer.attributes["kernel"] = std::vector<Index>(kernel.begin(), kernel.end());
      take_addition(node, 1, layer);
    } else if (name == "BatchNormalization") {
      if (std::get<bool>(node.attributes.at("training_mode"))) return std::nullopt;
      layer.attributes["per_activation"] = first.rank() > 1;
      layer.weights.push_back(Tensor::zeros({}, DType::int64));
    } else if (name == "LayerNormalization" && layer.weights.size() == 1) {
      layer.weights.push_back(Tensor::zeros(first.shape(), first.dtype()));
    }
    return layer;
  }

  /// Gives the layer's id, unless its weights are not those that such a layer declares.
  std::optional<std::string> install(const Candidate& layer, Graph::Node& node) {
    const TensorType& input = types_.at(node.inputs[0]);
    if (input.type != DType::float32 && input.type != DType::float64) return std::nullopt;
    std::vector<Weight> declared;
    try {
      const Operator& entry = operator_named(layer.operator_name);
      declared = entry.weights(input.shape, entry.complete(layer.attributes));
    } catch (const Error&) {
      return std::nullopt;
    }
    const auto fits = [&](const Weight& weight, const Tensor& values) {
      return weight.shape == values.shape() && weight.type_in(input.type) == values.dtype();
    };
    if (!std::ranges::equal(declared, layer.weights, fits)) return std::nullopt;

    constexpr std::string_view suffix = ".weight";
    if (const std::string& first = node.inputs[1]; first.ends_with(suffix) && first != node.id + ".weight") {
      node.id = draft_.fresh_id(first.substr(0, first.size() - suffix.size()));
    }
    node.operator_name = layer.operator_name;
    node.attributes = layer.attributes;
    node.inputs.resize(1);
    for (std::size_t place = 0; place < declared.size(); ++place) {
      draft_.weights[node.id + "." + std::string(declared[place].name)] = layer.weights[place].contiguous();
    }
    return node.id;
  }

  Draft& draft_;
  CheckedGraph checked_;
  std::unordered_map<std::string, Index> readers_;
  std::unordered_map<std::string, TensorType> types_;
  std::unordered_map<std::string, const Graph::Node*> nodes_;
  /// By either of their inputs.
  std::unordered_map<std::string, const Graph::Node*> additions_;
};

}  // namespace

void fold_layers(Draft& draft) {
  const auto is_stored = [](const Graph::Node& node) {
    return node.operator_name == "Parameter" || node.operator_name == "Constant";
  };
  if (std::ranges::none_of(draft.graph.nodes, is_stored)) return;
  const NoGradients no_history;
  LayerFolder(draft).fold();
  draft.prune();
}

}  // namespace weft
