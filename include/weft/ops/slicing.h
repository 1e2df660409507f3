#pragma once

#include <vector>

#include "weft/ops/arguments.h"

namespace weft {

/// As in Python, negative bounds count from the end, and bounds are clamped.
struct SliceOptions {
  Integers starts{};
  Integers ends{};
  /// By default the first ones.
  Integers axes{};
  /// By default 1. A negative step goes backwards.
  Integers steps{};
};

Tensor slice(const Tensor& x, const SliceOptions& options);
/// Zeros of the `shape` that was sliced, with `upstream` where the slice read.
Tensor slice_gradient(const Tensor& upstream, const Shape& shape, const SliceOptions& options);

/// Reverses the order along these axes.
Tensor flip(const Tensor& x, const Integers& axes);

/// Consecutive parts along `axis`, whose `sizes` add up to its own.
std::vector<Tensor> split(const Tensor& x, const std::vector<Index>& sizes, int axis = 0);
/// `count` parts whose size is rounded up, so that the last may be smaller or empty.
std::vector<Tensor> split_evenly(const Tensor& x, Index count, int axis = 0);

}  // namespace weft
