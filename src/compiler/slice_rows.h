#pragma once

#include "compiler/plan.h"

namespace weft {

/// Where element-wise kernels and reductions hand large arrays on row by row, as a softmax's do, each worker takes a
/// few rows through them all before the next few. The arrays between them then stay in its cache, and need no barrier.
std::vector<Kernel> slice_rows(std::vector<Kernel> kernels, Plan& plan);

}  // namespace weft
