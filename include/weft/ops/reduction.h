#pragma once

#include "weft/ops/arguments.h"

// No axes means all of them: `sum(x)`, `sum(x, -1)`, `sum(x, {0, 2}, {.keep_dims = true})`.
namespace weft {

struct ReduceOptions {
  /// Leaves the reduced axes in place, with size 1.
  bool keep_dims = false;
};

struct VarianceOptions {
  bool keep_dims = false;
  /// The divisor is the count less this: 1 for a sample's variance, 0 for a population's.
  Index correction = 1;
};

struct PositionOptions {
  bool keep_dims = false;
  /// Takes the last of tied extremes.
  bool last = false;
};

/// Sums and products of integers and booleans are int64.
Tensor sum(const Tensor& x, const Integers& axes = {}, ReduceOptions options = {});
Tensor product(const Tensor& x, const Integers& axes = {}, ReduceOptions options = {});
/// The sum of |x|.
Tensor l1_norm(const Tensor& x, const Integers& axes = {}, ReduceOptions options = {});
/// The root of the sum of x². Its gradient at zero is zero.
Tensor l2_norm(const Tensor& x, const Integers& axes = {}, ReduceOptions options = {});
/// The logarithm of the sum of eˣ, with no overflow on the way.
Tensor log_sum_exp(const Tensor& x, const Integers& axes = {}, ReduceOptions options = {});
Tensor mean(const Tensor& x, const Integers& axes = {}, ReduceOptions options = {});
Tensor variance(const Tensor& x, const Integers& axes = {}, VarianceOptions options = {});
/// Tied extremes share the gradient.
Tensor max(const Tensor& x, const Integers& axes = {}, ReduceOptions options = {});
Tensor min(const Tensor& x, const Integers& axes = {}, ReduceOptions options = {});
/// The int64 position of the first extreme along the axes, which count in row-major order if there are several.
/// NaN counts as the extreme.
Tensor argmax(const Tensor& x, const Integers& axes = -1, PositionOptions options = {});
Tensor argmin(const Tensor& x, const Integers& axes = -1, PositionOptions options = {});

}  // namespace weft
