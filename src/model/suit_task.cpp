#include "model/suit_task.h"

#include <algorithm>

#include "core/axes.h"
#include "core/fail.h"
#include "model/final_nodes.h"

namespace weft {
namespace {

/// Far more than any vocabulary. Each class takes a name.
constexpr Index max_classes = Index{1} << 20;

/// Whether a Softmax or a LogSoftmax takes each row's classes together, and nothing else.
bool spans_classes(const Graph::Node& node, const CheckedGraph& checked) {
  const std::optional<TensorType> type = std::ranges::find(checked.nodes, node.id, &CheckedGraph::Node::id)->result();
  if (!type || !node.wires.empty()) return false;
  const Shape& shape = type->shape;
  std::vector<Index> axes = std::get<std::vector<Index>>(node.attributes.at("axes"));
  if (axes.empty()) {
    const int first = resolve_axis(node.id, std::get<Index>(node.attributes.at("axis")), shape);
    const int end = std::get<bool>(node.attributes.at("flatten")) ? shape.rank() : first + 1;
    for (int axis = first; axis < end; ++axis) axes.push_back(axis);
  }
  const Index classes = checked.outputs.front()->shape[1];
  // Inside a Scan over rows there is no batch.
  const bool has_batch = shape.elements() != classes;
  Index spanned = 1;
  for (const Index named : axes) {
    const int axis = resolve_axis(node.id, named, shape);
    if (axis == 0 && has_batch) return false;
    spanned *= shape[axis];
  }
  return spanned == classes;
}

}  // namespace

CheckedGraph check_for_model(const Graph& graph, Loss loss) {
  require_one_input_and_output(graph);
  const Graph::Input& input = graph.inputs.front();
  if (input.type != DType::float32 && input.type != DType::float64) {
    fail("input \"{}\" is {}, but a model computes in float32 or float64, and converts its data", input.name,
         input.type);
  }
  CheckedGraph checked = check_graph(graph);
  const Shape row = checked.graph.inputs.front().row();
  if (row.elements() == 0) fail("input \"{}\" has rows of the shape {}, but no size can be 0", input.name, row);
  if (!checked.outputs.front()) fail("a model's answers have one shape, but this design's depends on the data");
  const Shape& output = checked.outputs.front()->shape;
  if (output.empty() || output[0] != CheckedGraph::batch || output.elements() == 0) {
    fail("a model answers each row, but the design turns a batch of {} rows into {}", CheckedGraph::batch, output);
  }
  if (loss == Loss::cross_entropy && (output.rank() != 2 || output[1] < 2)) {
    fail(
        "cross-entropy needs an output for each of two or more classes, but each row gives {}: end the network with "
        "\"flatten dense:CLASSES\", or choose another loss",
        output.from(1));
  }
  return checked;
}

Graph without_final_activation(const CheckedGraph& checked, Loss loss) {
  Graph graph = checked.graph;
  Graph::Node* const last = classifies(loss) ? final_activation(graph) : nullptr;
  if (last == nullptr) return graph;
  const bool takes_softmax = loss == Loss::cross_entropy;
  if (takes_softmax == (last->operator_name == "Sigmoid")) {
    fail("node \"{}\" ({}) gives probabilities, but {} applies {} itself: remove the node, or choose another loss",
         last->id, last->operator_name, name_of(loss), takes_softmax ? "Softmax" : "Sigmoid");
  }
  if (takes_softmax && !spans_classes(*last, checked)) {
    fail("node \"{}\" ({}) runs across the batch or a part of each row, but must run across the classes", last->id,
         last->operator_name);
  }
  if (std::string& source = graph.outputs.front().source; source == last->id) {
    source = last->inputs.front();
  } else {
    bypass(*last);
  }
  return graph;
}

Task completed(Task task, const Shape& answer) {
  const Index outputs = answer.elements();
  if (!task.baseline.empty() && std::ssize(task.baseline) != outputs) {
    fail("the baseline has {} numbers, but an answer has {}", task.baseline.size(), outputs);
  }
  // One logit decides between two classes.
  const Index classes = classifies(task.loss) ? std::max<Index>(outputs, 2) : 0;
  if (classes > max_classes) fail("the network has {} classes, past the limit of {}", classes, max_classes);
  task.classes.resize(std::min(task.classes.size(), static_cast<std::size_t>(classes)));
  while (std::ssize(task.classes) < classes) task.classes.push_back(std::to_string(task.classes.size()));
  return task;
}

}  // namespace weft
