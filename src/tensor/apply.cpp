#include "tensor/apply.h"

#include <algorithm>

#include "backend/backend.h"
#include "core/element.h"
#include "core/fail.h"
#include "tensor/history.h"
#include "tensor/trace.h"

namespace weft {
namespace {

Tensor view(const ir::Primitive& primitive, const Tensor& operand, const Shape& shape) {
  const TensorState& state = operand.state();
  if (const std::optional<Layout> layout = ir::layout_of_view(primitive, state.layout, shape)) {
    return Tensor(std::make_shared<TensorState>(state.storage, *layout, state.type));
  }
  return view(primitive, run_now(ir::Cast{}, {&operand, 1}, state.layout.shape, state.type), shape);
}

/// The operand with which a primitive runs, or null if it runs on the default device.
const Storage* leading_storage(const ir::Primitive& primitive, std::span<const Tensor> operands) {
  if (operands.empty() || ir::is<ir::Random>(primitive)) return nullptr;
  const auto is_on_gpu = [](const Tensor& operand) { return !operand.state().storage->is_on_host; };
  const auto found = std::ranges::find_if(operands, is_on_gpu);
  return (found == operands.end() || ir::is<ir::Assign>(primitive) ? operands[0] : *found).state().storage.get();
}

}  // namespace

Storage::Storage(Device owner, std::size_t size)
    : device(std::move(owner)), is_on_host(device.is_host()), data(device.backend()->allocate(size)), bytes(size) {}

Storage::~Storage() {
  if (data != nullptr) device.backend()->release(data, bytes);
}

Tensor allocate_tensor(const Device& device, const Shape& shape, DType type) {
  auto storage = std::make_shared<Storage>(device, shape.elements() * size_of(type));
  return Tensor(std::make_shared<TensorState>(std::move(storage), Layout::row_major(shape), type));
}

Device device_for(const ir::Primitive& primitive, std::span<const Tensor> operands) {
  const Storage* leading = leading_storage(primitive, operands);
  return leading != nullptr ? leading->device : default_device();
}

Tensor copy_to(const Device& device, const Tensor& tensor) {
  const Tensor packed =
      tensor.is_contiguous() ? tensor : run_now(ir::Cast{}, {&tensor, 1}, tensor.shape(), tensor.dtype());
  Tensor copy = allocate_tensor(device, tensor.shape(), tensor.dtype());
  copy_bytes(*device.backend(), copy.state().data(), *packed.device().backend(), packed.state().data(),
             copy.state().storage->bytes);
  return copy;
}

Tensor run_now(const ir::Primitive& primitive, std::span<const Tensor> operands, const Shape& shape, DType type) {
  // Only a concatenation has more than three operands.
  std::array<ArrayView, 3> few;
  std::vector<ArrayView> many(operands.size() > few.size() ? operands.size() : 0);
  const std::span<ArrayView> views = many.empty() ? std::span(few).first(operands.size()) : std::span(many);
  // A reference, because once a process has threads, each copy of a handle costs two atomic operations.
  const Storage* leading = leading_storage(primitive, operands);
  std::optional<Device> fallback;
  const Device& device = leading != nullptr ? leading->device : fallback.emplace(default_device());
  std::vector<Tensor> visitors;
  for (std::size_t place = 0; place < operands.size(); ++place) {
    const bool is_there = operands[place].state().storage->is_reachable_from(device);
    const TensorState& state =
        (is_there ? operands[place] : visitors.emplace_back(copy_to(device, operands[place]))).state();
    views[place] = {state.data(), &state.layout, state.type};
  }
  Tensor result = ir::is_effect(primitive) ? Tensor() : allocate_tensor(device, shape, type);
  device.backend()->run(primitive, views, shape, type, result.defined() ? result.state().data() : nullptr);
  return result;
}

Tensor apply(const ir::Primitive& primitive, std::span<const Tensor> operands, const Shape& shape, DType type) {
  Tensor result;
  if (Trace* trace = Trace::current()) {
    result = trace->record(primitive, operands, shape, type);
  } else {
    for (const Tensor& operand : operands) require_values(operand.state());
    result = ir::is_view(primitive) ? view(primitive, operands[0], shape) : run_now(primitive, operands, shape, type);
  }
  if (result.defined() && is_floating(type)) remember(primitive, operands, result);
  return result;
}

Tensor constant(const Device& device, double value, const Shape& shape, DType type) {
  if (Trace* trace = Trace::current()) return trace->record(ir::Constant{value}, {}, shape, type);
  Tensor result = allocate_tensor(device, shape, type);
  if (device.is_host()) {
    fill_elements(result.state().data(), shape.elements(), type, value);
  } else if (shape.elements() == 1) {
    alignas(double) std::array<std::byte, sizeof(double)> element{};
    fill_elements(element.data(), 1, type, value);
    device.backend()->upload(result.state().data(), {element.data(), size_of(type)});
  } else {
    device.backend()->run(ir::Constant{value}, {}, shape, type, result.state().data());
  }
  return result;
}

}  // namespace weft
