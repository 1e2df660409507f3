#include "tensor/trace.h"

#include <algorithm>
#include <utility>

#include "compiler/loops.h"
#include "core/fail.h"
#include "core/limits.h"
#include "tensor/apply.h"
#include "weft/compile.h"

namespace weft {
namespace {

thread_local Trace* current_trace = nullptr;
std::atomic<std::uint64_t> traces_begun{0};

[[noreturn]] void fail_for_stand_in(const TensorState& state) {
  fail(
      "this {} tensor has no values: it was made while compile captured a function, or in a ShapeScope. Return it "
      "from the function, or assign it to a tensor made beforehand",
      state.layout.shape);
}

}  // namespace

void require_values(const TensorState& state) {
  if (state.is_symbolic()) fail_for_stand_in(state);
}

Trace::Trace(Purpose purpose)
    : purpose_(purpose), number_(++traces_begun), outer_(std::exchange(current_trace, this)) {}

Trace::~Trace() { current_trace = outer_; }

PausedTrace::PausedTrace() : paused_(std::exchange(current_trace, nullptr)) {}

PausedTrace::~PausedTrace() { current_trace = paused_; }

Trace* Trace::current() { return current_trace; }

void Trace::require_room(Index primitives) {
  if (current_trace == nullptr || primitives <= max_primitives - current_trace->node_count()) return;
  fail("with its loops unrolled, the network is past the limit of {} primitives: take fewer steps at a time",
       max_primitives);
}

Tensor Trace::tensor_of(ir::NodeId node) {
  auto storage = std::make_shared<Storage>(capture_.device ? *capture_.device : default_device(), number_, node);
  const ir::Node& made = capture_.program[node];
  return Tensor(std::make_shared<TensorState>(std::move(storage), Layout::row_major(made.shape), made.type));
}

void Trace::prefer(const Device& device) {
  if (!capture_.device || (capture_.device->is_host() && !device.is_host())) capture_.device = device;
}

double Trace::operations() const { return operations_of(capture_.program); }

double Trace::flops_from(ir::NodeId first) const {
  const ir::Program& program = capture_.program;
  double total = 0;
  for (ir::NodeId id = first; id < program.size(); ++id) {
    const ir::Primitive& primitive = program[id].primitive;
    if (ir::is<ir::Scan>(primitive)) {
      total += static_cast<double>(program[id].shape.elements());
    } else if (ir::is_product(primitive) || ir::is<ir::Map, ir::Reduce, ir::Pool>(primitive)) {
      total += (ir::is_product(primitive) ? 2 : 1) * iterations_of(loops_of(program, id));
    }
  }
  return total;
}

int Trace::add_input(const TensorState& state, std::shared_ptr<Storage> storage) {
  if (!state.storage->is_on_host) prefer(state.storage->device);
  capture_.inputs.push_back({state.layout, state.type, state.storage->device, std::move(storage)});
  input_nodes_.push_back(capture_.program.add_input(state.layout, state.type));
  input_values_.push_back(input_nodes_.back());
  return capture_.program.input_count - 1;
}

int Trace::input_of(const TensorState& state) {
  const auto [first, end] = inputs_by_storage_.equal_range(state.storage.get());
  for (auto known = first; known != end; ++known) {
    if (capture_.inputs[known->second].layout == state.layout) return known->second;
  }
  return inputs_by_storage_.emplace(state.storage.get(), add_input(state, state.storage))->second;
}

Tensor Trace::add_argument(const Tensor& argument) {
  const TensorState& state = argument.state();
  require_values(state);
  prefer(argument.device());
  const int input = add_input(state, nullptr);
  Tensor stand_in = tensor_of(input_nodes_[input]);
  stand_in.state().is_leaf = state.is_leaf || state.history != nullptr;
  stand_in.state().note = state.note;
  arguments_.push_back(argument);
  stand_ins_.push_back(stand_in);
  return stand_in;
}

Tensor Trace::placeholder(const Shape& shape, DType type) {
  Tensor result = record(ir::Constant{0}, {}, shape, type);
  fixed_.emplace(result.state().storage->node, Tensor());
  return result;
}

ir::NodeId Trace::node_of(const Tensor& tensor) {
  const TensorState& state = tensor.state();
  has_met_outsider_ = has_met_outsider_ || state.storage->trace != number_;
  if (!state.is_symbolic()) {
    const int input = input_of(state);
    return input_values_[input];
  }
  const bool is_view = state.view.node >= 0;
  if ((is_view ? state.view.trace : state.storage->trace) != number_) {
    if (purpose_ == Purpose::replay) fail_for_stand_in(state);
    return node_of(placeholder(state.layout.shape, state.type));
  }
  if (is_view && state.view.version != state.storage->version) {
    fail("compile: this {} view was taken before its tensor was assigned to: take it again afterwards, or clone it",
         state.layout.shape);
  }
  return is_view ? state.view.node : state.storage->node;
}

Tensor Trace::record(const ir::Primitive& primitive, std::span<const Tensor> operands, const Shape& shape, DType type) {
  static_cast<void>(shape.elements());  // refuses an absurd shape now, as allocating it would
  require_room(1);
  ir::Node node{primitive, {}, shape, type, OriginScope::current()};
  for (const Tensor& operand : operands) node.operands.push_back(node_of(operand));
  if (!operands.empty()) prefer(device_for(primitive, operands));
  const ir::NodeId id = capture_.program.add(std::move(node));
  if (ir::is_effect(primitive)) return {};
  if (!ir::is_view(primitive)) return tensor_of(id);
  const std::shared_ptr<Storage>& storage = operands[0].state().storage;
  auto state = std::make_shared<TensorState>(storage, Layout::row_major(shape), type);
  state->view = {number_, id, storage->version};
  return Tensor(std::move(state));
}

void Trace::assign(const Tensor& destination, const Tensor& values) {
  const TensorState& state = destination.state();
  if (state.view.node >= 0) {
    fail("compile: cannot assign to a {} view that was taken inside the function: assign to the whole tensor",
         state.layout.shape);
  }
  node_of(destination);
  const ir::NodeId value = node_of(values);
  if (purpose_ == Purpose::shapes) return;
  ++state.storage->version;
  if (state.is_symbolic()) {
    state.storage->node = value;
  } else {
    input_values_[input_of(state)] = value;
  }
}

Tensor Trace::sum_over_ranks(const Tensor& x, const RankSum& sum) {
  Tensor total = record(ir::Cast{}, {&x, 1}, x.shape(), x.dtype());
  capture_.sums.push_back(total.state().storage->node);
  capture_.sum = sum;
  fixed_.emplace(capture_.sums.back(), Tensor());
  return total;
}

int Trace::slot_of(const std::shared_ptr<TensorState>& leaf) {
  GradientSlot slot{.leaf = leaf};
  if (leaf->is_symbolic()) {
    const auto found = std::ranges::find(stand_ins_, leaf, &Tensor::shared_state);
    if (found == stand_ins_.end()) return -1;
    slot = {.argument = static_cast<int>(found - stand_ins_.begin())};
  } else if (leaf->storage->trace == number_) {
    return -1;
  }
  const auto [entry, is_new] = slots_by_leaf_.try_emplace(leaf.get(), slot_values_.size());
  if (is_new) {
    capture_.gradients.push_back(slot);
    slot_values_.emplace_back();
  }
  return entry->second;
}

Tensor Trace::gradient_of(const std::shared_ptr<TensorState>& leaf) {
  const int number = slot_of(leaf);
  if (number < 0) return leaf->gradient;
  GradientSlot& slot = capture_.gradients[number];
  if (!slot.is_read && !slot.is_written) {
    slot.is_read = true;
    const Tensor& before = slot.leaf ? slot.leaf->gradient : arguments_[slot.argument].state().gradient;
    if (before.defined()) {
      slot.input = add_input(before.state(), nullptr);
      slot_values_[number] = tensor_of(input_nodes_[slot.input]);
    }
  }
  return slot_values_[number];
}

void Trace::set_gradient(const std::shared_ptr<TensorState>& leaf, const Tensor& gradient) {
  const int number = slot_of(leaf);
  if (number < 0) {
    leaf->gradient = gradient;
    return;
  }
  GradientSlot& slot = capture_.gradients[number];
  if (gradient.defined() && !slot.leaf && arguments_[slot.argument].state().history) {
    fail(
        "compile: gradients cannot flow out of the function into the history of argument {}: compute it inside the "
        "function, or detach it",
        slot.argument + 1);
  }
  slot.is_written = true;
  slot_values_[number] = gradient;
}

void Trace::watch(const std::shared_ptr<bool>& flag) {
  if (watched_.insert(flag.get()).second) capture_.switches.emplace_back(flag, *flag);
}

void Trace::watch(const std::shared_ptr<TensorState>& state) {
  if (state->is_symbolic() || state->storage->trace == number_) return;
  if (watched_.insert(state.get()).second) capture_.leaves.emplace_back(state, state->is_leaf);
}

void Trace::set(const std::shared_ptr<bool>& flag, bool value) {
  watched_.insert(flag.get());
  capture_.settings.emplace_back(flag, value);
}

bool Trace::allows_access(const Storage& storage) const {
  return purpose_ == Purpose::shapes || (storage.trace == number_ && !refers_to(storage));
}

Capture Trace::finish(std::vector<Tensor> results) {
  ir::Program& program = capture_.program;
  const auto add_output = [&](const Tensor& value) {
    if (!value.defined()) return -1;
    program.outputs.push_back(node_of(value));
    return static_cast<int>(program.outputs.size()) - 1;
  };
  for (const Tensor& result : results) capture_.results.push_back(add_output(result));
  for (std::size_t number = 0; number < slot_values_.size(); ++number) {
    if (capture_.gradients[number].is_written) capture_.gradients[number].output = add_output(slot_values_[number]);
  }
  for (std::size_t number = 0; number < stand_ins_.size(); ++number)
    input_values_[number] = stand_ins_[number].state().storage->node;
  results.clear();
  slot_values_.clear();
  fixed_.clear();

  for (int input = 0; input < program.input_count; ++input) {
    InputSource& source = capture_.inputs[input];
    // A tensor that the function made and let go of starts afresh on every call.
    const bool is_local = source.storage && source.storage->trace == number_ && source.storage.use_count() == 1;
    if (input_values_[input] == input_nodes_[input] || is_local) continue;
    if (source.layout.repeats()) fail("assign: cannot write to a broadcast view of shape {}", source.layout.shape);
    if (source.storage && inputs_by_storage_.count(source.storage.get()) > 1) {
      fail(
          "compile: the function assigns to a {} tensor and also uses a view of its elements that was taken outside: "
          "take the view inside the function",
          source.layout.shape);
    }
    source.is_written = true;
    program.add({ir::Assign{}, {input_nodes_[input], input_values_[input]}, source.layout.shape, source.type});
  }
  if (!capture_.device) capture_.device = default_device();
  return std::move(capture_);
}

bool is_capturing() { return current_trace != nullptr; }

bool Switch::is_on() const {
  if (current_trace != nullptr) current_trace->watch(on_);
  return *on_;
}

void Switch::set(bool on) const {
  if (current_trace != nullptr) current_trace->set(on_, on);
  *on_ = on;
}

ShapeScope::ShapeScope() : trace_(std::make_unique<Trace>(Trace::Purpose::shapes)) {}

ShapeScope::~ShapeScope() = default;

Tensor ShapeScope::placeholder(const Shape& shape, DType type) const { return trace_->placeholder(shape, type); }

double ShapeScope::operations() const { return trace_->operations(); }

}  // namespace weft
