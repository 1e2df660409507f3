#pragma once

#include "weft/ops/arguments.h"

// The functions of <cmath>, element by element. Integers give float32, except that rounding leaves them as they are.
namespace weft {

Tensor sqrt(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tan(const Tensor& x);
Tensor asin(const Tensor& x);
Tensor acos(const Tensor& x);
Tensor atan(const Tensor& x);
/// The angle of the point (x, y), from −π to π. Its gradient at the origin is zero.
Tensor atan2(const Operand& y, const Operand& x);
Tensor sinh(const Tensor& x);
Tensor cosh(const Tensor& x);
Tensor asinh(const Tensor& x);
Tensor acosh(const Tensor& x);
Tensor atanh(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
Tensor trunc(const Tensor& x);
/// Halves go to the even neighbour.
Tensor round(const Tensor& x);
/// Halves go away from zero.
Tensor round_half_away(const Tensor& x);

// Remainders are exact, and have their operands' type. An integer's by zero is zero.

/// a − b·trunc(a / b), which has the sign of `a`.
Tensor fmod(const Operand& a, const Operand& b);
/// a − b·floor(a / b), which has the sign of `b`.
Tensor mod(const Operand& a, const Operand& b);

}  // namespace weft
