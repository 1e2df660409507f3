#include "model/final_nodes.h"

#include <algorithm>
#include <array>

#include "core/fail.h"

namespace weft {
namespace {

bool is_scan_over_rows(const Graph::Node& node) {
  const auto is_unset = [&](const char* name) {
    const auto found = node.attributes.find(name);
    return found != node.attributes.end() && found->second == AttributeValue(std::vector<Index>());
  };
  return node.operator_name == "Scan" && node.wires.empty() && node.bodies.size() == 1 &&
         !node.bodies[0].outputs.empty() &&
         node.attributes.at("num_scan_inputs") == AttributeValue(Index{std::ssize(node.inputs)}) &&
         is_unset("scan_input_axes") && is_unset("scan_output_axes");
}

}  // namespace

void require_one_input_and_output(const Graph& graph) {
  if (graph.inputs.size() != 1 || graph.outputs.size() != 1) {
    fail("a model has one input and one output, but the design has {} and {}", graph.inputs.size(),
         graph.outputs.size());
  }
}

std::vector<Graph::Node*> final_nodes(Graph& graph) {
  std::vector<Graph::Node*> chain;
  std::string_view source = graph.outputs.front().source;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (node->id != source) continue;
    if (is_scan_over_rows(*node)) {
      std::ranges::copy(final_nodes(node->bodies[0]), std::back_inserter(chain));
      break;
    }
    if (node->inputs.size() != 1 || !node->bodies.empty()) break;
    chain.push_back(&*node);
    source = node->inputs[0];
  }
  return chain;
}

Graph::Node* final_activation(Graph& graph) {
  constexpr std::array<std::string_view, 6> passing{"Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"};
  for (Graph::Node* node : final_nodes(graph)) {
    const std::string& name = node->operator_name;
    if (name == "Softmax" || name == "LogSoftmax" || name == "Sigmoid") return node;
    if (std::ranges::count(passing, name) == 0) break;
  }
  return nullptr;
}

void bypass(Graph::Node& node) { node = {.id = node.id, .operator_name = "Identity", .inputs = node.inputs}; }

}  // namespace weft
