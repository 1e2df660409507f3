#pragma once

#include "weft/tensor.h"

namespace weft {

struct DiagonalOptions {
  /// How far the diagonal lies above the main one.
  Index offset = 0;
  double value = 1;
  DType type = DType::float32;
};

/// Zeros but for one diagonal of the last two axes.
Tensor diagonal_matrix(const Shape& shape, const DiagonalOptions& options = {});

/// `x` with zeros below the diagonal of its last two axes that lies `offset` above the main one.
Tensor upper_triangle(const Tensor& x, Index offset = 0);
/// The same with zeros above it.
Tensor lower_triangle(const Tensor& x, Index offset = 0);

}  // namespace weft
