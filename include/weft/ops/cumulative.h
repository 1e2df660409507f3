#pragma once

#include "weft/tensor.h"

// Running totals along an axis. They have the input's type, so integers wrap round; booleans are counted in int64.
namespace weft {

struct CumulativeOptions {
  /// Leaves each element out of its own total.
  bool exclusive = false;
  /// Runs from the end of the axis to its start.
  bool reverse = false;
};

Tensor cumulative_sum(const Tensor& x, int axis, CumulativeOptions options = {});
Tensor cumulative_product(const Tensor& x, int axis, CumulativeOptions options = {});

}  // namespace weft
