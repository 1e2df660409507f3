#include "model/fit_input.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "core/fail.h"

namespace weft {
namespace {

bool admits(const Dimension& size, Index given) {
  return !std::holds_alternative<Index>(size) || std::get<Index>(size) == given;
}

Shape without_ones(const Shape& shape) {
  Shape rest;
  for (const Index size : shape) {
    if (size != 1) rest.push_back(size);
  }
  return rest;
}

/// The elements under each axis. One shape divides another's axes if it has all of the other's and more.
std::set<Index> block_sizes(const Shape& shape) {
  std::set<Index> sizes{1};
  for (int axis = 0; axis < shape.rank(); ++axis) sizes.insert(shape.from(axis).elements());
  return sizes;
}

[[noreturn]] void fail_to_hold(const Tensor& values, Index position, DType type) {
  const Tensor element = values.reshape({-1}).slice(0, position, position + 1);
  const std::string text = is_floating(values.dtype()) || values.dtype() == DType::uint64
                               ? fmt::format("{}", element.item())
                               : fmt::format("{}", element.to_vector<Index>().front());
  fail("it is {}, which cannot hold the {} value {} (element {})", type, values.dtype(), text, position);
}

}  // namespace

bool fits(const Dimensions& wanted, const Shape& shape) { return std::ranges::equal(wanted, shape, admits); }

std::optional<Shape> aligned_shape(const Dimensions& wanted, const Shape& found) {
  if (fits(wanted, found)) return found;
  Shape rest = without_ones(found);
  Shape shape;
  for (auto size = wanted.rbegin(); size != wanted.rend(); ++size) {
    const bool takes = !rest.empty() && admits(*size, rest.back());
    if (!takes && !admits(*size, 1)) return std::nullopt;
    shape.insert(0, takes ? rest.back() : 1);
    if (takes) rest.erase(rest.rank() - 1);
  }
  return rest.empty() ? std::optional(shape) : std::nullopt;
}

std::optional<Shape> filled_shape(const Dimensions& wanted, Index elements) {
  Shape shape;
  std::vector<int> free_axes;
  for (const Dimension& size : wanted) {
    if (!std::holds_alternative<Index>(size)) free_axes.push_back(shape.rank());
    shape.push_back(std::holds_alternative<Index>(size) ? std::get<Index>(size) : 1);
  }
  if (free_axes.size() == 1 && shape.elements() > 0) shape[free_axes.front()] = elements / shape.elements();
  return shape.elements() == elements ? std::optional(shape) : std::nullopt;
}

std::optional<Shape> regrouped_shape(const Dimensions& wanted, const Shape& found) {
  if (const std::optional<Shape> aligned = aligned_shape(wanted, found)) return aligned;
  const std::optional<Shape> shape = filled_shape(wanted, found.elements());
  if (!shape || shape->empty() || found.empty()) return std::nullopt;
  const bool keeps_rows = (*shape)[0] == found[0];
  // A free number of rows would otherwise let a file with too few columns pass.
  if (!keeps_rows && (*shape)[0] != 1 && !std::holds_alternative<Index>(wanted.front())) return std::nullopt;
  const bool divides = std::ranges::includes(block_sizes(*shape), block_sizes(found));
  const bool flattens = keeps_rows && shape->rank() == 2;
  return divides || flattens ? shape : std::nullopt;
}

Tensor converted_input(const Tensor& values, DType type) {
  if (values.dtype() == type) return values;
  const Tensor given = values.detached().to_host().contiguous();
  Tensor converted = given.to(type);
  const std::vector<double> before = given.to_vector<double>();
  const std::vector<double> after = converted.to_vector<double>();
  const bool rounds = is_floating(given.dtype()) && is_floating(type);
  // Doubles show a change of sign or range, and the way back shows what is lost past their 53 bits.
  const Tensor restored = is_floating(given.dtype()) ? given : converted.to(given.dtype()).contiguous();
  const std::size_t width = size_of(given.dtype());
  const std::byte* given_bytes = given.bytes().data();
  const std::byte* restored_bytes = restored.bytes().data();
  // The float just past a 64-bit integer's range saturates, and comes back as itself.
  const double limit = type == DType::int64 || given.dtype() == DType::int64 ? 0x1p63 : 0x1p64;
  const bool saturates = is_floating(given.dtype()) != is_floating(type);
  for (std::size_t at = 0; at < before.size(); ++at) {
    const bool is_kept = rounds ? std::isinf(before[at]) == std::isinf(after[at])
                                : before[at] == after[at] && !(saturates && before[at] >= limit) &&
                                      std::memcmp(given_bytes + at * width, restored_bytes + at * width, width) == 0;
    if (!is_kept) fail_to_hold(given, static_cast<Index>(at), type);
  }
  return converted;
}

}  // namespace weft
