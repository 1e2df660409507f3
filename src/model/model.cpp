#include "weft/model/model.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "backend/backend.h"
#include "core/fail.h"
#include "model/rows.h"
#include "model/schema_format.h"
#include "model/suit_task.h"
#include "tensor/known_values.h"
#include "tensor/state.h"
#include "weft/autograd.h"
#include "weft/compile.h"

namespace weft {
namespace {

constexpr Index most_batch_rows = 4096;

/// From a contiguous tensor on a CPU.
template <class Number>
void copy_numbers(const Tensor& from, std::span<Number> to) {
  const TensorState& state = from.state();
  if (state.type == DType::float32) {
    std::copy_n(reinterpret_cast<const float*>(state.data()), to.size(), to.data());
  } else if (state.type == DType::float64) {
    std::copy_n(reinterpret_cast<const double*>(state.data()), to.size(), to.data());
  } else {
    std::ranges::copy(from.to_vector<Number>(), to.begin());
  }
}

Index rows_at_a_time(const CheckedGraph& checked) {
  // Enough work to share among threads, in a few megabytes.
  constexpr Index numbers_per_batch = Index{1} << 21;
  Index widest = checked.graph.inputs.front().row().elements();
  for (const CheckedGraph::Node& node : checked.nodes) {
    if (node.result()) widest = std::max(widest, node.result()->shape.elements() / CheckedGraph::batch);
  }
  // Scoring unrolls a Scan, which may run over the rows.
  const bool scans = std::ranges::count(checked.graph.nodes, "Scan", &Graph::Node::operator_name) > 0;
  return std::clamp<Index>(numbers_per_batch / widest, 1, scans ? 32 : most_batch_rows);
}

}  // namespace

struct Model::Contents {
  template <class... Weights>
  Contents(const Graph& given, Task meaning, const Weights&... weights)
      : checked(check_for_model(given, meaning.loss)),
        row(checked.graph.inputs.front().row()),
        answer_shape(checked.outputs.front()->shape.from(1)),
        task(completed(std::move(meaning), answer_shape)),
        network(without_final_activation(checked, task.loss), weights...),
        answer([this](std::span<const Tensor> batch) -> std::vector<Tensor> {
          return {answers_of(task.loss, network(batch).front())};
        }) {
    if (task.schema && row_of(*task.schema) != row) {
      fail("the columns make rows of the shape {}, but the design takes {}", row_of(*task.schema), row);
    }
    network.eval();
  }

  Tensor answers_to(const Tensor& batch) {
    try {
      if (!is_staged) return answer({&batch, 1}).front();
    } catch (const UnknownValuesError&) {
      is_staged = true;
    }
    return answers_of(task.loss, network.run({&batch, 1}).front()).contiguous();
  }

  template <class Number>
  void answer_in_memory(const Model& model, std::span<const Number> inputs, std::span<Number> answers) {
    const Index count = std::ssize(inputs) / input_size;
    if (count * input_size != std::ssize(inputs) || count * answer_size != std::ssize(answers)) {
      fail("the model turns each row of {} numbers into {}, but got {} numbers and room for {}", input_size,
           answer_size, inputs.size(), answers.size());
    }
    if (!device.is_host()) {
      const DeviceScope on_host(host_device());
      const Tensor rows = Tensor::from_bytes(std::as_bytes(inputs), batch_of(count, row), dtype_of<Number>());
      std::ranges::copy(model.predict(rows).template to_vector<Number>(), answers.begin());
      return;
    }
    const DeviceScope on_device(device);
    const NoGradients no_history;
    const auto turn = device.backend()->take_turn();
    // In powers of two, so that a dozen plans serve every number of rows.
    for (Index done = 0; done < count;) {
      const int power = static_cast<int>(std::bit_width<std::uint64_t>(std::min(count - done, batch_rows))) - 1;
      const Index rows = Index{1} << power;
      Tensor& room = rooms[std::is_same_v<Number, double> ? 1 : 0][power];
      if (!room.defined()) room = allocate_tensor(device, batch_of(rows, row), dtype_of<Number>());
      ++room.state().storage->version;
      std::copy_n(&inputs[done * input_size], rows * input_size, reinterpret_cast<Number*>(room.state().data()));
      copy_numbers(answers_to(room), answers.subspan(done * answer_size, rows * answer_size));
      done += rows;
    }
  }

  Device device = default_device();
  CheckedGraph checked;
  Shape row, answer_shape;
  Index input_size = row.elements(), answer_size = answer_shape.elements(), batch_rows = rows_at_a_time(checked);
  Task task;
  Network network;
  CompiledFunction answer;
  /// Where rows from plain memory go: for floats and for doubles, by the power of two that counts them.
  std::array<std::array<Tensor, std::bit_width<std::uint64_t>(most_batch_rows)>, 2> rooms;
  /// Whether the graph cannot be captured whole. A loop could be, but would be unrolled.
  bool is_staged =
      std::ranges::any_of(checked.graph.nodes, [](const Graph::Node& node) { return !node.bodies.empty(); });
};

Model::Model(const Graph& graph, Task task) : contents_(std::make_shared<Contents>(graph, std::move(task))) {}

Model::Model(const Graph& graph, Task task, const State& weights)
    : contents_(std::make_shared<Contents>(graph, std::move(task), weights)) {}

Tensor Model::predict(const Tensor& inputs) const {
  const Device& own = contents_->device;
  const bool is_host = own.is_host();
  const DeviceScope on_device(own);
  const NoGradients no_history;
  const Tensor rows = fit_rows(is_host ? inputs.to_host() : inputs);
  const Index count = rows.size(0);
  const Index batch = prediction_batch();
  const auto answer = [&](const Tensor& part) {
    const bool narrows = part.dtype() == DType::float64 && !own.has_float64();
    const Tensor packed = (narrows ? part.to(dtype()) : part).contiguous();
    const Tensor there = is_host ? packed : packed.to(own);
    // The device's own turn, and no lock beside it, or a caller that is running ahead could meet the two crosswise.
    const auto turn = own.backend()->take_turn();
    return contents_->answers_to(there);
  };
  // The answers go to where the rows came from.
  const Storage& given = *inputs.state().storage;
  const Device& home = given.is_on_host && is_host ? own : given.device;
  if (count > 0 && count <= batch) return answer(rows).to(home);

  const Tensor answers = allocate_tensor(home, batch_of(count, answer_shape()), dtype());
  for (Index start = 0; start < count; start += batch) {
    answers.slice(0, start, start + batch).assign(answer(rows.slice(0, start, start + batch)));
  }
  return answers;
}

void Model::predict(std::span<const float> inputs, std::span<float> answers) const {
  contents_->answer_in_memory(*this, inputs, answers);
}

void Model::predict(std::span<const double> inputs, std::span<double> answers) const {
  contents_->answer_in_memory(*this, inputs, answers);
}

Tensor Model::outputs(const Tensor& batch) const { return network()(std::array{batch}).front(); }

Tensor Model::fit_rows(const Tensor& inputs) const {
  const Shape& row = contents_->row;
  if (inputs.rank() > 0 && inputs.shape().from(1) == row) return inputs;
  if (inputs.rank() == 0 || !rows_match(inputs.shape().from(1), row)) {
    fail("the array has the shape {}, but the network takes [rows{}{}]", inputs.shape(), row.empty() ? "" : ", ",
         fmt::join(row, ", "));
  }
  return inputs.reshape(batch_of(inputs.size(0), row));
}

Index Model::prediction_batch() const { return contents_->batch_rows; }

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
  contents_->rooms = {};
}

void Model::set_baseline(std::vector<double> answer) {
  contents_->task = completed({task().loss, task().classes, std::move(answer), task().schema}, answer_shape());
}

const Graph& Model::graph() const { return contents_->checked.graph; }
const Task& Model::task() const { return contents_->task; }
const Network& Model::network() const { return contents_->network; }
const Shape& Model::answer_shape() const { return contents_->answer_shape; }
Index Model::input_size() const { return contents_->input_size; }
Index Model::answer_size() const { return contents_->answer_size; }
Index Model::parameter_count() const { return contents_->checked.parameters; }
DType Model::dtype() const { return graph().inputs.front().type; }
Device Model::device() const { return contents_->device; }

}  // namespace weft
