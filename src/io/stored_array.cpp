#include "io/stored_array.h"

#include <algorithm>

#include "tensor/state.h"

namespace weft {
namespace {

Shape reversed(Shape shape) {
  std::ranges::reverse(shape);
  return shape;
}

Tensor with_axes_reversed(const Tensor& tensor) {
  Shape order;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) order.push_back(axis);
  return tensor.permute(order);
}

/// A tensor on memory that is not its device's.
Tensor tensor_on(const std::shared_ptr<std::byte>& memory, const Shape& shape, DType type) {
  const std::shared_ptr<Storage> storage(new Storage(host_device(), 0, -1), [memory](Storage* owner) {
    owner->data = nullptr;
    delete owner;
  });
  storage->data = memory.get();
  storage->bytes = shape.elements() * size_of(type);
  return Tensor(std::make_shared<TensorState>(storage, Layout::row_major(shape), type));
}

}  // namespace

void add_axis(Shape& shape, std::uint64_t size) {
  if (shape.rank() == max_rank) fail("the array has more than the {} axes that a tensor can have", max_rank);
  if (size > max_elements) fail("an axis of size {} is past the limit of {} elements", size, max_elements);
  shape.push_back(static_cast<Index>(size));
}

std::uint64_t byte_count(const ArrayHeader& array) { return array.shape.elements() * size_of(array.dtype); }

std::string describe(const ArrayHeader& array) { return fmt::format("the {} {} array", array.dtype, array.shape); }

Tensor read_elements(InputFile& file, const StoredArray& array) {
  const DeviceScope on_host(host_device());
  Tensor tensor = Tensor::uninitialized(array.column_major ? reversed(array.shape) : array.shape, array.dtype);
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  file.read(bytes, describe(array));

  const std::size_t width = size_of(array.dtype);
  if (width > 1 && array.order != std::endian::native) {
    for (std::size_t start = 0; start < bytes.size(); start += width) std::ranges::reverse(bytes.subspan(start, width));
  }
  // Files may hold any nonzero byte for true, but C++ may not.
  if (array.dtype == DType::boolean) {
    for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
  }
  return array.column_major ? with_axes_reversed(tensor) : tensor;
}

Tensor read_last_elements(InputFile& file, const StoredArray& array) {
  const std::size_t width = size_of(array.dtype);
  const bool is_usable = (width == 1 || array.order == std::endian::native) && array.dtype != DType::boolean;
  if (const auto memory = is_usable && byte_count(array) >= least_mapped_bytes ? file.map_rest(width) : nullptr) {
    const Tensor mapped = tensor_on(memory, array.column_major ? reversed(array.shape) : array.shape, array.dtype);
    return array.column_major ? with_axes_reversed(mapped) : mapped;
  }
  Tensor tensor = read_elements(file, array);
  file.require_end();
  return tensor;
}

void write_elements(AtomicFile& file, const Tensor& tensor) {
  file.write(tensor.detached().to_host().contiguous().bytes());
}

std::string little_endian(std::uint64_t number, int width) {
  return {reinterpret_cast<const char*>(&number), static_cast<std::size_t>(width)};
}

}  // namespace weft
