#pragma once

#include "weft/ops/window.h"

// Operators that put windows back into an image [N, C, …] of 1 to 3 spatial axes.
// Each list has one entry for every such axis, or one for all.
namespace weft {

struct MaxUnpoolOptions {
  /// The window's size if empty.
  Integers stride{};
  Padding padding = 0;
  /// The whole shape of the result. If empty, it is the least that pools to x's.
  Shape output_shape{};
};

/// Zeros, with each element of x at the place that `max_pool_indices` gave it. Where several meet, the last stays.
/// Indices that do not all lie in their windows of `output_shape` count in the least shape instead, if that fits
/// inside, which is how ONNX's reference counts them.
Tensor max_unpool(const Tensor& x, const Tensor& indices, const Integers& size, const MaxUnpoolOptions& options = {});

struct FoldOptions {
  Integers stride = 1;
  Padding padding = 0;
  Integers dilation = 1;
};

/// Adds up the windows in columns [N, C · cells, windows], in an image whose spatial sizes are `image`.
Tensor fold_columns(const Tensor& columns, const Shape& image, const Integers& size, const FoldOptions& options = {});

}  // namespace weft
