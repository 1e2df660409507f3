#include "weft/ops/arithmetic.h"

#include <limits>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/variadic.h"
#include "tensor/primitives.h"
#include "weft/autograd.h"
#include "weft/ops/comparison.h"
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

/// By repeated squaring, a step for each bit of the exponent.
Tensor whole_power(const Tensor& base, const Tensor& exponent) {
  // Past six bits, only the powers of 0, 1 and −1 fit a type, and for those the exponent's parity is enough.
  constexpr int bits = 6;
  const Tensor parity = abs(exponent - quotient(exponent, 2) * 2);
  const Tensor is_small = equal(clamp(exponent, 0, (1 << bits) - 1), exponent);
  Tensor rest = where(is_small, exponent, parity + 2).to(base.dtype());
  Tensor factor = where(exponent < 0, quotient(1, base), base);
  Tensor result = primitive::scalar(1, base);
  for (int bit = 0; bit < bits; ++bit) {
    const Tensor half = quotient(rest, 2);
    result = where(rest - half * 2, result * factor, result);
    factor = square(factor);
    rest = half;
  }
  return result;
}

Tensor power_of_integers(const Tensor& base, const Tensor& exponent) {
  Tensor exact = whole_power(base, exponent.to(DType::int64));
  if (!is_floating(exponent.dtype())) return exact;
  const DType type = widest_type(base.device());
  const Tensor inexact = pow(base.to(type), exponent.detached().to(type));
  // A root that falls just short of a whole number would be truncated to the one below.
  const double rounding =
      type == DType::float64 ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  return where(equal(floor(exponent), exponent), exact, (inexact * (1 + 4 * rounding)).to(base.dtype()));
}

DType common_type(std::string_view caller, const Tensors& terms) {
  if (terms.empty()) fail("{}: there must be at least one tensor", caller);
  DType type = terms[0].dtype();
  for (const Tensor& term : terms) type = promote(type, term.dtype());
  return type;
}

Tensor total_in(DType type, const Tensors& terms) {
  Tensor total = terms[0].to(type);
  for (const Tensor& term : std::span(terms).subspan(1)) total = total + term;
  return total;
}

Tensors apply_pow(const Call& call) {
  const Tensor exponent = optional_at(call.inputs, 1);
  if (exponent.defined() == has(call, "exponent")) {
    fail("Pow: it needs one exponent, as its second input or as an attribute, but has {}",
         exponent.defined() ? "both" : "neither");
  }
  return {raised_to(call.inputs[0], exponent.defined() ? Operand(exponent) : number_of(call, "exponent"))};
}

Tensors apply_value_scale(const Call& call) {
  const Tensor& x = call.inputs[0];
  const std::vector<double> values = numbers_of(call, "bias");
  if (values.empty()) return {x * number_of(call, "scale")};
  const DeviceScope scope(x.device());
  const Tensor bias = x.dtype() == DType::float64
                          ? Tensor::from_values(values, {values.size()})
                          : Tensor::from_vector({values.begin(), values.end()}, {values.size()});
  return {scale_channels(x, number_of(call, "scale"), bias)};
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

Tensor raised_to(const Tensor& base, const Operand& exponent) {
  if (!is_integer(base.dtype())) return pow(base, exponent).to(floating_type(base.dtype()));
  const DeviceScope scope(base.device());
  const Tensor power = exponent.tensor() != nullptr
                           ? *exponent.tensor()
                           : Tensor::from_scalar(exponent.number(), {}, widest_type(base.device()));
  broadcast_shapes("power", base.shape(), power.shape());
  return power_of_integers(base, power);
}

Tensor square(const Tensor& x) { return x * x; }
Tensor reciprocal(const Tensor& x) { return 1.0 / x; }
Tensor abs(const Tensor& x) { return primitive::map(Function::abs, x); }
Tensor sign(const Tensor& x) { return primitive::map(Function::sign, x); }

Tensor sum_of(const Tensors& terms) {
  const DType type = common_type("sum_of", terms);
  return total_in(is_floating(type) ? working_type(type) : type, terms).to(type);
}

Tensor mean_of(const Tensors& terms) {
  const DType type = common_type("mean_of", terms);
  return (total_in(working_type(type), terms) / terms.size()).to(floating_type(type));
}

Tensor scale_channels(const Tensor& x, double scale, const Tensor& bias) {
  if (x.rank() < 2 || bias.shape() != Shape{x.size(1)}) {
    fail("scale_channels: bias {} does not fit input {}: for input [N, C, ...] it must be [C]", bias.shape(),
         x.shape());
  }
  return in_working_type(x, [&](const Tensor& wide) {
    return multiply_add(wide, primitive::scalar(scale, wide), bias.reshape(along_axis(x.rank(), 1, x.size(1))));
  });
}

std::vector<Operator> arithmetic_entries() {
  constexpr Category category = Category::arithmetic;
  return {
      in_onnx(binary_entry(category, "Add", {}, operator+, "a + b")),
      in_onnx(binary_entry(category, "Sub", {"Subtract"}, operator-, "a - b")),
      in_onnx(binary_entry(category, "Mul", {"Multiply"}, operator*, "a times b, element by element")),
      in_onnx(binary_entry(category, "Div", {"Divide"}, quotient,
                           "a / b; integers truncate, and give 0 for a zero divisor")),
      in_onnx(variadic_entry(category, "Sum", {}, sum_of, "The sum of the inputs, element by element")),
      in_onnx(variadic_entry(category, "Mean", {}, mean_of, "The mean of the inputs, element by element")),
      binary_entry(category, "SquaredDifference", {"DifferenceSquare"}, squared_difference, "The square of a - b"),
      {.name = "Pow",
       .category = category,
       .help = "The base raised to the exponent, in the base's type; integers are exact where they fit, and truncate",
       .inputs = {{"base"}, {"exponent", Port::Count::optional}},
       .attributes = {optional(number_attribute("exponent", "The exponent, if the second input is left out", 0))},
       .onnx = OnnxForm{},
       .apply = apply_pow},
      in_onnx(unary_entry(category, "Neg", {"Negate"}, operator-, "-x")),
      unary_entry(category, "Square", {}, square, "x times x"),
      in_onnx(unary_entry(category, "Reciprocal", {"Recip"}, reciprocal, "1 / x")),
      in_onnx(unary_entry(category, "Abs", {}, abs, "The absolute value")),
      in_onnx(unary_entry(category, "Sign", {}, sign, "-1, 0 or 1, as x is negative, zero or positive; 0 for NaN")),
      {.name = "ValueScale2D",
       .category = category,
       .help = "scale times x, plus a bias for each channel",
       .attributes = {number_attribute("scale", "The factor", 1),
                      numbers_attribute("bias", "What is added to each channel; none means zeros")},
       .apply = apply_value_scale},
  };
}

}  // namespace weft
