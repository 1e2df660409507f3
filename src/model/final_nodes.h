#pragma once

#include <vector>

#include "weft/model/graph.h"

// The end of a checked graph of one output.
namespace weft {

/// Throws unless the graph has what a model needs.
void require_one_input_and_output(const Graph& graph);

/// The nodes that lead to the output, last first, for as long as each has one input. They go on inside a Scan over
/// rows.
std::vector<Graph::Node*> final_nodes(Graph& graph);

/// The Softmax, LogSoftmax or Sigmoid whose result is the output, but for its shape. Null if there is none.
Graph::Node* final_activation(Graph& graph);

/// Makes a node hand its input on.
void bypass(Graph::Node& node);

}  // namespace weft
