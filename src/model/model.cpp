#include "weft/model/model.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backend/backend.h"
#include "core/axes.h"
#include "core/fail.h"
#include "model/final_nodes.h"
#include "model/rows.h"
#include "model/schema_format.h"
#include "tensor/known_values.h"
#include "tensor/state.h"
#include "weft/autograd.h"
#include "weft/compile.h"

namespace weft {
namespace {

/// Far more than any vocabulary. Each class takes a name.
constexpr Index max_classes = Index{1} << 20;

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

/// A classifier's loss and answer both start from logits, so a final softmax or sigmoid would be applied twice.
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

}  // namespace

struct Model::Contents {
  template <class... Weights>
  Contents(const Graph& given, Task meaning, const Weights&... weights)
      : checked(check_for_model(given, meaning.loss)),
        answer_shape(checked.outputs.front()->shape.from(1)),
        task(completed(std::move(meaning), answer_shape)),
        network(without_final_activation(checked, task.loss), weights...),
        answer([this](std::span<const Tensor> batch) -> std::vector<Tensor> {
          return {answers_of(task.loss, network(batch).front())};
        }) {
    if (const Shape row = checked.graph.inputs.front().row(); task.schema && row_of(*task.schema) != row) {
      fail("the columns make rows of the shape {}, but the design takes {}", row_of(*task.schema), row);
    }
    network.eval();
  }

  Tensor answers_to(const Tensor& batch) {
    try {
      if (!is_staged) return answer(std::array{batch}).front();
    } catch (const UnknownValuesError&) {
      is_staged = true;
    }
    return answers_of(task.loss, network.run(std::array{batch}).front());
  }

  Device device = default_device();
  CheckedGraph checked;
  Shape answer_shape;
  Task task;
  Network network;
  CompiledFunction answer;
  /// Whether the graph cannot be captured whole. A loop could be, but would be unrolled.
  bool is_staged =
      std::ranges::any_of(checked.graph.nodes, [](const Graph::Node& node) { return !node.bodies.empty(); });
};

Model::Model(const Graph& graph, Task task) : contents_(std::make_shared<Contents>(graph, std::move(task))) {}

Model::Model(const Graph& graph, Task task, const State& weights)
    : contents_(std::make_shared<Contents>(graph, std::move(task), weights)) {}

Tensor Model::predict(const Tensor& inputs) const {
  const DeviceScope on_device(device());
  const NoGradients no_history;
  const Tensor rows = fit_rows(device().is_host() ? inputs.to_host() : inputs);
  const Index count = rows.size(0);
  const Index batch = prediction_batch();
  const auto answer = [&](const Tensor& part) {
    const bool narrows = part.dtype() == DType::float64 && !device().has_float64();
    const Tensor packed = (narrows ? part.to(dtype()) : part).contiguous();
    const Tensor there = device().is_host() ? packed : packed.to(device());
    // The device's own turn, and no lock beside it, or a caller that is running ahead could meet the two crosswise.
    const auto turn = device().backend()->take_turn();
    return contents_->answers_to(there);
  };
  // The answers go to where the rows came from.
  const Device home = inputs.device().is_host() && device().is_host() ? device() : inputs.device();
  if (count > 0 && count <= batch) return answer(rows).to(home);

  const Tensor answers = allocate_tensor(home, batch_of(count, answer_shape()), dtype());
  for (Index start = 0; start < count; start += batch) {
    answers.slice(0, start, start + batch).assign(answer(rows.slice(0, start, start + batch)));
  }
  return answers;
}

Tensor Model::outputs(const Tensor& batch) const { return network()(std::array{batch}).front(); }

Tensor Model::fit_rows(const Tensor& inputs) const {
  const Shape row = graph().inputs.front().row();
  if (inputs.rank() == 0 || !rows_match(inputs.shape().from(1), row)) {
    fail("the array has the shape {}, but the network takes [rows{}{}]", inputs.shape(), row.empty() ? "" : ", ",
         fmt::join(row, ", "));
  }
  return inputs.reshape(batch_of(inputs.size(0), row));
}

Index Model::prediction_batch() const {
  // Enough work to share among threads, in a few megabytes.
  constexpr Index numbers_per_batch = Index{1} << 21;
  Index widest = graph().inputs.front().row().elements();
  for (const CheckedGraph::Node& node : contents_->checked.nodes) {
    if (node.result()) widest = std::max(widest, node.result()->shape.elements() / CheckedGraph::batch);
  }
  // Scoring unrolls a Scan, which may run over the rows.
  const bool scans = std::ranges::count(graph().nodes, "Scan", &Graph::Node::operator_name) > 0;
  return std::clamp<Index>(numbers_per_batch / widest, 1, scans ? 32 : 4096);
}

double Model::operations_per_row() const {
  const ShapeScope scope;
  const NoGradients no_history;
  try {
    outputs(scope.placeholder(batch_of(CheckedGraph::batch, graph().inputs.front().row()), dtype()));
  } catch (const UnknownValuesError&) {
    // The rest depends on the data, so the work up to there has to do.
  }
  return scope.operations() / CheckedGraph::batch;
}

void Model::to(const Device& device) const {
  if (dtype() == DType::float64 && !device.has_float64()) {
    fail("the model computes in float64, which {} lacks: choose another device, or float32", device.description());
  }
  network().to(device);
  contents_->device = device;
}

void Model::set_baseline(std::vector<double> answer) {
  contents_->task = completed({task().loss, task().classes, std::move(answer), task().schema}, answer_shape());
}

const Graph& Model::graph() const { return contents_->checked.graph; }
const Task& Model::task() const { return contents_->task; }
const Network& Model::network() const { return contents_->network; }
const Shape& Model::answer_shape() const { return contents_->answer_shape; }
Index Model::parameter_count() const { return contents_->checked.parameters; }
DType Model::dtype() const { return graph().inputs.front().type; }
Device Model::device() const { return contents_->device; }

}  // namespace weft
