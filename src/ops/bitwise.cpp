#include "weft/ops/bitwise.h"

#include <limits>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

/// Every bit set, in the type of `like`.
Tensor all_ones(const Tensor& like) {
  const DType type = like.dtype();
  const bool is_signed = type == DType::int8 || type == DType::int16 || type == DType::int32 || type == DType::int64;
  // Conversion saturates, and no double holds the largest uint64.
  return primitive::scalar(is_signed ? -1 : std::numeric_limits<double>::infinity(), like);
}

}  // namespace

Tensor bitwise_and(const Operand& a, const Operand& b) { return map_operands(Function::bit_and, a, b); }
Tensor bitwise_or(const Operand& a, const Operand& b) { return map_operands(Function::bit_or, a, b); }
Tensor bitwise_xor(const Operand& a, const Operand& b) { return map_operands(Function::bit_xor, a, b); }

Tensor bitwise_not(const Tensor& x) {
  if (is_floating(x.dtype())) fail("bit_not: needs integers, not {}", x.dtype());
  return bitwise_xor(x, all_ones(x));
}

Tensor shift_left(const Operand& x, const Operand& places) { return map_operands(Function::shift_left, x, places); }
Tensor shift_right(const Operand& x, const Operand& places) { return map_operands(Function::shift_right, x, places); }
Tensor bit_count(const Tensor& x, DType type) { return primitive::map(Function::bit_count, x).to(type); }

std::vector<Operator> bitwise_entries() {
  return {
      in_onnx(binary_entry(Category::bitwise, "BitwiseAnd", {"BitAnd"}, bitwise_and,
                           "The bits that are set in both a and b")),
      in_onnx(binary_entry(Category::bitwise, "BitwiseOr", {"BitOr"}, bitwise_or, "The bits that are set in a or b")),
      in_onnx(
          binary_entry(Category::bitwise, "BitwiseXor", {"BitXor"}, bitwise_xor, "The bits in which a and b differ")),
      in_onnx(unary_entry(Category::bitwise, "BitwiseNot", {"BitNot"}, bitwise_not, "Flips every bit")),
      binary_entry(Category::bitwise, "BitShiftLeft", {"BitSL"}, shift_left,
                   "Moves the bits of a up by b places; a shift by the width or more gives 0"),
      binary_entry(
          Category::bitwise, "BitShiftRight", {"BitSR"}, shift_right,
          "Moves the bits of a down by b places, keeping its sign; a shift by the width or more leaves only that"),
      {.name = "BitShift",
       .category = Category::bitwise,
       .help = "Moves the bits of a by b places; a shift by the width or more moves them all out",
       .inputs = {{"a"}, {"b"}},
       .attributes = {required(word_attribute("direction", "Toward the high bits or the low", {"LEFT", "RIGHT"}))},
       .onnx = OnnxForm{.attributes = {"direction"}},
       .apply =
           [](const Call& call) {
             return Tensors{
                 (word_of(call, "direction") == "LEFT" ? shift_left : shift_right)(call.inputs[0], call.inputs[1])};
           }},
      {.name = "BitCount",
       .category = Category::bitwise,
       .help = "How many bits are set in each element",
       .attributes = {type_attribute("dtype", "The type of the counts", DType::uint8)},
       .apply = [](const Call& call) { return Tensors{bit_count(call.inputs[0], type_of(call, "dtype"))}; }},
  };
}

}  // namespace weft
