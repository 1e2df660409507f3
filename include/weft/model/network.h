#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "weft/model/check.h"
#include "weft/nn/module.h"

namespace weft {

/// A graph with weights, as a module whose children are named after the nodes.
class Network : public Module {
 public:
  /// Draws initial weights from the calling thread's generator.
  explicit Network(const CheckedGraph& checked);
  explicit Network(const Graph& graph) : Network(check_graph(graph)) {}
  /// Copies `weights`. Throws a list of those that are missing, unused or mis-shaped.
  Network(const CheckedGraph& checked, const State& weights);
  Network(const Graph& graph, const State& weights) : Network(check_graph(graph), weights) {}

  /// Takes a tensor of any type for each of the graph's inputs, and gives one for each output. Gradients flow.
  std::vector<Tensor> operator()(std::span<const Tensor> inputs) const;
  /// The same with no gradients, and faster: all but loops, branches and nodes whose shapes depend on data is compiled,
  /// and so are the bodies. Use it from one thread at a time.
  std::vector<Tensor> run(std::span<const Tensor> inputs) const;

  /// As `CheckedGraph::graph`.
  const Graph& graph() const;
  /// The part that holds one node's weights and mode.
  Module node(std::string_view id) const;

 private:
  struct Contents;

  void add_parts(const CheckedGraph& checked, bool initialize);

  std::shared_ptr<Contents> contents_;
};

}  // namespace weft
