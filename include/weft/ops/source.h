#pragma once

#include "weft/tensor.h"

// Operators that make a tensor from numbers or from a shape. `Tensor` has constants, and `Tensor::to` casts.
namespace weft {

/// The sizes of x's axes from `start` to before `end`, as int64. Negative bounds count from the end, and bounds are
/// clamped.
Tensor shape_of(const Tensor& x, Index start = 0, Index end = max_rank);
/// The number of elements, as an int64 of rank 0.
Tensor element_count(const Tensor& x);

/// `start`, `start + delta`, … before `limit`, from three tensors of one element. They decide the result's size, so in
/// a compiled function they must come from constants and shapes.
Tensor range(const Tensor& start, const Tensor& limit, const Tensor& delta);

}  // namespace weft
