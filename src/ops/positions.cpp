#include "ops/positions.h"

#include "core/fail.h"
#include "core/layout.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

using primitive::scalar;

/// The condition is a number, to spare a trip through booleans.
Tensor raised_if_negative(const Tensor& positions, const Tensor& size) {
  return where(minimum(positions, 0), positions + size, positions);
}

/// Each index's place counted from 1. A compiled function goes on until it can throw `message`, with 0 for a bad one.
Tensor checked_ordinals(const Tensor& indices, const Tensor& size, const std::string& message) {
  Tensor ordinals = primitive::map(Function::ordinal, indices, size);
  primitive::require(ordinals, message);
  return ordinals;
}

}  // namespace

Tensor positions_from(const Tensor& like, Index first, Index count, Index step) {
  const DeviceScope scope(like.device());
  Tensor numbers = Tensor::arange(count);
  if (first == 0 && step == 1) return numbers;
  return multiply_add(numbers, scalar(static_cast<double>(step), numbers), scalar(static_cast<double>(first), numbers));
}

Tensor within_period(const Tensor& positions, const Tensor& period) {
  return raised_if_negative(positions - quotient(positions, period) * period, period);
}

Tensor within_period(const Tensor& positions, Index period) {
  return within_period(positions, scalar(static_cast<double>(period), positions));
}

Tensor as_positions(std::string_view caller, const Tensor& indices) {
  if (!is_integer(indices.dtype())) fail("{}: the indices must be integers, not {}", caller, indices.dtype());
  const Tensor positions = indices.to(DType::int64);
  // The upper half of uint64 would turn negative, and so count from the end.
  return indices.dtype() == DType::uint64 ? where(minimum(positions, 0), max_elements, positions) : positions;
}

Tensor counted_from_start(std::string_view caller, const Tensor& indices, Index size) {
  const Tensor positions = as_positions(caller, indices);
  return raised_if_negative(positions, scalar(static_cast<double>(size), positions));
}

Tensor checked_positions(const Tensor& positions, Index last, const std::string& message) {
  Tensor inside = minimum(maximum(positions, 0), scalar(static_cast<double>(last), positions));
  primitive::require(equal(inside, positions), message);
  return inside;
}

Tensor as_rows(const Tensor& x, int axes) {
  return x.reshape({axes_between(x.shape(), 0, axes).elements(), x.shape().from(axes).elements()});
}

Tensor flat_positions(const Shape& shape, const Tensor& along, int axis, Index first) {
  const Shape strides = Layout::row_major(shape).strides;
  Tensor starts = first == 0 ? Tensor() : scalar(static_cast<double>(-first * strides[axis]), along);
  for (int other = 0; other < shape.rank(); ++other) {
    const Index count = along.size(other);
    if (other == axis || count == 1) continue;
    const Tensor steps =
        positions_from(along, 0, count, strides[other]).reshape(along_axis(shape.rank(), other, count));
    starts = starts.defined() ? starts + steps : steps;
  }
  if (strides[axis] == 1) return starts.defined() ? along + starts : along;
  return multiply_add(along, scalar(static_cast<double>(strides[axis]), along),
                      starts.defined() ? starts : scalar(0, along));
}

Tensor element_positions(std::string_view caller, const Shape& shape, const Tensor& indices, int axis) {
  axis = resolve_axis(caller, axis, shape);
  bool fits = indices.rank() == shape.rank();
  for (int other = 0; fits && other < shape.rank(); ++other)
    fits = other == axis || indices.size(other) <= shape[other];
  if (!fits) {
    fail("{}: indices {} must have the rank of {}, and be no larger except along axis {}", caller, indices.shape(),
         shape, axis);
  }
  const Tensor positions = as_positions(caller, indices);
  const Tensor size = scalar(static_cast<double>(shape[axis]), positions);
  const std::string message = fmt::format("{}: an index is outside axis {} of {}", caller, axis, shape);
  return flat_positions(shape, checked_ordinals(positions, size, message), axis, 1);
}

Tensor tuple_positions(std::string_view caller, const Shape& shape, const Tensor& indices) {
  const Tensor sizes = as_tensor(shape, indices);
  const std::string message = fmt::format("{}: an index is outside the sizes {}", caller, shape);
  const Tensor inside = checked_ordinals(as_positions(caller, indices), sizes, message) - 1;
  const int last = indices.rank() - 1;
  return primitive::reduce(Reduction::sum, inside * strides_of(shape, indices), axis_bit(last)).squeeze(last);
}

Tensor strides_of(const Shape& shape, const Tensor& like) { return as_tensor(Layout::row_major(shape).strides, like); }

Tensor as_tensor(const Shape& shape, const Tensor& like) {
  const DeviceScope scope(like.device());
  return Tensor::from_values(std::vector(shape.begin(), shape.end()), {shape.rank()});
}

Shape axes_between(const Shape& shape, int first, int end) {
  Shape part;
  for (int axis = first; axis < end; ++axis) part.push_back(shape[axis]);
  return part;
}

Shape joined(Shape first, const Shape& second) {
  for (const Index entry : second) first.push_back(entry);
  return first;
}

}  // namespace weft
