#pragma once

#include <optional>

#include "weft/ops/convolution.h"

// Real numbers kept as integers: value = (integer − zero point)·scale. An undefined zero point stands for 0, and a
// defined one has its scale's shape and the integers' type.
namespace weft {

/// A scale has one element; or one for each place along `axis`; or x's rank, and broadcasts; or, with a block size,
/// x's shape but one entry for each block along `axis`.
struct QuantizeOptions {
  int axis = 1;
  Index block_size = 0;
  /// The result's type. By default, the zero point's or uint8 for quantizing, and the scale's for dequantizing.
  std::optional<DType> type{};
  /// The type that quantizing divides in. By default, the scale's.
  std::optional<DType> precision{};
};

/// round(x / scale) + zero point, held within the type's range. Halves go to the even neighbour, and NaN gives 0.
Tensor quantize_linear(const Tensor& x, const Tensor& scale, const Tensor& zero_point = {},
                       const QuantizeOptions& options = {});
Tensor dequantize_linear(const Tensor& x, const Tensor& scale, const Tensor& zero_point = {},
                         const QuantizeOptions& options = {});

/// Dequantizes in blocks along any number of axes: each size of the scale divides x's. With no scale, gives float32.
Tensor dequantize(const Tensor& x, const Tensor& scale = {}, const Tensor& zero_point = {});

/// The 4-bit numbers that `bytes` holds two to a byte in row-major order, the low half first. Those of int8 are signed.
Tensor unpack_nibbles(const Tensor& bytes, const Shape& shape);

struct Quantized {
  Tensor values;
  Tensor scale;
  Tensor zero_point;
};

/// As uint8, with the scale and zero point that just cover zero and all of `x`. If all are zero, the scale is 1.
Quantized dynamic_quantize_linear(const Tensor& x);

// The sums below are exact on every device, and wrap in int32. A scale or zero point has one element, or else one for
// each row of `a`, each column of `b` or each filter.

Tensor matmul_integer(const Tensor& a, const Tensor& b, const Tensor& a_zero_point = {},
                      const Tensor& b_zero_point = {});
/// The product, quantized with `scale` and `zero_point`.
Tensor quantized_matmul(const Quantized& a, const Quantized& b, const Tensor& scale, const Tensor& zero_point);

/// Padding stands for the zero point, and so adds nothing.
Tensor convolution_integer(const Tensor& x, const Tensor& filters, const Tensor& x_zero_point = {},
                           const Tensor& filter_zero_point = {}, const ConvolutionOptions& options = {});
/// The convolution, quantized with `scale` and `zero_point`. `bias` is undefined, or integers in units of the product
/// of the other two scales.
Tensor quantized_convolution(const Quantized& x, const Quantized& filters, const Tensor& bias, const Tensor& scale,
                             const Tensor& zero_point, const ConvolutionOptions& options = {});

}  // namespace weft
