#pragma once

#include "weft/ops/window.h"

// Convolutions of x [N, C, …] over 1 to 3 spatial axes. Each list has one entry for every such axis, or one for all.
// A bias is [O] or [1, O, 1, …], or undefined.
namespace weft {

struct ConvolutionOptions {
  Integers stride = 1;
  Padding padding = 0;
  Integers dilation = 1;
  Index groups = 1;
};

struct TransposedConvolutionOptions {
  Integers stride = 1;
  /// The cells taken off the result. `same` leaves size · stride.
  Padding padding = 0;
  Integers dilation = 1;
  Index groups = 1;
  /// The cells added at the end of each axis.
  Integers output_padding = 0;
  /// If not empty, the result's spatial sizes. They set the padding, whose odd cell is at the start unless it is
  /// `same`.
  Integers output_size{};
};

/// Cross-correlates x with filters [O, C / groups, …].
Tensor convolution(const Tensor& x, const Tensor& filters, const Tensor& bias, const ConvolutionOptions& options = {});
Tensor convolution(const Tensor& x, const Tensor& filters, const ConvolutionOptions& options = {});

/// Each element of x adds its multiple of filters [C, O / groups, …] to a window of the result.
Tensor transposed_convolution(const Tensor& x, const Tensor& filters, const Tensor& bias = {},
                              const TransposedConvolutionOptions& options = {});

}  // namespace weft
