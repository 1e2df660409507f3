#pragma once

#include "weft/ops/arguments.h"

// Operands broadcast by NumPy's rules, and may be plain numbers. Predicates give booleans.
namespace weft {

Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor equal(const Operand& a, const Operand& b);
Tensor not_equal(const Operand& a, const Operand& b);
Tensor is_nan(const Tensor& x);
Tensor is_finite(const Tensor& x);

struct InfinityOptions {
  bool positive = true;
  bool negative = true;
};

Tensor is_infinite(const Tensor& x, InfinityOptions options = {});

// Whatever is not zero is true.
Tensor logical_and(const Operand& a, const Operand& b);
Tensor logical_or(const Operand& a, const Operand& b);
Tensor logical_xor(const Operand& a, const Operand& b);
Tensor logical_not(const Tensor& x);

/// `a` where `condition` is not zero, and `b` elsewhere.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);
/// NaN if either is, as is `maximum`.
Tensor minimum(const Operand& a, const Operand& b);
Tensor maximum(const Operand& a, const Operand& b);
/// The gradient passes at the bounds themselves.
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high);
/// `upstream` where `x` is strictly between the bounds, and 0 elsewhere.
Tensor clip_gradient(const Tensor& x, const Tensor& upstream, const Operand& low, const Operand& high);

}  // namespace weft
