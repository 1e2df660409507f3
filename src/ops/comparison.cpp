#include "weft/ops/comparison.h"

#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

/// Reports a mismatch in the name, and with the order of operands, that the caller used.
void check_broadcast(std::string_view caller, const Operand& a, const Operand& b) {
  if (a.tensor() != nullptr && b.tensor() != nullptr)
    broadcast_shapes(caller, a.tensor()->shape(), b.tensor()->shape());
}

Tensor at_least(const Tensor& x, const Operand& low) {
  check_broadcast("clamp", x, low);
  return where(x < low, low, x);
}

Tensor at_most(const Tensor& x, const Operand& high) {
  check_broadcast("clamp", x, high);
  return where(x > high, high, x);
}

Tensors apply_clip(const Call& call) {
  Tensor x = call.inputs[0];
  if (const Tensor low = optional_at(call.inputs, 1); low.defined()) x = at_least(x, low);
  if (const Tensor high = optional_at(call.inputs, 2); high.defined()) x = at_most(x, high);
  return {x};
}

}  // namespace

Tensor operator<(const Operand& a, const Operand& b) { return map_operands(Function::less, a, b); }
Tensor operator<=(const Operand& a, const Operand& b) { return map_operands(Function::less_equal, a, b); }

Tensor operator>(const Operand& a, const Operand& b) {
  check_broadcast("greater", a, b);
  return b < a;
}

Tensor operator>=(const Operand& a, const Operand& b) {
  check_broadcast("greater_equal", a, b);
  return b <= a;
}

Tensor equal(const Operand& a, const Operand& b) { return map_operands(Function::equal, a, b); }
Tensor not_equal(const Operand& a, const Operand& b) { return map_operands(Function::not_equal, a, b); }
Tensor is_nan(const Tensor& x) { return not_equal(x, x); }
Tensor is_finite(const Tensor& x) { return primitive::map(Function::is_finite, x); }

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  const auto [first, second] = as_tensors(a, b);
  broadcast_shapes("where", condition.shape(), broadcast_shapes("where", first.shape(), second.shape()));
  return narrowed(primitive::map(Function::select, condition, first, second), a, b);
}

Tensor minimum(const Operand& a, const Operand& b) { return map_operands(Function::minimum, a, b); }
Tensor maximum(const Operand& a, const Operand& b) { return map_operands(Function::maximum, a, b); }
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) { return at_most(at_least(x, low), high); }

std::vector<Operator> comparison_entries() {
  constexpr Category category = Category::comparison;
  return {
      binary_entry(category, "Less", {"LessThan"}, operator<, "Whether a < b"),
      binary_entry(category, "LessOrEqual", {"LessThanOrEqual"}, operator<=, "Whether a <= b"),
      binary_entry(category, "Greater", {"GreaterThan"}, operator>, "Whether a > b"),
      binary_entry(category, "GreaterOrEqual", {"GreaterThanOrEqual"}, operator>=, "Whether a >= b"),
      binary_entry(category, "Equal", {"Equals"}, equal, "Whether a equals b"),
      binary_entry(category, "NotEqual", {}, not_equal, "Whether a differs from b"),
      unary_entry(category, "IsNaN", {}, is_nan, "Whether x is NaN"),
      unary_entry(category, "IsFinite", {}, is_finite, "Whether x is neither infinite nor NaN"),
      binary_entry(category, "Min", {"Minimum"}, minimum, "The smaller of a and b, element by element"),
      binary_entry(category, "Max", {"Maximum"}, maximum, "The larger of a and b, element by element"),
      {.name = "Where",
       .category = category,
       .help = "a where the condition is not zero, and b elsewhere",
       .inputs = {{"condition"}, {"a"}, {"b"}},
       .apply = [](const Call& call) { return Tensors{where(call.inputs[0], call.inputs[1], call.inputs[2])}; }},
      {.name = "Clip",
       .aliases = {"Clamp"},
       .category = category,
       .help = "x, held between the bounds",
       .inputs = {{"x"}, {"min", Port::Count::optional}, {"max", Port::Count::optional}},
       .apply = apply_clip},
  };
}

}  // namespace weft
