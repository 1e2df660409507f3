#pragma once

#include "weft/ops/window.h"

// Pooling of x [N, C, …] over 1 to 3 spatial axes. Each list has one entry for every such axis, or one for all.
// Padding that is the same on both sides may be at most half the window.
namespace weft {

struct MaxPoolOptions {
  /// The window's size if empty.
  Integers stride{};
  Padding padding = 0;
  Integers dilation = 1;
  /// Whether a last window may reach past the padding, if it starts before the input's end.
  bool round_up = false;
};

using LpPoolOptions = MaxPoolOptions;

struct AveragePoolOptions {
  /// The window's size if empty.
  Integers stride{};
  Padding padding = 0;
  /// Whether padded cells count in the divisor. Those past the padding never do.
  bool count_padding = true;
  Integers dilation = 1;
  bool round_up = false;
};

/// The first of tied maxima takes the gradient.
Tensor max_pool(const Tensor& x, const Integers& size, const MaxPoolOptions& options = {});
/// The int64 place of each window's first maximum in the whole of x, flattened. `column_major` reverses the order of
/// the spatial axes in that count.
Tensor max_pool_indices(const Tensor& x, const Integers& size, const MaxPoolOptions& options = {},
                        bool column_major = false);
Tensor average_pool(const Tensor& x, const Integers& size, const AveragePoolOptions& options = {});
/// (Σ|x|ᵖ)^(1/p) of each window. One of zeros has no gradient.
Tensor lp_pool(const Tensor& x, Index p, const Integers& size, const LpPoolOptions& options = {});

// These take any number of spatial axes, and leave each with size 1.
Tensor global_max_pool(const Tensor& x);
Tensor global_average_pool(const Tensor& x);
Tensor global_lp_pool(const Tensor& x, Index p = 2);

}  // namespace weft
