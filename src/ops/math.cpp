#include "weft/ops/math.h"

#include "ops/entry.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

Tensor to_whole(Function rounding, const Tensor& x) {
  return is_floating(x.dtype()) ? primitive::map(rounding, x) : x.clone();
}

}  // namespace

Tensor sqrt(const Tensor& x) { return primitive::map(Function::sqrt, x); }
Tensor exp(const Tensor& x) { return primitive::map(Function::exp, x); }
Tensor expm1(const Tensor& x) { return primitive::map(Function::expm1, x); }
Tensor log(const Tensor& x) { return primitive::map(Function::log, x); }
Tensor log1p(const Tensor& x) { return primitive::map(Function::log1p, x); }
Tensor sin(const Tensor& x) { return primitive::map(Function::sin, x); }
Tensor cos(const Tensor& x) { return primitive::map(Function::cos, x); }
Tensor erf(const Tensor& x) { return primitive::map(Function::erf, x); }
Tensor floor(const Tensor& x) { return to_whole(Function::floor, x); }
Tensor ceil(const Tensor& x) { return to_whole(Function::ceil, x); }
Tensor round(const Tensor& x) { return to_whole(Function::round, x); }

std::vector<Operator> math_entries() {
  constexpr Category category = Category::math;
  return {
      unary_entry(category, "Sqrt", {}, sqrt, "The square root"),
      unary_entry(category, "Exp", {}, exp, "e to the power of x"),
      unary_entry(category, "Expm1", {}, expm1, "exp(x) - 1, accurate near zero"),
      unary_entry(category, "Log", {}, log, "The natural logarithm"),
      unary_entry(category, "Log1p", {}, log1p, "log(1 + x), accurate near zero"),
      unary_entry(category, "Sin", {}, sin, "The sine of an angle in radians"),
      unary_entry(category, "Cos", {}, cos, "The cosine of an angle in radians"),
      unary_entry(category, "Erf", {}, erf, "The error function"),
      unary_entry(category, "Floor", {}, floor, "The largest whole number not above x"),
      unary_entry(category, "Ceil", {}, ceil, "The smallest whole number not below x"),
      unary_entry(category, "Round", {}, round, "The nearest whole number; halves go to the even one"),
  };
}

}  // namespace weft
