#include "warrior/buffers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "backend/backend.h"
#include "tensor/apply.h"
#include "tensor/state.h"

namespace weft::warrior {
namespace {

// One more than is needed, because OpenCL takes a power of two bytes without waiting for the device.
constexpr Index rate_count = 4;
// Asking how much memory is free takes as long as clearing a small buffer.
constexpr std::size_t surely_free_bytes = std::size_t{16} << 20;
// In float64, the step is a page and an eighth.
constexpr Index least_staggered = 1 << 15, stagger_step = 576;

}  // namespace

Buffers::Buffers(Device device, DType type) : device_(std::move(device)), type_(type), rates_(zeros(rate_count)) {}

Buffer Buffers::zeros(Index length) const {
  // The system would promise more than it has, and end the host while the zeros are written.
  if (const std::size_t bytes = length * size_of(type_); bytes > surely_free_bytes) {
    const auto [total, used] = device_.memory();
    require(used + bytes <= total, WARRIOR_OUT_OF_MEMORY);
  }
  // Large blocks all start on a page, and a load waits for an earlier store to the same place in another page.
  const Index stagger = length < least_staggered ? 0 : last_handle_ % 8 * stagger_step;
  const Tensor elements = constant(device_, 0, {stagger + length}, type_).slice(0, stagger, stagger + length);
  return {elements, elements.state().data(), length};
}

int Buffers::create(int length) {
  require(length > 0);
  require(last_handle_ < std::numeric_limits<int>::max(), WARRIOR_OUT_OF_MEMORY);
  by_handle_.emplace(last_handle_ + 1, zeros(length));
  return ++last_handle_;
}

void Buffers::free(int handle) { require(by_handle_.erase(handle) == 1, WARRIOR_BAD_HANDLE); }

void Buffers::upload(const Buffer& buffer, std::span<const double> values) const {
  if (type_ == DType::float64) return device_.backend()->upload(buffer.address, std::as_bytes(values));
  const std::vector<float> narrow(values.begin(), values.end());
  device_.backend()->upload(buffer.address, std::as_bytes(std::span(narrow)));
}

void Buffers::write(int handle, const double* values, int count) {
  const Buffer& buffer = holding(handle, 1, count);
  require(values != nullptr);
  if (count > 0) upload(buffer, std::span(values, count));
}

void Buffers::read(int handle, double* values, int count) const {
  const Buffer& buffer = holding(handle, 1, count);
  require(values != nullptr);
  if (count == 0) return;
  Backend& backend = *device_.backend();
  if (type_ == DType::float64)
    return backend.download(std::as_writable_bytes(std::span(values, count)), buffer.address);
  std::vector<float> narrow(count);
  backend.download(std::as_writable_bytes(std::span(narrow)), buffer.address);
  std::ranges::copy(narrow, values);
}

Array Buffers::rates(double first, double second, double third) {
  require(std::isfinite(first) && std::isfinite(second) && std::isfinite(third));
  upload(rates_, std::array<double, rate_count>{first, second, third});
  return {&rates_, Array::no_rows, rate_count};
}

}  // namespace weft::warrior
