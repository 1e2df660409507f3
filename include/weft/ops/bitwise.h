#pragma once

#include "weft/ops/arguments.h"

// Operators on the bits of integers and booleans. Operands broadcast by NumPy's rules, and may be plain numbers.
namespace weft {

Tensor bitwise_and(const Operand& a, const Operand& b);
Tensor bitwise_or(const Operand& a, const Operand& b);
Tensor bitwise_xor(const Operand& a, const Operand& b);
Tensor bitwise_not(const Tensor& x);
/// A shift by less than zero, or by the type's width or more, moves every bit out.
Tensor shift_left(const Operand& x, const Operand& places);
/// Likewise. A signed number keeps its sign.
Tensor shift_right(const Operand& x, const Operand& places);
/// How many of each element's bits are set.
Tensor bit_count(const Tensor& x, DType type = DType::uint8);

}  // namespace weft
