#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "weft/model/check.h"
#include "weft/nn/state.h"

namespace weft {

/// Calls `visit` on each node, and then on those in its bodies.
template <class AnyGraph, class Visit>
void for_each_node(AnyGraph& graph, const Visit& visit) {
  for (auto& node : graph.nodes) {
    visit(node);
    for (auto& body : node.bodies) for_each_node(body, visit);
  }
}

/// Calls `visit` on each name that a node or an output reads, in bodies too.
template <class AnyGraph, class Visit>
void for_each_source(AnyGraph& graph, const Visit& visit) {
  for (auto& node : graph.nodes) {
    for (auto& source : node.inputs) visit(source);
    for (auto& wire : node.wires) visit(wire.second);
    for (auto& body : node.bodies) for_each_source(body, visit);
  }
  for (auto& output : graph.outputs) visit(output.source);
}

/// Makes whatever reads a key of `new_names` read its value.
void read_instead(Graph& graph, const TextMap& new_names);
/// How often each name is read.
std::unordered_map<std::string, Index> count_readers(const Graph& graph);
/// What reads a node's result of this number.
std::string result_name(const std::string& id, std::size_t port);
/// An input's shape with a number for its free sizes: by default the one that checking takes.
std::optional<Shape> stand_in_shape(const Graph::Input& input, Index free_size = CheckedGraph::batch);
/// A tensor's elements as an attribute.
AttributeValue attribute_of(const Tensor& values);
/// The double that prints as this float does, and converts back to it.
double shortest_double(float number);

/// A graph and its weights, while they are being built or rewritten. Operators go by their proper names.
class Draft {
 public:
  Draft() = default;
  Draft(Graph first, const State& state);

  /// Keeps `fresh_id` from giving this name, or an id whose results could be taken for it.
  void reserve(const std::string& name);
  /// A new id like `wish`, of letters, digits, dots, hyphens and underscores.
  std::string fresh_id(std::string_view wish);

  /// A Constant if the values are few and are not to be trained, and otherwise a Parameter with its weight.
  Graph::Node stored_node(const std::string& id, const Tensor& values, bool trainable);
  /// What a Constant or a Parameter holds. Undefined for any other node.
  Tensor stored_values(const Graph::Node& node) const;

  /// Drops the nodes that no output needs, and their weights.
  void prune();
  State state() const;

  Graph graph;
  std::map<std::string, Tensor, std::less<>> weights;

 private:
  /// With the last number that was put after each.
  std::unordered_map<std::string, Index> taken_;
};

}  // namespace weft
