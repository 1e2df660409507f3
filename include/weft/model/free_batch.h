#pragma once

#include "weft/model/graph.h"
#include "weft/nn/state.h"

namespace weft {

struct BatchedGraph {
  Graph graph;
  State weights;
  /// Whether it loops over the rows, which is slower.
  bool row_by_row = false;
};

/// A graph that takes any number of rows, and answers each as `graph` does. The batch is the first axis of the first
/// input, and of every other input that starts with the same size.
///
/// Sizes that hold a fixed batch are rewritten, and the result is compared with the original on random rows. If it
/// differs, a graph for one row is put in a Scan over the rows, and one for several throws.
BatchedGraph with_free_batch(const Graph& graph, const State& weights);

}  // namespace weft
