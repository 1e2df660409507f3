#pragma once

#include "weft/tensor.h"

namespace weft {

/// The sums Σ x[j]·e^(sign·2πi·jk / n) along the last axis of x [parts, rows, n], as [2, rows, n]. `parts` is 1 for
/// real numbers and 2 for complex ones, and n is at least 1.
Tensor fourier_sums(const Tensor& x, int sign);

}  // namespace weft
