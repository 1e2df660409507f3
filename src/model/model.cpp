#include "weft/model/model.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backend/backend.h"
#include "core/fail.h"
#include "model/rows.h"
#include "tensor/state.h"
#include "weft/autograd.h"
#include "weft/compile.h"

namespace weft {
namespace {

/// Far more than any vocabulary. Each class takes a name.
constexpr Index max_classes = Index{1} << 20;

CheckedGraph check_for_model(const Graph& graph, Loss loss) {
  if (graph.inputs.size() != 1 || graph.outputs.size() != 1) {
    fail("a model has one input and one output, but the design has {} and {}", graph.inputs.size(),
         graph.outputs.size());
  }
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

/// A classifier's loss and answer both start from logits, so a final softmax or sigmoid would be applied twice.
Graph without_final_activation(Graph graph, Loss loss) {
  std::string& source = graph.outputs.front().source;
  const auto last = std::ranges::find(graph.nodes, source, &Graph::Node::id);
  if (!classifies(loss) || last == graph.nodes.end()) return graph;

  const Operator* const softmax = find_operator("softmax");
  const Operator* const sigmoid = find_operator("sigmoid");
  const Operator* const found = find_operator(last->operator_name);
  const Operator* const wanted = loss == Loss::cross_entropy ? softmax : sigmoid;
  if (found != softmax && found != sigmoid) return graph;
  if (found != wanted) {
    fail("node \"{}\" ({}) gives probabilities, but {} applies {} itself: remove the node, or choose another loss",
         last->id, found->name, name_of(loss), wanted->name);
  }
  if (found == softmax && std::get<Index>(last->attributes.at("axis")) % 2 == 0) {
    fail("node \"{}\" ({}) runs across the batch, but the classes are on axis 1", last->id, found->name);
  }
  source = last->inputs.front();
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
        network(without_final_activation(checked.graph, task.loss), weights...),
        answer([this](std::span<const Tensor> batch) -> std::vector<Tensor> {
          return {answers_of(task.loss, network(batch).front())};
        }) {
    network.eval();
  }

  Device device = default_device();
  CheckedGraph checked;
  Shape answer_shape;
  Task task;
  Network network;
  CompiledFunction answer;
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
    return contents_->answer(std::array{there}).front();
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
  return std::clamp<Index>(numbers_per_batch / widest, 1, 4096);
}

double Model::operations_per_row() const {
  const ShapeScope scope;
  const NoGradients no_history;
  outputs(scope.placeholder(batch_of(CheckedGraph::batch, graph().inputs.front().row()), dtype()));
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
  contents_->task = completed({task().loss, task().classes, std::move(answer)}, answer_shape());
}

const Graph& Model::graph() const { return contents_->checked.graph; }
const Task& Model::task() const { return contents_->task; }
const Network& Model::network() const { return contents_->network; }
const Shape& Model::answer_shape() const { return contents_->answer_shape; }
Index Model::parameter_count() const { return contents_->checked.parameters; }
DType Model::dtype() const { return graph().inputs.front().type; }
Device Model::device() const { return contents_->device; }

}  // namespace weft
