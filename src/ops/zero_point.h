#pragma once

#include <string_view>

#include "core/fail.h"
#include "ops/operands.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/math.h"

// The steps between quantized integers and the multiples of a scale that they stand for.
namespace weft {

/// x − zero point, in a type that holds it. The zero point broadcasts, or is undefined.
inline Tensor less_zero_point(std::string_view caller, const Tensor& x, const Tensor& zero_point) {
  if (!is_integer(x.dtype())) fail("{}: quantized values must be integers, not {}", caller, x.dtype());
  if (!zero_point.defined()) return x;
  if (zero_point.dtype() != x.dtype()) {
    fail("{}: the zero point is {}, but must have its values' type, {}", caller, zero_point.dtype(), x.dtype());
  }
  const DType type = size_of(x.dtype()) <= 2 ? DType::int32 : DType::int64;
  return x.to(type) - zero_point.to(type);
}

/// round(multiples) + zero point, held within `type`. The zero point broadcasts, or is undefined.
inline Tensor at_zero_point(std::string_view caller, const Tensor& multiples, const Tensor& zero_point, DType type) {
  if (!is_integer(type)) fail("{}: the quantized type must be an integer type, not {}", caller, type);
  const DType working = size_of(type) <= 2 ? working_type(multiples.dtype()) : widest_type(multiples.device());
  const Tensor whole = round(multiples).to(working);
  return (zero_point.defined() ? whole + zero_point.to(working) : whole).to(type);
}

}  // namespace weft
