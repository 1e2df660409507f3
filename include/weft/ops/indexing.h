#pragma once

#include "weft/tensor.h"

// Indices are integers of any type. Negative ones count from the end, and one out of range throws.
namespace weft {

/// The slices of `x` along `axis` at `indices`, whose axes take its place: NumPy's `take` and ONNX's Gather.
Tensor gather(const Tensor& x, const Tensor& indices, int axis = 0);
/// `gather` with PyTorch's name and order of arguments.
inline Tensor index_select(const Tensor& x, int axis, const Tensor& indices) { return gather(x, indices, axis); }
/// One element for each index, from the index's own place but for `axis`: PyTorch's `gather`.
/// `indices` has x's rank, and is no larger along the other axes.
Tensor gather_elements(const Tensor& x, const Tensor& indices, int axis = 0);
/// The slices of `x` at the coordinates along the last axis of `indices`. Both start with the same `batch_axes` axes,
/// which the coordinates skip.
Tensor gather_nd(const Tensor& x, const Tensor& indices, int batch_axes = 0);

/// Adds a last axis that holds 1 at each label and 0 elsewhere. Throws on a label outside the classes.
Tensor one_hot(const Tensor& labels, Index classes, DType type = DType::float32);
/// Adds `axis`, which holds the second of two `values` at each index and the first elsewhere. An index out of range
/// gives the first everywhere, and floats are truncated.
Tensor one_hot(const Tensor& indices, Index classes, const Tensor& values, int axis = -1);

/// Reverses the first `lengths` elements of each line along `axis`. `lengths` has size 1 there, broadcasts along the
/// other axes, and is capped at the line's size.
Tensor reverse_subsequences(const Tensor& x, const Tensor& lengths, int axis);
/// Reverses the first `lengths[i]` steps of sequence i. Time is axis 0 or 1, and the batch is the other.
Tensor reverse_sequence(const Tensor& x, const Tensor& lengths, int time_axis = 0);

}  // namespace weft
