#include "backend/cpu/scalar_loops.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/element.h"

namespace weft::cpu {
namespace {

/// The basic functions on one integer. They work in 64 unsigned bits, where overflow is defined.
namespace integer {

using Bits = std::uint64_t;

// clang-format off
template <class T> T number(T /*like*/, double value) { return static_cast<T>(value); }
template <class T> T as_number(T value) { return value; }
template <class T> T add(T a, T b) { return static_cast<T>(static_cast<Bits>(a) + static_cast<Bits>(b)); }
template <class T> T subtract(T a, T b) { return static_cast<T>(static_cast<Bits>(a) - static_cast<Bits>(b)); }
template <class T> T multiply(T a, T b) { return static_cast<T>(static_cast<Bits>(a) * static_cast<Bits>(b)); }
template <class T> T multiply_add(T a, T b, T c) { return add(multiply(a, b), c); }
template <class T> T negate(T x) { return subtract(T{0}, x); }
template <class T> T equal(T a, T b) { return a == b; }
template <class T> T not_equal(T a, T b) { return a != b; }
template <class T> T less(T a, T b) { return a < b; }
template <class T> T less_equal(T a, T b) { return a <= b; }
template <class T> T select(T condition, T a, T b) { return condition != 0 ? a : b; }
template <class T> T abs(T x) { return select(less(x, T{0}), negate(x), x); }
template <class T> T minimum(T a, T b) { return std::min(a, b); }
template <class T> T maximum(T a, T b) { return std::max(a, b); }
template <class T> T at_least(T x, double limit) { return std::max(x, number(x, limit)); }
template <class T> T bit_and(T a, T b) { return a & b; }
template <class T> T bit_or(T a, T b) { return a | b; }
template <class T> T bit_xor(T a, T b) { return a ^ b; }
template <class T> T bit_count(T x) { return static_cast<T>(std::popcount(static_cast<std::make_unsigned_t<T>>(x))); }
template <class T> bool keeps_bits(T shift) { return static_cast<Bits>(shift) < 8 * sizeof(T); }
template <class T> T shift_left(T x, T shift) { return keeps_bits(shift) ? static_cast<T>(static_cast<Bits>(x) << shift) : 0; }
template <class T> T shift_right(T x, T shift) { return keeps_bits(shift) ? x >> shift : negate(less(x, T{0})); }
// clang-format on

template <class T>
T divide(T a, T b) {
  if (b == 0) return 0;
  // The lowest number over −1 would trap.
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? negate(a) : static_cast<T>(a / b);
}

template <class T>
T remainder(T a, T b) {
  return b == 0 ? 0 : subtract(a, multiply(divide(a, b), b));
}

#define WEFT_FORMULA inline
#include "ir/formulas.inc"

}  // namespace integer

template <class T, auto function, std::size_t... place>
void apply(std::byte* result, const std::byte* const* arguments, unsigned repeats, Index count) {
  const std::array from{reinterpret_cast<const T*>(arguments[place])...};
  const std::array moves{Index{(repeats >> place & 1U) == 0}...};
  T* to = reinterpret_cast<T*>(result);
  for (Index at = 0; at < count; ++at) to[at] = function(from[place][at * moves[place]]...);
}

template <class T, auto function, std::size_t... place>
ApplyLoop apply_loop(std::index_sequence<place...> /*places*/) {
  return apply<T, function, place...>;
}

template <class From, class To>
void cast(std::byte* result, const std::byte* const* arguments, unsigned /*repeats*/, Index count) {
  const auto* from = reinterpret_cast<const From*>(arguments[0]);
  auto* to = reinterpret_cast<To*>(result);
#pragma omp simd
  for (Index at = 0; at < count; ++at) to[at] = convert<To>(from[at]);
}

template <class From, class To, class Combine>
void for_each_pair(const BlockTask& task, Combine combine) {
  const Index columns = task.columns;
  const Index to_stride = task.to_strides.column;
  const Index from_stride = task.from_strides.column;
  for (Index row = 0; row < task.rows; ++row) {
    To* to = reinterpret_cast<To*>(task.to) + row * task.to_strides.row;
    const From* from = reinterpret_cast<const From*>(task.from) + row * task.from_strides.row;
    if (to_stride == 1 && from_stride == 1) {
#pragma omp simd
      for (Index column = 0; column < columns; ++column) to[column] = combine(to[column], from[column]);
    } else {
      for (Index column = 0; column < columns; ++column) {
        to[column * to_stride] = combine(to[column * to_stride], from[column * from_stride]);
      }
    }
  }
}

template <class From, class To>
void overwrite(const BlockTask& task) {
  for_each_pair<From, To>(task, [](const To& /*old*/, From value) { return static_cast<To>(value); });
}

template <Reduction reduction, class T>
T fold(T total, T value) {
  if constexpr (reduction == Reduction::sum && std::is_integral_v<T>) return integer::add(total, value);
  if constexpr (reduction == Reduction::sum) return total + value;
  if constexpr (reduction == Reduction::product && std::is_integral_v<T>) return integer::multiply(total, value);
  if constexpr (reduction == Reduction::product) return total * value;
  const bool wins = reduction == Reduction::maximum ? total < value : value < total;
  return wins || std::isnan(value) ? value : total;
}

template <Reduction reduction, class From, class To>
void merge(const BlockTask& task) {
  for_each_pair<From, To>(task, [](To total, From value) { return fold<reduction, To>(total, value); });
}

template <Reduction reduction, class T, bool along_rows>
void fold_block(const BlockTask& task) {
  const auto [outer_stride, inner_stride] =
      along_rows ? Strides{task.from_strides.row, 1} : Strides{1, task.from_strides.row};
  for (Index outer = 0; outer < (along_rows ? task.rows : task.columns); ++outer) {
    const T* from = reinterpret_cast<const T*>(task.from) + outer * outer_stride;
    T total = *from;
    for (Index inner = 1; inner < (along_rows ? task.columns : task.rows); ++inner) {
      total = fold<reduction>(total, from[inner * inner_stride]);
    }
    reinterpret_cast<T*>(task.to)[outer] = total;
  }
}

template <Reduction reduction, class T>
void scan_block(const BlockTask& task) {
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, T>;
  std::array<Total, most_scanned_columns> totals;
  const auto [to_start, to_strides, from_start, from_strides, rows, columns] = task;
  for (Index row = 0; row < rows; ++row) {
    const T* from = reinterpret_cast<const T*>(from_start) + row * from_strides.row;
    T* to = reinterpret_cast<T*>(to_start) + row * to_strides.row;
    for (Index column = 0; column < columns; ++column) {
      const Total value = from[column * from_strides.column];
      totals[column] = row == 0 ? value : fold<reduction>(totals[column], value);
      to[column * to_strides.column] = static_cast<T>(totals[column]);
    }
  }
}

/// Gives `choose` a zero of the type that arithmetic on `type` is done in.
template <class Loop, class Choose>
Loop for_arithmetic_type(DType type, Choose choose) {
  return with_element_type(type, [&]<class T>(T element) -> Loop {
    if constexpr (std::is_same_v<T, Half>) {
      return nullptr;
    } else if constexpr (std::is_same_v<T, bool>) {
      return choose(std::uint8_t{});
    } else {
      return choose(element);
    }
  });
}

template <class Choose>
BlockLoop for_reduction(Reduction reduction, Choose choose) {
  using enum Reduction;
  if (reduction == sum) return choose(std::integral_constant<Reduction, sum>{});
  if (reduction == product) return choose(std::integral_constant<Reduction, product>{});
  if (reduction == maximum) return choose(std::integral_constant<Reduction, maximum>{});
  return choose(std::integral_constant<Reduction, minimum>{});
}

}  // namespace

ApplyLoop integer_apply_loop(Function function, DType type) {
  return for_arithmetic_type<ApplyLoop>(type, [&]<class T>(T /*element*/) -> ApplyLoop {
    if constexpr (std::is_integral_v<T>) {
#define WEFT_LOOP(name, arity) apply_loop<T, integer::name<T>>(std::make_index_sequence<arity>{}),
      return std::array{WEFT_ARITHMETIC_FUNCTIONS(WEFT_LOOP) WEFT_INTEGER_FUNCTIONS(WEFT_LOOP)}.at(
          static_cast<std::size_t>(function));
#undef WEFT_LOOP
    }
    return nullptr;
  });
}

ApplyLoop cast_loop(DType from, DType to) {
  return with_element_type(from, [&]<class From>(From /*element*/) {
    return with_element_type(to, []<class To>(To /*element*/) -> ApplyLoop { return cast<From, To>; });
  });
}

ZeroSearch zero_search(DType type, const Simd& simd) {
  if (type >= DType::float32) return simd.of(type).any_zero;
  return with_element_type(type, []<class T>(T /*element*/) -> ZeroSearch {
    return [](const std::byte* values, Index count) {
      const auto* first = reinterpret_cast<const T*>(values);
      return !std::all_of(first, first + count, convert<bool, T>);
    };
  });
}

BlockLoop copy_loop(DType type, const Simd& simd) {
  if (size_of(type) == 1) return overwrite<std::uint8_t, std::uint8_t>;
  return size_of(type) == 2 ? overwrite<std::uint16_t, std::uint16_t> : simd.of(type).copy;
}

BlockLoop scan_loop(Reduction reduction, DType type) {
  return for_arithmetic_type<BlockLoop>(type, [&]<class T>(T /*element*/) {
    return reduction == Reduction::sum ? scan_block<Reduction::sum, T> : scan_block<Reduction::product, T>;
  });
}

BlockLoop merge_loop(Reduction reduction, DType from, DType to, bool starts) {
  if (from != to) return starts ? overwrite<float, double> : merge<Reduction::sum, float, double>;
  return for_arithmetic_type<BlockLoop>(from, [&]<class T>(T /*element*/) {
    return starts ? overwrite<T, T>
                  : for_reduction(reduction, [](auto kind) -> BlockLoop { return merge<kind(), T, T>; });
  });
}

BlockLoop fold_loop(Reduction reduction, DType type, bool along_rows, const Simd& simd) {
  if (is_floating(type))
    return (along_rows ? simd.of(type).fold_rows : simd.of(type).fold_columns)[static_cast<std::size_t>(reduction)];
  return for_arithmetic_type<BlockLoop>(type, [&]<class T>(T /*element*/) {
    return for_reduction(reduction, [&](auto kind) -> BlockLoop {
      return along_rows ? fold_block<kind(), T, true> : fold_block<kind(), T, false>;
    });
  });
}

}  // namespace weft::cpu
