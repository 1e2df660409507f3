#include "train/model_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "weft/ops/catalogue.h"

namespace weft {
namespace {

/// Dividing by a deviation of pixels from 0 to 1 enlarges, and by one of raw pixels shrinks about 60 times.
constexpr double least_shrinking = 16;

bool is_free(const Dimension& size) { return std::holds_alternative<std::string>(size); }

}  // namespace

bool fix_row_sizes(Graph::Input& input, const Shape& row) {
  if (!input.shape) {
    input.shape = batch_dimensions(row);
    return true;
  }
  Dimensions& sizes = *input.shape;
  if (sizes.empty() || std::none_of(sizes.begin() + 1, sizes.end(), is_free)) return false;
  if (std::ssize(sizes) == 2) {
    sizes[1] = row.elements();
    return true;
  }
  if (std::ssize(sizes) != row.rank() + 1) {
    fail("input \"{}\" takes {}, but the data's rows have the shape {}", input.name, to_string(sizes), row);
  }
  for (int axis = 0; axis < row.rank(); ++axis) {
    if (is_free(sizes[axis + 1])) sizes[axis + 1] = row[axis];
  }
  return true;
}

bool shrinks_its_input(const Draft& draft) {
  constexpr std::array<std::string_view, 9> passing{"Add",     "Cast", "Flatten",   "Identity", "Reshape",
                                                    "Squeeze", "Sub",  "Transpose", "Unsqueeze"};
  const std::vector<Graph::Node>& nodes = draft.graph.nodes;
  std::string_view source = draft.graph.inputs.front().name;
  for (const Graph::Node& node : nodes) {
    const std::string& name = node.operator_name;
    if (std::ranges::count(node.inputs, source) == 0 || name == "Shape") continue;
    if (std::ranges::count(passing, name) > 0) {
      source = node.id;
      continue;
    }
    std::vector<double> factors;
    if (name == "Linear" && node.wires.empty()) factors = {std::get<double>(node.attributes.at("alpha"))};
    if (name == "Mul" || (name == "Div" && node.inputs[0] == source)) {
      const auto other = std::ranges::find(nodes, node.inputs[node.inputs[0] == source ? 1 : 0], &Graph::Node::id);
      const Tensor values = other == nodes.end() ? Tensor() : draft.stored_values(*other);
      if (values.defined()) factors = values.to_vector<double>();
    }
    return !factors.empty() && std::ranges::all_of(factors, [&](double factor) {
      return std::abs(name == "Div" ? 1 / factor : factor) <= 1 / least_shrinking;
    });
  }
  return false;
}

bool add_scaling(Draft& draft, double scale) {
  Graph& graph = draft.graph;
  const auto sets_units = [](const Graph::Node& node) {
    return node.preprocessing || find_operator(node.operator_name) == find_operator("standardize");
  };
  if (scale == 1 || graph.inputs.empty() || std::ranges::any_of(graph.nodes, sets_units)) return false;
  const std::string& input = graph.inputs.front().name;
  const std::string id = draft.fresh_id(input + "_scaled");
  read_instead(graph, {{input, id}});
  graph.nodes.insert(graph.nodes.begin(), {.id = id,
                                           .operator_name = "Linear",
                                           .inputs = {input},
                                           .attributes = {{"alpha", scale}},
                                           .preprocessing = true});
  return true;
}

void convert_type(Graph& graph, DType type) {
  if (graph.inputs.empty()) return;
  const DType old_type = graph.inputs.front().type;
  for (Graph::Input& input : graph.inputs) input.type = type;
  if (!is_floating(old_type) || old_type == type) return;
  for_each_node(graph, [&](Graph::Node& node) {
    // Its type says how to read bits.
    if (node.operator_name == "BitCast") return;
    for (const Attribute& attribute : operator_named(node.operator_name).attributes) {
      const auto found = node.attributes.find(attribute.name);
      if (attribute.type != AttributeType::element_type || found == node.attributes.end()) continue;
      if (to_string(found->second) == name_of(old_type)) found->second = std::string(name_of(type));
    }
  });
}

}  // namespace weft
