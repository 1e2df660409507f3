#include "weft/ops/math.h"

#include <array>

#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

Tensor to_whole(Function rounding, const Tensor& x) {
  return is_floating(x.dtype()) ? primitive::map(rounding, x) : x.clone();
}

Operator onnx_entry(std::string_view name, std::vector<std::string_view> aliases, Tensor (*function)(const Tensor&),
                    std::string_view help) {
  return in_onnx(unary_entry(Category::math, name, std::move(aliases), function, help));
}

Operator round_entry() {
  const Attribute mode = word_attribute(
      "mode", "To the nearest with halves to the even one, toward zero, or to the nearest with halves away from zero",
      {"half_to_even", "toward_zero", "toward_infinity"});
  return {.name = "Round",
          .category = Category::math,
          .help = "The nearest whole number; by default, halves go to the even one",
          .attributes = {mode},
          .onnx = OnnxForm{},
          .apply = [mode](const Call& call) {
            constexpr std::array roundings{round, trunc, round_half_away};
            return Tensors{roundings[choice_of<std::size_t>(call, mode)](call.inputs[0])};
          }};
}

Operator mod_entry() {
  return {.name = "Mod",
          .category = Category::arithmetic,
          .help = "The remainder of a / b; an integer's by zero is 0",
          .inputs = {{"a"}, {"b"}},
          .attributes = {flag_attribute("fmod", "Whether it has the sign of a, and not of b", false)},
          .onnx = OnnxForm{.attributes = {"fmod"}},
          .apply = [](const Call& call) {
            return Tensors{(flag_of(call, "fmod") ? fmod : mod)(call.inputs[0], call.inputs[1])};
          }};
}

}  // namespace

Tensor sqrt(const Tensor& x) { return primitive::map(Function::sqrt, x); }
Tensor exp(const Tensor& x) { return primitive::map(Function::exp, x); }
Tensor expm1(const Tensor& x) { return primitive::map(Function::expm1, x); }
Tensor log(const Tensor& x) { return primitive::map(Function::log, x); }
Tensor log1p(const Tensor& x) { return primitive::map(Function::log1p, x); }
Tensor sin(const Tensor& x) { return primitive::map(Function::sin, x); }
Tensor cos(const Tensor& x) { return primitive::map(Function::cos, x); }
Tensor tan(const Tensor& x) { return primitive::map(Function::tan, x); }
Tensor asin(const Tensor& x) { return primitive::map(Function::asin, x); }
Tensor acos(const Tensor& x) { return primitive::map(Function::acos, x); }
Tensor atan(const Tensor& x) { return primitive::map(Function::atan, x); }
Tensor atan2(const Operand& y, const Operand& x) { return map_operands(Function::atan2, y, x); }
Tensor sinh(const Tensor& x) { return primitive::map(Function::sinh, x); }
Tensor cosh(const Tensor& x) { return primitive::map(Function::cosh, x); }
Tensor asinh(const Tensor& x) { return primitive::map(Function::asinh, x); }
Tensor acosh(const Tensor& x) { return primitive::map(Function::acosh, x); }
Tensor atanh(const Tensor& x) { return primitive::map(Function::atanh, x); }
Tensor erf(const Tensor& x) { return primitive::map(Function::erf, x); }
Tensor floor(const Tensor& x) { return to_whole(Function::floor, x); }
Tensor ceil(const Tensor& x) { return to_whole(Function::ceil, x); }
Tensor trunc(const Tensor& x) { return where(x < 0, ceil(x), floor(x)); }
Tensor round(const Tensor& x) { return to_whole(Function::round, x); }

Tensor round_half_away(const Tensor& x) {
  if (!is_floating(x.dtype())) return x.clone();
  // Adding a half before truncating would itself round, and take the float just under 0.5 to 1.
  const Tensor whole = trunc(x);
  return where(abs(x - whole) >= 0.5, whole + sign(x), whole);
}

Tensor fmod(const Operand& a, const Operand& b) { return map_operands(Function::remainder, a, b); }

Tensor mod(const Operand& a, const Operand& b) {
  const auto [dividend, divisor] = as_tensors(a, b);
  const Tensor rest = fmod(dividend, divisor);
  return narrowed(where(sign(rest) * sign(divisor) < 0, rest + divisor, rest), a, b);
}

std::vector<Operator> math_entries() {
  return {
      onnx_entry("Sqrt", {}, sqrt, "The square root"),
      onnx_entry("Exp", {}, exp, "e to the power of x"),
      unary_entry(Category::math, "Expm1", {}, expm1, "exp(x) - 1, accurate near zero"),
      onnx_entry("Log", {}, log, "The natural logarithm"),
      unary_entry(Category::math, "Log1p", {}, log1p, "log(1 + x), accurate near zero"),
      onnx_entry("Sin", {}, sin, "The sine of an angle in radians"),
      onnx_entry("Cos", {}, cos, "The cosine of an angle in radians"),
      onnx_entry("Tan", {}, tan, "The tangent of an angle in radians"),
      onnx_entry("Asin", {"ASin"}, asin, "The angle from -pi/2 to pi/2 whose sine is x"),
      onnx_entry("Acos", {"ACos"}, acos, "The angle from 0 to pi whose cosine is x"),
      onnx_entry("Atan", {"ATan"}, atan, "The angle from -pi/2 to pi/2 whose tangent is x"),
      binary_entry(Category::math, "ATanYX", {"Atan2"}, atan2,
                   "The angle from -pi to pi of the point with y = a and x = b"),
      onnx_entry("Sinh", {}, sinh, "The hyperbolic sine"),
      onnx_entry("Cosh", {}, cosh, "The hyperbolic cosine"),
      onnx_entry("Asinh", {"ASinh"}, asinh, "The inverse hyperbolic sine"),
      onnx_entry("Acosh", {"ACosh"}, acosh, "The inverse hyperbolic cosine"),
      onnx_entry("Atanh", {"ATanh"}, atanh, "The inverse hyperbolic tangent"),
      onnx_entry("Erf", {}, erf, "The error function"),
      onnx_entry("Floor", {}, floor, "The largest whole number not above x"),
      onnx_entry("Ceil", {}, ceil, "The smallest whole number not below x"),
      round_entry(),
      mod_entry(),
      binary_entry(Category::arithmetic, "ModulusFloor", {"Modulus Floor"}, mod,
                   "The remainder of a / b with the sign of b; an integer's by zero is 0"),
      binary_entry(Category::arithmetic, "ModulusTruncate", {"Modulus Truncate"}, fmod,
                   "The remainder of a / b with the sign of a; an integer's by zero is 0"),
  };
}

}  // namespace weft
