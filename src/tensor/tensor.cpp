#include "weft/tensor.h"

#include <algorithm>
#include <array>

#include "backend/backend.h"
#include "core/element.h"
#include "core/fail.h"
#include "ir/shape_rules.h"
#include "tensor/apply.h"
#include "tensor/trace.h"
#include "weft/autograd.h"

namespace weft {
namespace {

const TensorState& readable(const TensorState& state) {
  const Trace* trace = Trace::current();
  if (trace != nullptr && (state.is_symbolic() || !trace->allows_access(*state.storage))) {
    fail(
        "cannot reach the values of a {} tensor while compile captures a function, because a replay would not do so "
        "again: return the tensor, and read it after the call",
        state.layout.shape);
  }
  require_values(state);
  return state;
}

std::span<std::byte> bytes_of(const TensorState& state) {
  if (!readable(state).layout.is_row_major()) {
    fail("data: this {} tensor is a view with gaps or in another order: call contiguous() first", state.layout.shape);
  }
  if (!state.storage->is_on_host) {
    fail("data: this {} tensor is on {}: call to_host() first, or change it with assign()", state.layout.shape,
         state.storage->device.id());
  }
  return {state.data(), state.layout.shape.elements() * size_of(state.type)};
}

double element_at(const TensorState& state, Index offset) {
  const std::size_t size = size_of(state.type);
  alignas(double) std::array<std::byte, sizeof(double)> element{};
  state.storage->device.backend()->download({element.data(), size}, state.data() + offset * static_cast<Index>(size));
  return read_element(element.data(), state.type);
}

/// Gives every copy of a handle other elements, which `change` makes from its own and from its gradient's.
void replace_elements(const Tensor& tensor, const auto& change) {
  TensorState& own = tensor.state();
  const Tensor changed = change(tensor);
  if (own.gradient.defined()) own.gradient = change(own.gradient);
  changed.state().storage->version = own.storage->version + 1;
  own.storage->is_retired = true;
  own.storage = changed.state().storage;
  own.layout = changed.state().layout;
  own.type = changed.dtype();
}

bool is_replaceable(const TensorState& state) {
  require_values(state);
  const Trace* trace = Trace::current();
  return !state.history && (trace == nullptr || !trace->refers_to(*state.storage));
}

}  // namespace

TensorState& Tensor::state() const {
  if (!state_) fail("this Tensor is empty: assign a tensor to it before using it");
  return *state_;
}

Tensor Tensor::from_scalar(double value, const Shape& shape, DType type) {
  return constant(default_device(), value, shape, type);
}

Tensor Tensor::uninitialized(const Shape& shape, DType type) {
  Tensor result = allocate_tensor(default_device(), shape, type);
  if (const Trace* trace = Trace::current()) trace->adopt(*result.state().storage);
  return result;
}

Tensor Tensor::from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType type) {
  if (bytes.size() != shape.elements() * size_of(type)) {
    fail("from_vector: {} values cannot fill shape {}, which holds {}", bytes.size() / size_of(type), shape,
         shape.elements());
  }
  Tensor result = uninitialized(shape, type);
  if (!bytes.empty()) result.device().backend()->upload(result.state().data(), bytes);
  return result;
}

Tensor Tensor::arange(Index count, DType type) { return apply(ir::Iota{}, std::span<const Tensor>(), {count}, type); }

const Shape& Tensor::shape() const { return state().layout.shape; }

Index Tensor::size(int axis) const { return shape()[resolve_axis("size", axis, shape())]; }

DType Tensor::dtype() const { return state().type; }

Device Tensor::device() const { return state().storage->device; }

bool Tensor::is_contiguous() const { return state().layout.is_row_major(); }

bool Tensor::is_symbolic() const { return state().is_symbolic(); }

double Tensor::operator[](const Shape& position) const {
  const TensorState& own = readable(state());
  if (elements() == 1 && std::ranges::count(position, 0) == position.rank()) return element_at(own, 0);
  if (position.rank() != rank()) fail("index: position {} needs an entry for each axis of {}", position, shape());
  Index offset = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    if (position[axis] < 0 || position[axis] >= shape()[axis])
      fail("index: position {} is outside {}", position, shape());
    offset += position[axis] * own.layout.strides[axis];
  }
  return element_at(own, offset);
}

double Tensor::item() const {
  if (elements() != 1) fail("item: needs a tensor of one element, not {}", shape());
  return (*this)[{}];
}

void Tensor::require_type(DType type) const {
  if (dtype() != type) fail("data: the elements are {}, not {}: convert them with to()", dtype(), type);
}

std::span<const std::byte> Tensor::bytes() const { return bytes_of(state()); }

std::span<std::byte> Tensor::mutable_bytes() {
  const std::span<std::byte> all = bytes_of(state());
  ++state().storage->version;
  state().storage->is_lent = true;
  return all;
}

Tensor Tensor::to(DType type) const { return type == dtype() ? *this : apply(ir::Cast{}, {this, 1}, shape(), type); }

Tensor Tensor::to(const Device& target) const {
  if (Trace* trace = Trace::current()) {
    // A captured function runs on one device.
    trace->prefer(target);
    return *this;
  }
  if (target == device()) return *this;
  require_values(state());
  return with_gradient(copy_to(target, *this), {*this}, {}, [home = device()](const Tensor& upstream, const auto&) {
    return std::vector{upstream.to(home)};
  });
}

Tensor Tensor::to_host() const { return state().storage->is_on_host ? *this : to(host_device()); }

Tensor Tensor::clone() const { return apply(ir::Cast{}, {this, 1}, shape(), dtype()); }

Tensor Tensor::contiguous() const { return is_contiguous() ? *this : clone(); }

void Tensor::assign(const Tensor& values) const {
  if (!ir::broadcasts_to(values.shape(), shape()))
    fail("assign: cannot put values of shape {} in a tensor of shape {}", values.shape(), shape());
  TensorState& own = state();
  if (own.layout.repeats() && elements() > 0) fail("assign: cannot write to a broadcast view of shape {}", shape());
  if (own.history && gradients_enabled()) {
    fail("assign: this {} tensor has a history, which would no longer describe its values: detach it first", shape());
  }
  const NoGradients scope;
  if (Trace* trace = Trace::current()) return trace->assign(*this, values.to(dtype()).broadcast_to(shape()));
  const bool overlaps = values.state().storage == own.storage;
  // Values from another device are converted there, because this one may lack their type.
  const Tensor fitted = values.state().storage->is_reachable_from(own.storage->device) ? values : values.to(dtype());
  apply(ir::Assign{}, {*this, overlaps ? values.clone() : fitted}, shape(), dtype());
  ++own.storage->version;
}

void Tensor::convert_in_place(DType type) const {
  const TensorState& own = state();
  if (type == own.type) return;
  if (!is_replaceable(own) || (own.is_leaf && !is_floating(type))) {
    fail(
        "convert_in_place: cannot make this {} tensor {}: it must have no history, stay floating-point if it "
        "requires gradients, and be converted before a compiled function uses it",
        shape(), type);
  }
  replace_elements(*this, [&](const Tensor& tensor) { return run_now(ir::Cast{}, {&tensor, 1}, shape(), type); });
}

void Tensor::move_in_place(const Device& target) const {
  if (target == device()) return;
  if (!is_replaceable(state())) {
    fail(
        "move_in_place: cannot move this {} tensor: it must have no history, and move before a compiled function uses "
        "it",
        shape());
  }
  replace_elements(*this, [&](const Tensor& tensor) { return copy_to(target, tensor); });
}

}  // namespace weft
