#pragma once

#include "weft/tensor.h"

namespace weft {

/// The determinant of each square matrix on the last two axes. Integers give float32. Its gradient, the matrix of
/// cofactors, is right for singular matrices too.
Tensor determinant(const Tensor& x);

}  // namespace weft
