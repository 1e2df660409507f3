#pragma once

#include <string>
#include <string_view>

#include "weft/tensor.h"

// The int64 arithmetic that turns an operator's indices into those of `primitive::gather` and `primitive::scatter`.
namespace weft {

/// `count` positions from `first` on, `step` apart, on `like`'s device.
Tensor positions_from(const Tensor& like, Index first, Index count, Index step = 1);

/// What is left of `positions` after whole `period`s, from 0 to `period` − 1 even if they are negative.
Tensor within_period(const Tensor& positions, const Tensor& period);
Tensor within_period(const Tensor& positions, Index period);

/// Integers of any type as int64. Throws on other types in the name of `caller`.
Tensor as_positions(std::string_view caller, const Tensor& indices);

/// `indices` as int64, with `size` added to the negative ones.
Tensor counted_from_start(std::string_view caller, const Tensor& indices, Index size);

/// `positions`, after a check that throws `message` on one outside 0 to `last`. A compiled function goes on until it
/// can report that, so they are clamped too. `last` is not negative.
Tensor checked_positions(const Tensor& positions, Index last, const std::string& message);

/// `x` as a matrix whose rows are numbered by its first `axes` axes.
Tensor as_rows(const Tensor& x, int axes);

/// The row-major number, in an array of `shape`, of each element's own place with `along` as its entry for `axis`.
/// `along` has the rank of `shape`, is inside it, and counts from `first`.
Tensor flat_positions(const Shape& shape, const Tensor& along, int axis, Index first = 0);

/// `flat_positions` of the indices of GatherElements or ScatterElements, which it checks.
Tensor element_positions(std::string_view caller, const Shape& shape, const Tensor& indices, int axis);

/// The row-major numbers, in an array of `shape`, of the coordinates along the last axis of `indices`, which it checks.
Tensor tuple_positions(std::string_view caller, const Shape& shape, const Tensor& indices);

/// The distance between neighbours along each axis of a row-major array, on `like`'s device.
Tensor strides_of(const Shape& shape, const Tensor& like);

/// The entries of `shape` as an int64 vector on `like`'s device.
Tensor as_tensor(const Shape& shape, const Tensor& like);

/// The entries of `shape` from `first` to before `end`.
Shape axes_between(const Shape& shape, int first, int end);
Shape joined(Shape first, const Shape& second);

}  // namespace weft
