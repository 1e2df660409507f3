#include "backend/printer/arithmetic.h"

#include <array>
#include <limits>
#include <utility>

#include "core/element.h"

namespace weft::printer {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr std::string_view from_half_function = R"(FUNCTION f32 from_half(u32 bits) {
  const u32 size = bits & 0x7fffu;
  const u32 normal = (size << 13) + (size >= 0x7c00u ? 0x70000000u : 0x38000000u);
  const u32 magnitude = size < 0x400u ? BITS_OF_F32((f32)size * 5.9604644775390625e-8f) : normal;
  return F32_OF_BITS((bits & 0x8000u) << 16 | magnitude);
})";

constexpr std::string_view to_half_function = R"(FUNCTION u16 to_half(f32 value) {
  const u32 size = BITS_OF_F32(value) & 0x7fffffffu;
  u32 bits = (size - 0x38000000u + 0xfffu + (size >> 13 & 1u)) >> 13;
  if (size < 0x38800000u) bits = (u32)rint(fabs(value) * 16777216.0f);
  if (size >= 0x477ff000u) bits = size > 0x7f800000u ? 0x7e00u : 0x7c00u;
  return (u16)((BITS_OF_F32(value) >> 16 & 0x8000u) | bits);
})";

// Rounding towards zero and setting the last bit keeps a second rounding from meeting a false tie.
constexpr std::string_view to_odd_function = R"(FUNCTION f32 rounded_to_odd(f64 value) {
  const f32 nearest = (f32)value;
  if ((f64)nearest == value) return nearest;
  return F32_OF_BITS((BITS_OF_F32(nearest) - (fabs((f64)nearest) > fabs(value) ? 1u : 0u)) | 1u);
})";

/// The basic functions on named values. Each prints one statement.
namespace symbolic {

struct Value {
  Source* source;
  DType type;
  Text name;
};

template <class... Parts>
Value like(const Value& model, fmt::format_string<Parts...> format, Parts&&... parts) {
  const std::string_view type = type_name(model.type);
  const std::string expression = fmt::format(format, std::forward<Parts>(parts)...);
  return {model.source, model.type, model.source->let(type, "v", fmt::format("({})({})", type, expression))};
}

/// Integers work unsigned, where overflow is defined.
Value binary(const Value& a, char sign, const Value& b) {
  if (is_floating(a.type)) return like(a, "{} {} {}", a.name, sign, b.name);
  return like(a, "({0}){1} {2} ({0}){3}", size_of(a.type) == 8 ? "u64" : "u32", a.name, sign, b.name);
}

std::size_t width_of(const Value& x) { return 8 * size_of(x.type); }

// clang-format off
Value number(const Value& x, double value) { return {x.source, x.type, literal(value, x.type)}; }
Value smallest_normal(const Value& x) { return number(x, x.type == DType::float32 ? 0x1p-126 : 0x1p-1022); }
Value as_number(const Value& x) { return x; }
Value add(const Value& a, const Value& b) { return binary(a, '+', b); }
Value subtract(const Value& a, const Value& b) { return binary(a, '-', b); }
Value multiply(const Value& a, const Value& b) { return binary(a, '*', b); }
Value negate(const Value& x) { return is_floating(x.type) ? like(x, "-{}", x.name) : subtract(number(x, 0), x); }
Value equal(const Value& a, const Value& b) { return like(a, "{} == {}", a.name, b.name); }
Value not_equal(const Value& a, const Value& b) { return like(a, "{} != {}", a.name, b.name); }
Value less(const Value& a, const Value& b) { return like(a, "{} < {}", a.name, b.name); }
Value less_equal(const Value& a, const Value& b) { return like(a, "{} <= {}", a.name, b.name); }
Value select(const Value& c, const Value& a, const Value& b) { return like(a, "{} != 0 ? {} : {}", c.name, a.name, b.name); }
Value minimum(const Value& a, const Value& b) { return like(a, "{0} < {1} || {0} != {0} ? {0} : {1}", a.name, b.name); }
Value maximum(const Value& a, const Value& b) { return like(a, "{0} > {1} || {0} != {0} ? {0} : {1}", a.name, b.name); }
Value at_least(const Value& x, double limit) { return like(x, "{0} < {1} ? {1} : {0}", x.name, literal(limit, x.type)); }
Value abs(const Value& x) { return is_floating(x.type) ? like(x, "fabs({})", x.name) : select(less(x, number(x, 0)), negate(x), x); }
Value round(const Value& x) { return like(x, "rint({})", x.name); }
Value power(const Value& a, const Value& b) { return like(a, "pow({}, {})", a.name, b.name); }
Value atan2(const Value& y, const Value& x) { return like(y, "atan2({}, {})", y.name, x.name); }
Value bit_and(const Value& a, const Value& b) { return binary(a, '&', b); }
Value bit_or(const Value& a, const Value& b) { return binary(a, '|', b); }
Value bit_xor(const Value& a, const Value& b) { return binary(a, '^', b); }
Value bit_count(const Value& x) { return like(x, "BIT_COUNT((u64)(u{}){})", width_of(x), x.name); }
Value shift_left(const Value& x, const Value& by) { return like(x, "(u64){1} < {2} ? (u64){0} << {1} : 0", x.name, by.name, width_of(x)); }
Value shift_right(const Value& x, const Value& by) { return like(x, "(u64){1} < {2} ? {0} >> {1} : -({0} < 0)", x.name, by.name, width_of(x)); }
#define WEFT_BUILT_IN(function) Value function(const Value& x) { return like(x, #function "({})", x.name); }
WEFT_BUILT_IN(floor) WEFT_BUILT_IN(ceil) WEFT_BUILT_IN(sqrt) WEFT_BUILT_IN(exp) WEFT_BUILT_IN(expm1) WEFT_BUILT_IN(log)
WEFT_BUILT_IN(log1p) WEFT_BUILT_IN(sin) WEFT_BUILT_IN(cos) WEFT_BUILT_IN(tanh) WEFT_BUILT_IN(erf)
WEFT_BUILT_IN(tan) WEFT_BUILT_IN(asin) WEFT_BUILT_IN(acos) WEFT_BUILT_IN(atan) WEFT_BUILT_IN(sinh) WEFT_BUILT_IN(cosh)
WEFT_BUILT_IN(asinh) WEFT_BUILT_IN(acosh) WEFT_BUILT_IN(atanh)
#undef WEFT_BUILT_IN

Value multiply_add(const Value& a, const Value& b, const Value& c) {
  // clang-format on
  return is_floating(a.type) ? like(a, "fma({}, {}, {})", a.name, b.name, c.name) : add(multiply(a, b), c);
}

Value divide(const Value& a, const Value& b) {
  if (is_floating(a.type)) return binary(a, '/', b);
  const bool is_signed = type_name(a.type).starts_with('i');
  // The lowest number over −1 would trap.
  const std::string guarded = is_signed ? fmt::format("{} == -1 ? {} : ", b.name, negate(a).name) : "";
  return like(a, "{1} == 0 ? 0 : {2}{0} / {1}", a.name, b.name, guarded);
}

Value remainder(const Value& a, const Value& b) {
  if (is_floating(a.type)) return like(a, "fmod({}, {})", a.name, b.name);
  return select(b, subtract(a, multiply(divide(a, b), b)), b);
}

#define WEFT_FORMULA inline
#include "ir/formulas.inc"

Value apply(Function function, const std::array<Value, 3>& x) {
#define WEFT_ARGUMENTS_1 x[0]
#define WEFT_ARGUMENTS_2 x[0], x[1]
#define WEFT_ARGUMENTS_3 x[0], x[1], x[2]
#define WEFT_CASE(name, arity) \
  case Function::name: return name(WEFT_ARGUMENTS_##arity);
  switch (function) { WEFT_FUNCTIONS(WEFT_CASE) }
  return {};
}

}  // namespace symbolic

Text saturated(const Text& value, DType from, DType to) {
  const auto limit_of = [&](double end) {
    return with_element_type(to, [&]<class T>(T /*element*/) { return convert<double>(convert<T>(end)); });
  };
  return fmt::format("{0} >= {1} ? {2} : {0} <= {3} ? {4} : {0} != {0} ? 0 : ({5}){0}", value,
                     literal(limit_of(infinity), from), literal(infinity, to), literal(limit_of(-infinity), from),
                     literal(-infinity, to), type_name(to));
}

}  // namespace

Text apply_function(Source& source, Function function, DType type, std::span<const Text> arguments) {
  std::array<symbolic::Value, 3> values;
  for (std::size_t place = 0; place < arguments.size(); ++place) values[place] = {&source, type, arguments[place]};
  return symbolic::apply(function, values).name;
}

Text apply_cast(Source& source, const Text& value, DType from, DType to) {
  if (from == to) return value;
  if (from == DType::float16) {
    source.define(from_half_function);
    return apply_cast(source, source.let("f32", "v", fmt::format("from_half({})", value)), DType::float32, to);
  }
  std::string converted = value;
  if (to == DType::float16) {
    source.define(to_half_function);
    if (from == DType::float64) source.define(to_odd_function);
    converted = fmt::format("to_half({}({}))", from == DType::float64 ? "rounded_to_odd" : "(f32)", value);
  } else if (to == DType::boolean) {
    converted += " != 0";
  } else if (is_floating(from) && is_integer(to)) {
    converted = saturated(value, from, to);
  }
  return source.let(type_name(to), "v", fmt::format("({})({})", type_name(to), converted));
}

Text apply_bit_cast(Source& source, const Text& value, DType from, DType to) {
  // A float16 is held as its bits already.
  const Text bits = from >= DType::float32 ? fmt::format("BITS_OF_F{}({})", 8 * size_of(from), value) : value;
  return source.let(type_name(to), "v", from_bits(bits, to));
}

Text apply_reduction(Source& source, Reduction reduction, DType type, const Text& total, const Text& value) {
  return apply_function(source, folding(reduction), type, std::array{total, value});
}

Text neutral_of(Reduction reduction, DType type) { return literal(identity_of(reduction), type); }

}  // namespace weft::printer
