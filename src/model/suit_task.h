#pragma once

#include "weft/model/check.h"
#include "weft/model/task.h"

// Makes a graph and a task fit each other, as a model needs, or throws why they cannot.
namespace weft {

CheckedGraph check_for_model(const Graph& graph, Loss loss);

/// A classifier's loss and answer both start from logits, so a final softmax or sigmoid would be applied twice.
Graph without_final_activation(const CheckedGraph& checked, Loss loss);

/// With a name for each class of an answer of this shape.
Task completed(Task task, const Shape& answer);

}  // namespace weft
