#pragma once

#include <string_view>

#include "weft/tensor.h"

// The primitives that serve the gradients of `convolve` and `pool`, for operators that need them by themselves.
namespace weft::primitive {

/// The transpose of `convolve`: each element of y [N, O, …] adds its multiple of filters [O, C / groups, …] to its
/// window of a result [N, C, `sizes`…]. Convolving that result must give y's shape.
Tensor spread(std::string_view caller, const Tensor& y, const Tensor& filters, const Shape& sizes, const Shape& stride,
              const Shape& dilation, Index groups);

/// The int64 row-major number, within each of `pool`'s windows, of its first maximum.
Tensor pool_choice(std::string_view caller, const Tensor& x, const Shape& size, const Shape& stride,
                   const Shape& dilation);

}  // namespace weft::primitive
