#pragma once

#include "weft/ops/arguments.h"

// Operands broadcast by NumPy's rules, and either may be a plain number.
namespace weft {

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
/// True division: integers give float32.
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator-(const Tensor& x);

// `a += b` means `a = a + b`, and leaves other handles alone. But under `NoGradients`, a tensor that tracks gradients
// changes in place, so that `weight -= rate * weight.gradients()` updates a parameter.
Tensor& operator+=(Tensor& a, const Operand& b);
Tensor& operator-=(Tensor& a, const Operand& b);
Tensor& operator*=(Tensor& a, const Operand& b);
Tensor& operator/=(Tensor& a, const Operand& b);

/// Division in the operands' own type: integers truncate, and give zero for a zero divisor.
Tensor quotient(const Operand& a, const Operand& b);
/// (a − b)²
Tensor squared_difference(const Operand& a, const Operand& b);
/// Integers give float32.
Tensor pow(const Tensor& base, const Operand& exponent);
/// The power in the base's own type. Integers are exact if the result fits, and truncate if it is a fraction.
Tensor raised_to(const Tensor& base, const Operand& exponent);
Tensor square(const Tensor& x);
Tensor reciprocal(const Tensor& x);
Tensor abs(const Tensor& x);
Tensor sign(const Tensor& x);

/// Of one or more tensors, element by element.
Tensor sum_of(const std::vector<Tensor>& terms);
Tensor mean_of(const std::vector<Tensor>& terms);
/// scale·x + bias, for x [N, C, …] and a bias [C].
Tensor scale_channels(const Tensor& x, double scale, const Tensor& bias);

}  // namespace weft
