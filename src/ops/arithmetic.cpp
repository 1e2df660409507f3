#include "weft/ops/arithmetic.h"

#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/autograd.h"
#include "weft/ops/math.h"

namespace weft {
namespace {

Tensor& update(Tensor& target, const Tensor& result) {
  if (!gradients_enabled() && target.tracks_gradients()) {
    target.assign(result);
  } else {
    target = result;
  }
  return target;
}

bool is_fractional(const Operand& operand) {
  return operand.tensor() != nullptr ? is_floating(operand.tensor()->dtype()) : !operand.is_whole();
}

// The general power costs a logarithm and an exponential.
Tensor constant_power(const Tensor& x, double exponent) {
  if (exponent == 2) return square(x);
  if (exponent == 3) return square(x) * x;
  if (exponent == 4) return square(square(x));
  if (exponent == 0.5) return sqrt(x);
  if (exponent == -0.5) return reciprocal(sqrt(x));
  if (exponent == -1) return reciprocal(x);
  if (exponent == -2) return reciprocal(square(x));
  return map_operands(Function::power, x, exponent);
}

}  // namespace

Tensor operator+(const Operand& a, const Operand& b) { return map_operands(Function::add, a, b); }
Tensor operator-(const Operand& a, const Operand& b) { return map_operands(Function::subtract, a, b); }
Tensor operator*(const Operand& a, const Operand& b) { return map_operands(Function::multiply, a, b); }
Tensor operator-(const Tensor& x) { return primitive::map(Function::negate, x); }

Tensor operator/(const Operand& a, const Operand& b) {
  if (is_fractional(a) || is_fractional(b)) return quotient(a, b);
  return a.tensor() != nullptr ? quotient(a.tensor()->to(DType::float32), b) : quotient(a.number(), b);
}

Tensor& operator+=(Tensor& a, const Operand& b) { return update(a, a + b); }
Tensor& operator-=(Tensor& a, const Operand& b) { return update(a, a - b); }
Tensor& operator*=(Tensor& a, const Operand& b) { return update(a, a * b); }
Tensor& operator/=(Tensor& a, const Operand& b) { return update(a, a / b); }

Tensor quotient(const Operand& a, const Operand& b) { return map_operands(Function::divide, a, b); }

Tensor squared_difference(const Operand& a, const Operand& b) {
  return map_operands(Function::squared_difference, a, b);
}

Tensor pow(const Tensor& base, const Operand& exponent) {
  if (exponent.tensor() != nullptr) return primitive::map(Function::power, base, *exponent.tensor());
  return in_working_type(base, [&](const Tensor& x) { return constant_power(x, exponent.number()); });
}

Tensor square(const Tensor& x) { return x * x; }
Tensor reciprocal(const Tensor& x) { return 1.0 / x; }
Tensor abs(const Tensor& x) { return primitive::map(Function::abs, x); }
Tensor sign(const Tensor& x) { return primitive::map(Function::sign, x); }

std::vector<Operator> arithmetic_entries() {
  constexpr Category category = Category::arithmetic;
  return {
      binary_entry(category, "Add", {}, operator+, "a + b"),
      binary_entry(category, "Sub", {"Subtract"}, operator-, "a - b"),
      binary_entry(category, "Mul", {"Multiply"}, operator*, "a times b, element by element"),
      binary_entry(category, "Div", {"Divide"}, quotient, "a / b; integers truncate"),
      binary_entry(category, "SquaredDifference", {"DifferenceSquare"}, squared_difference, "The square of a - b"),
      {.name = "Pow",
       .category = category,
       .help = "The base raised to the exponent",
       .inputs = {{"base"}, {"exponent"}},
       .apply = [](const Call& call) { return Tensors{pow(call.inputs[0], call.inputs[1])}; }},
      unary_entry(category, "Neg", {"Negate"}, operator-, "-x"),
      unary_entry(category, "Square", {}, square, "x times x"),
      unary_entry(category, "Reciprocal", {"Recip"}, reciprocal, "1 / x"),
      unary_entry(category, "Abs", {}, abs, "The absolute value"),
      unary_entry(category, "Sign", {}, sign, "-1, 0 or 1, as x is negative, zero or positive"),
  };
}

}  // namespace weft
