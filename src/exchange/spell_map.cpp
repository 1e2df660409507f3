#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "exchange/script.h"

// The element-wise functions in ONNX's operators.
namespace weft {
namespace spelt {
namespace {

Term number(const Term& like, double value) { return like.script->number(value, like.type); }

Term negate(const Term& x) { return call("Neg", {x}); }
Term abs(const Term& x) { return call("Abs", {x}); }
Term sqrt(const Term& x) { return call("Sqrt", {x}); }
Term exp(const Term& x) { return call("Exp", {x}); }
Term log(const Term& x) { return call("Log", {x}); }
Term add(const Term& a, const Term& b) { return call("Add", {a, b}); }
Term subtract(const Term& a, const Term& b) { return call("Sub", {a, b}); }
Term multiply(const Term& a, const Term& b) { return call("Mul", {a, b}); }
Term divide(const Term& a, const Term& b) { return call("Div", {a, b}); }
Term equal(const Term& a, const Term& b) { return call("Equal", {a, b}); }
Term less(const Term& a, const Term& b) { return call("Less", {a, b}); }
Term less_equal(const Term& a, const Term& b) { return call("LessOrEqual", {a, b}); }
Term select(const Term& condition, const Term& a, const Term& b) { return call("Where", {condition, a, b}); }
Term multiply_add(const Term& a, const Term& b, const Term& c) { return add(multiply(a, b), c); }
Term at_least(const Term& x, double limit) { return call("Max", {x, number(x, limit)}); }
/// In the type of what the predicate compared.
Term as_number(const Term& truth) { return truth.to(truth.script->lines[truth.line].inputs.front().type); }

/// Runtimes have it only in float32. In float64 it is a table's nearest entry, plus the integral from there by Gauss's
/// rule of three points.
Term erf(const Term& x) {
  if (x.type != DType::float64) return call("Erf", {x});
  constexpr int steps_in_one = 32, reach = 6;
  std::vector<double> table;
  for (int step = -reach * steps_in_one; step <= reach * steps_in_one; ++step)
    table.push_back(std::erf(static_cast<double>(step) / steps_in_one));
  const Term entries = x.script->add(
      {.results = {{{std::ssize(table)}, x.type}}, .values = Tensor::from_values(table, {std::ssize(table)})});
  const Term low = number(x, -reach), high = number(x, reach);
  const Term near = select(less(x, low), low, select(less(high, x), high, x));
  const Term step = call("Round", {multiply(select(equal(x, x), near, low), number(x, steps_in_one))});
  const Term start = divide(step, number(x, steps_in_one));
  const Term width = subtract(near, start);
  const auto slope = [&](double place, double weight) {
    const Term at = multiply_add(width, number(x, (1 + place) / 2), start);
    return multiply(exp(negate(multiply(at, at))), number(x, weight * std::numbers::inv_sqrtpi));
  };
  const Term mean = add(slope(0, 8. / 9), add(slope(-std::sqrt(0.6), 5. / 9), slope(std::sqrt(0.6), 5. / 9)));
  const Term place = add(step, number(x, reach * steps_in_one)).to(DType::int64);
  return multiply_add(mean, width, call("Gather", {entries, place}));
}

/// Runtimes have the sine in float64, but not the cosine.
Term cos(const Term& x) {
  if (x.type != DType::float64) return call("Cos", {x});
  const Term half = call("Sin", {multiply(x, number(x, 0.5))});
  return multiply_add(multiply(half, half), number(x, -2), number(x, 1));
}

Term smallest_normal(const Term& like) {
  return number(like,
                like.type == DType::float64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min());
}

#define WEFT_FORMULA
#include "ir/formulas.inc"
#undef WEFT_FORMULA

/// `operation` of a and b, or 0 where b is a whole 0, at which a runtime would stop.
Term unless_by_zero(Term (*operation)(const Term&, const Term&), const Term& a, const Term& b) {
  const Script::Line& maker = b.script->lines[b.line];
  const bool is_safe =
      maker.name == "Constant" && std::get<std::vector<double>>(maker.attributes.at("value")).front() != 0;
  if (is_floating(b.type) || is_safe) return operation(a, b);
  const Term is_zero = as_number(equal(b, number(b, 0)));
  return multiply(operation(a, add(b, is_zero)), subtract(number(b, 1), is_zero));
}

Term remainder(const Term& a, const Term& b) {
  // Runtimes take the remainders of integers through floats, which loses the large ones.
  return is_floating(a.type) ? call("Mod", {a, b}, {{"fmod", true}}) : subtract(a, multiply(divide(a, b), b));
}

/// tanh(x / 2)·(eˣ + 1), which does not cancel near zero.
Term expm1(const Term& x) { return multiply(call("Tanh", {multiply(x, number(x, 0.5))}), add(exp(x), number(x, 1))); }

/// The logarithm of 1 + x as it was rounded, less the slope times what the rounding added.
Term log1p(const Term& x) {
  const Term one = number(x, 1);
  const Term sum = add(x, one);
  const Term excess = divide(subtract(subtract(sum, one), x), sum);
  return subtract(log(sum), select(less(abs(x), one), excess, number(x, 0)));
}

Term atan2(const Term& y, const Term& x) {
  const Term zero = number(x, 0);
  // The reciprocal tells the sign of a zero.
  const auto is_negative = [&](const Term& value) { return less(add(value, call("Reciprocal", {value})), zero); };
  const Term is_left = is_negative(x);
  const Term slope = select(equal(abs(y), abs(x)), abs(sign(x)), abs(divide(y, x)));
  const Term acute = call("Atan", {slope});
  const Term angle = select(is_left, subtract(number(x, std::numbers::pi), acute), acute);
  return multiply(angle, select(is_negative(y), number(x, -1), number(x, 1)));
}

double width_of(const Term& x) { return 8 * static_cast<double>(size_of(x.type)); }

Term shift(const Term& x, const Term& places, const char* direction) {
  return call("BitShift", {x, places}, {{"direction", direction}});
}

/// ONNX shifts only unsigned numbers, and by less than their width.
Term shift_any(const Term& x, const Term& places, const char* direction) {
  const Term wide = places.to(DType::uint64);
  const Term is_within = less(wide, number(wide, width_of(x))).to(DType::uint64);
  return multiply(shift(x.to(DType::uint64), multiply(wide, is_within), direction), is_within).to(x.type);
}

Term shift_right(const Term& x, const Term& places) {
  const Term signs = subtract(number(x, 0), less(x, number(x, 0)).to(x.type));
  return call("BitwiseXor", {shift_any(call("BitwiseXor", {x, signs}), places, "RIGHT"), signs});
}

/// Adds neighbouring fields of 1 bit, then of 2, and so on.
Term bit_count(const Term& x) {
  Term counts = x.to(DType::uint64);
  counts = shift(counts, number(counts, 64 - width_of(x)), "LEFT");
  for (int bits = 1; bits < 64; bits *= 2) {
    const std::uint64_t fields = ~std::uint64_t{0} / ((std::uint64_t{1} << bits) + 1);
    const Term mask =
        x.script->add({.results = {{{}, DType::uint64}}, .values = Tensor::from_values(std::vector{fields}, {})});
    counts = add(call("BitwiseAnd", {counts, mask}),
                 call("BitwiseAnd", {shift(counts, number(counts, bits), "RIGHT"), mask}));
  }
  return counts.to(x.type);
}

/// The operator that a function is when its operands are truths.
std::string_view logical_name(Function function) {
  switch (function) {
    case Function::minimum:
    case Function::multiply:
    case Function::bit_and: return "And";
    case Function::maximum:
    case Function::bit_or: return "Or";
    case Function::not_equal:
    case Function::bit_xor: return "Xor";
    default: return {};
  }
}

std::string_view operator_name(Function function) {
  switch (function) {
    case Function::negate: return "Neg";
    case Function::less_equal: return "LessOrEqual";
    case Function::power: return "Pow";
    case Function::bit_and: return "BitwiseAnd";
    case Function::bit_or: return "BitwiseOr";
    case Function::bit_xor: return "BitwiseXor";
    // The catalogue knows the others by the same names.
    default: return name_of(function);
  }
}

Term apply(Function function, const std::vector<Term>& x) {
  switch (function) {
    case Function::divide: return unless_by_zero(divide, x[0], x[1]);
    case Function::remainder: return unless_by_zero(remainder, x[0], x[1]);
    case Function::sigmoid: return x[0].type == DType::float64 ? sigmoid(x[0]) : call("Sigmoid", x);
    case Function::gelu: return x[0].type == DType::float64 ? gelu(x[0]) : call("Gelu", x);
    case Function::not_equal: return call("Not", {equal(x[0], x[1])});
    case Function::multiply_add: return multiply_add(x[0], x[1], x[2]);
    case Function::relu: return is_floating(x[0].type) ? call("Relu", x) : relu(x[0]);
    case Function::relu_gradient: return relu_gradient(x[0], x[1]);
    case Function::sign: return sign(x[0]);
    case Function::squared_difference: return squared_difference(x[0], x[1]);
    case Function::bit_count: return bit_count(x[0]);
    case Function::shift_left: return shift_any(x[0], x[1], "LEFT");
    case Function::shift_right: return shift_right(x[0], x[1]);
    case Function::ordinal: return ordinal(x[0], x[1]);
    case Function::erf: return erf(x[0]);
    case Function::cos: return cos(x[0]);
    case Function::expm1: return expm1(x[0]);
    case Function::log1p: return log1p(x[0]);
    case Function::atan2: return atan2(x[0], x[1]);
    case Function::is_finite: return is_finite(x[0]);
    case Function::sigmoid_gradient: return sigmoid_gradient(x[0], x[1]);
    case Function::tanh_gradient: return tanh_gradient(x[0], x[1]);
    case Function::gelu_gradient: return gelu_gradient(x[0], x[1]);
    case Function::moving_average: return moving_average(x[0], x[1], x[2]);
    case Function::moving_square_average: return moving_square_average(x[0], x[1], x[2]);
    case Function::divide_by_root: return divide_by_root(x[0], x[1], x[2]);
    default: return call(operator_name(function), x);
  }
}

}  // namespace
}  // namespace spelt

Term spell_map(Function function, std::span<const Term> operands, DType type) {
  if (function == Function::select) {
    return call("Where", {operands[0].to(DType::boolean), operands[1].to(type), operands[2].to(type)});
  }
  std::vector<Term> terms(operands.begin(), operands.end());
  const bool has_only_truths = std::ranges::count(terms, DType::boolean, &Term::type) == std::ssize(terms);
  if (has_only_truths && !spelt::logical_name(function).empty()) return call(spelt::logical_name(function), terms);
  for (Term& term : terms) term = term.to(type);
  return spelt::apply(function, terms);
}

}  // namespace weft
