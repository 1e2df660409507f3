#include "weft/ops/comparison.h"

#include <limits>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/variadic.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();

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

Tensor on_truths(std::string_view caller, Function function, const Operand& a, const Operand& b) {
  check_broadcast(caller, a, b);
  const auto [first, second] = as_tensors(a, b);
  return primitive::map(function, first.to(DType::boolean), second.to(DType::boolean));
}

template <Tensor (*choose)(const Operand&, const Operand&)>
Tensor extreme_of(const Tensors& candidates) {
  Tensor extreme = candidates[0];
  for (const Tensor& candidate : std::span(candidates).subspan(1)) extreme = choose(extreme, candidate);
  return extreme;
}

Attribute bound_attribute(std::string_view name, std::string_view help) {
  Attribute bound = optional(number_attribute(name, help, 0));
  bound.finite = false;
  return bound;
}

/// Clip's bound from its port or from the attribute of the same name, or else an undefined tensor.
Tensor clip_bound(const Call& call, std::size_t port, std::string_view name) {
  Tensor wired = optional_at(call.inputs, port);
  if (!has(call, name)) return wired;
  if (wired.defined()) fail("Clip: {} is given both as an input and as an attribute: leave one out", name);
  return primitive::scalar(number_of(call, name), call.inputs[0]);
}

Tensors apply_clip(const Call& call) {
  Tensor x = call.inputs[0];
  if (const Tensor low = clip_bound(call, 1, "min"); low.defined()) x = at_least(x, low);
  if (const Tensor high = clip_bound(call, 2, "max"); high.defined()) x = at_most(x, high);
  return {x};
}

Tensors apply_clip_gradient(const Call& call) {
  const Tensor& x = call.inputs[0];
  // In the type of x, as Clip has them.
  const auto bound = [&](std::string_view name, double otherwise) {
    return has(call, name) ? primitive::scalar(number_of(call, name), x)
                           : primitive::scalar(otherwise, x.to(floating_type(x.dtype())));
  };
  return {clip_gradient(x, call.inputs[1], bound("min", -infinite), bound("max", infinite))};
}

Tensors apply_threshold(const Call& call) {
  return {at_least(call.inputs[0], primitive::scalar(number_of(call, "min"), call.inputs[0]))};
}

Tensors apply_is_infinite(const Call& call) {
  return {is_infinite(call.inputs[0],
                      {.positive = flag_of(call, "detect_positive"), .negative = flag_of(call, "detect_negative")})};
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

Tensor is_infinite(const Tensor& x, InfinityOptions options) {
  if (options.positive && options.negative) return equal(primitive::map(Function::abs, x), infinite);
  // Nothing equals NaN.
  const double sought = options.positive   ? infinite
                        : options.negative ? -infinite
                                           : std::numeric_limits<double>::quiet_NaN();
  return equal(x, sought);
}

Tensor logical_and(const Operand& a, const Operand& b) { return on_truths("logical_and", Function::minimum, a, b); }
Tensor logical_or(const Operand& a, const Operand& b) { return on_truths("logical_or", Function::maximum, a, b); }
Tensor logical_xor(const Operand& a, const Operand& b) { return on_truths("logical_xor", Function::not_equal, a, b); }
Tensor logical_not(const Tensor& x) { return equal(x, primitive::scalar(0, x)); }

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  const auto [first, second] = as_tensors(a, b);
  broadcast_shapes("where", condition.shape(), broadcast_shapes("where", first.shape(), second.shape()));
  return narrowed(primitive::map(Function::select, condition, first, second), a, b);
}

Tensor minimum(const Operand& a, const Operand& b) { return map_operands(Function::minimum, a, b); }
Tensor maximum(const Operand& a, const Operand& b) { return map_operands(Function::maximum, a, b); }
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) { return at_most(at_least(x, low), high); }

Tensor clip_gradient(const Tensor& x, const Tensor& upstream, const Operand& low, const Operand& high) {
  if (x.shape() != upstream.shape()) {
    fail("clip_gradient: input {} and gradient {} must have the same shape", x.shape(), upstream.shape());
  }
  return where(logical_and(x > low, x < high), upstream, primitive::scalar(0, upstream));
}

std::vector<Operator> comparison_entries() {
  constexpr Category category = Category::comparison;
  const std::vector<Attribute> bounds{bound_attribute("min", "The lower bound"),
                                      bound_attribute("max", "The upper bound")};
  return {
      in_onnx(binary_entry(category, "Less", {"LessThan"}, operator<, "Whether a < b")),
      in_onnx(binary_entry(category, "LessOrEqual", {"LessThanOrEqual"}, operator<=, "Whether a <= b")),
      in_onnx(binary_entry(category, "Greater", {"GreaterThan"}, operator>, "Whether a > b")),
      in_onnx(binary_entry(category, "GreaterOrEqual", {"GreaterThanOrEqual"}, operator>=, "Whether a >= b")),
      in_onnx(binary_entry(category, "Equal", {"Equals"}, equal, "Whether a equals b")),
      binary_entry(category, "NotEqual", {}, not_equal, "Whether a differs from b"),
      in_onnx(unary_entry(category, "IsNaN", {"IsNan"}, is_nan, "Whether x is NaN")),
      unary_entry(category, "IsFinite", {}, is_finite, "Whether x is neither infinite nor NaN"),
      {.name = "IsInf",
       .aliases = {"IsInfinity"},
       .category = category,
       .help = "Whether x is infinite",
       .attributes = {flag_attribute("detect_positive", "Whether positive infinity counts", true),
                      flag_attribute("detect_negative", "Whether negative infinity counts", true)},
       .onnx = OnnxForm{.attributes = {"detect_negative", "detect_positive"}},
       .apply = apply_is_infinite},
      in_onnx(binary_entry(category, "And", {}, logical_and, "Whether neither a nor b is zero")),
      in_onnx(binary_entry(category, "Or", {}, logical_or, "Whether a or b is not zero")),
      in_onnx(binary_entry(category, "Xor", {}, logical_xor, "Whether just one of a and b is zero")),
      in_onnx(unary_entry(category, "Not", {}, logical_not, "Whether x is zero")),
      in_onnx(variadic_entry(category, "Min", {"Minimum"}, extreme_of<minimum>,
                             "The smallest of the inputs, element by element; NaN if any is")),
      in_onnx(variadic_entry(category, "Max", {"Maximum"}, extreme_of<maximum>,
                             "The largest of the inputs, element by element; NaN if any is")),
      {.name = "Where",
       .aliases = {"If"},
       .category = category,
       .help = "a where the condition is not zero, and b elsewhere",
       .inputs = {{"condition"}, {"a"}, {"b"}},
       .onnx = OnnxForm{},
       .apply = [](const Call& call) { return Tensors{where(call.inputs[0], call.inputs[1], call.inputs[2])}; }},
      {.name = "Clip",
       .aliases = {"Clamp"},
       .category = category,
       .help = "x, held between bounds that are inputs or attributes; max wins if they cross",
       .inputs = {{"x"}, {"min", Port::Count::optional}, {"max", Port::Count::optional}},
       .attributes = bounds,
       .onnx = OnnxForm{},
       .apply = apply_clip},
      {.name = "Threshold",
       .category = category,
       .help = "x, with whatever is below min raised to min",
       .attributes = {number_attribute("min", "The lower bound", 0)},
       .apply = apply_threshold},
      {.name = "ClipGrad",
       .category = Category::gradient,
       .help = "dy where x is strictly between the bounds, and 0 elsewhere",
       .inputs = {{"x"}, {"dy"}},
       .outputs = {{"dx"}},
       .attributes = bounds,
       .apply = apply_clip_gradient},
  };
}

}  // namespace weft
