// Highway compiles this file once for each instruction set, and the compiler vectorizes its plain loops.
#include "backend/cpu/element_loops.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/element.h"

// As in simd.cpp, but SSE4 would add little here to what every x86-64 processor has.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | (HWY_NEON << 1) | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/element_loops.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h has to come before this.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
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

/// A boolean is a byte here, because the compiler vectorizes few loops over `bool`.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

/// A fixed number of elements, which fill whole vectors.
template <class T>
constexpr Index block_of = std::max<Index>(64 / sizeof(T), 16);

template <auto function, class T, class... Same>
HWY_INLINE void apply_to_block(T* to, const Same*... from) {
#pragma omp simd
  for (Index at = 0; at < block_of<T>; ++at) to[at] = function(from[at]...);
}

template <class T, auto function, std::size_t... place>
void apply_to_integers(std::byte* result, const std::byte* const* arguments, unsigned repeats, Index count) {
  std::array from{reinterpret_cast<const T*>(arguments[place])...};
  const std::array moves{Index{(repeats >> place & 1U) == 0}...};
  T* to = reinterpret_cast<T*>(result);
  if (count >= block_of<T>) {
    // A repeated element becomes a block that the loop does not move on from.
    alignas(64) std::array<std::array<T, block_of<T>>, sizeof...(place)> repeated;
    (repeated[place].fill(*from[place]), ...);
    std::array blocks{(moves[place] == 0 ? repeated[place].data() : from[place])...};
    for (; count >= block_of<T>; count -= block_of<T>, to += block_of<T>) {
      apply_to_block<function>(to, blocks[place]...);
      ((blocks[place] += moves[place] * block_of<T>), ...);
    }
    ((from[place] = moves[place] == 0 ? from[place] : blocks[place]), ...);
  }
  for (Index at = 0; at < count; ++at) to[at] = function(from[place][at * moves[place]]...);
}

template <class T, auto function, std::size_t... place>
ApplyLoop loop_over_integers(std::index_sequence<place...> /*places*/) {
  return apply_to_integers<T, function, place...>;
}

/// Does whole vectors of the conversions that the compiler vectorizes badly, and gives the number of their elements.
template <class From, class To>
HWY_INLINE Index convert_vectors([[maybe_unused]] To* to, [[maybe_unused]] const From* from,
                                 [[maybe_unused]] Index count) {
  Index at = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Highway's emulation for other sets neither rounds nor knows infinity.
  namespace hn = hwy::HWY_NAMESPACE;
  [[maybe_unused]] const hn::ScalableTag<float> wide;
  [[maybe_unused]] const hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> narrow;
  [[maybe_unused]] constexpr Index lanes = hn::MaxLanes(hn::ScalableTag<float>());
  if constexpr (std::is_same_v<From, float> && std::is_same_v<To, Half>) {
    for (; at + lanes <= count; at += lanes)
      hn::StoreU(hn::DemoteTo(narrow, hn::LoadU(wide, from + at)), narrow, reinterpret_cast<hwy::float16_t*>(to + at));
  } else if constexpr (std::is_same_v<From, Half> && std::is_same_v<To, float>) {
    for (; at + lanes <= count; at += lanes) {
      const auto halves = hn::LoadU(narrow, reinterpret_cast<const hwy::float16_t*>(from + at));
      hn::StoreU(hn::PromoteTo(wide, halves), wide, to + at);
    }
  } else if constexpr (std::is_same_v<From, float> && !std::is_same_v<To, bool> && sizeof(To) == 1) {
    const auto whole = [&](Index first) HWY_ATTR {
      auto value = hn::LoadU(wide, from + first);
      // x86's maximum turns NaN into its second operand, which for an unsigned type is the zero that is wanted.
      if constexpr (std::is_signed_v<To>) value = hn::IfThenZeroElse(hn::IsNaN(value), value);
      value = hn::Max(value, hn::Set(wide, std::numeric_limits<To>::min()));
      value = hn::Min(value, hn::Set(wide, std::numeric_limits<To>::max()));
      // Highway's conversion would mend overflows, of which there are none.
      decltype(hn::Zero(hn::ScalableTag<std::uint32_t>())) bits;
      asm("vcvttps2dq %1, %0" : "=v"(bits.raw) : "v"(value.raw));
      return bits;
    };
    const hn::Rebind<std::uint8_t, hn::ScalableTag<float>> few;
#pragma GCC unroll 2
    for (; at + lanes <= count; at += lanes)
      hn::StoreU(hn::TruncateTo(few, whole(at)), few, reinterpret_cast<std::uint8_t*>(to + at));
  }
#endif
  return at;
}

template <class From, class To>
void cast(std::byte* result, const std::byte* const* arguments, unsigned /*repeats*/, Index count) {
  const auto* from = reinterpret_cast<const From*>(arguments[0]);
  auto* to = reinterpret_cast<Stored<To>*>(result);
  const Index first = convert_vectors(reinterpret_cast<To*>(result), from, count);
#pragma omp simd
  for (Index at = first; at < count; ++at) to[at] = convert<To>(from[at]);
}

template <class T>
bool has_zero(const std::byte* values, Index count) {
  const auto* from = reinterpret_cast<const T*>(values);
  if constexpr (std::is_integral_v<T>) {
    T found = 0;
#pragma omp simd reduction(| : found)
    for (Index at = 0; at < count; ++at) found |= static_cast<T>(from[at] == 0);
    return found != 0;
  }
  return !std::all_of(from, from + count, convert<bool, T>);
}

}  // namespace

Index list_picks_in_range(const PickTask& given, Index start, Index* list) {
  // A copy, which the stores cannot be taken to change.
  const PickTask task = given;
  const Index stop = std::min(start + listed_picks, task.count);
  Index found = 0;
  Index at = start;
#if HWY_TARGET == HWY_AVX3
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<std::uint64_t> tag;
  constexpr Index lanes = hn::MaxLanes(hn::ScalableTag<Index>());
  for (auto numbers = hn::Iota(tag, 0); task.index_stride == 1 && at + lanes <= stop; at += lanes) {
    const auto index = hn::LoadU(tag, reinterpret_cast<const std::uint64_t*>(task.indices + at));
    if (!hn::AllTrue(tag, hn::Lt(index, hn::Set(tag, task.size)))) return -1;
    const auto is_own = hn::Lt(hn::Sub(index, hn::Set(tag, task.first)), hn::Set(tag, task.end - task.first));
    const auto entries = hn::Or(hn::ShiftLeft<listed_pick_bits>(index), numbers);
    // In Highway's `Compress`, GCC copies a table of 2 KB for each vector.
    _mm512_storeu_si512(list + found, _mm512_mask_compress_epi64(entries.raw, is_own.raw, entries.raw));
    found += static_cast<Index>(hn::CountTrue(tag, is_own));
    numbers = hn::Add(numbers, hn::Set(tag, lanes));
  }
#endif
#pragma GCC unroll 4
  for (; at < stop; ++at) {
    const auto index = static_cast<std::uint64_t>(task.indices[at * task.index_stride]);
    if (index >= static_cast<std::uint64_t>(task.size)) return -1;
    list[found] = static_cast<Index>(index << listed_pick_bits) + (at - start);
    found += Index{index - task.first < static_cast<std::uint64_t>(task.end - task.first)};
  }
  return found;
}

ApplyLoop choose_integer_loop(Function function, DType type) {
  return with_element_type(type, [&]<class Element>(Element /*element*/) -> ApplyLoop {
    using T = Stored<Element>;
    if constexpr (std::is_integral_v<T>) {
#define WEFT_LOOP(name, arity) loop_over_integers<T, integer::name<T>>(std::make_index_sequence<arity>{}),
      return std::array{WEFT_ARITHMETIC_FUNCTIONS(WEFT_LOOP) WEFT_INTEGER_FUNCTIONS(WEFT_LOOP)}.at(
          static_cast<std::size_t>(function));
#undef WEFT_LOOP
    }
    return nullptr;
  });
}

ApplyLoop choose_cast_loop(DType from, DType to) {
  return with_element_type(from, [&]<class From>(From /*element*/) {
    return with_element_type(to, []<class To>(To /*element*/) -> ApplyLoop { return cast<Stored<From>, To>; });
  });
}

ZeroSearch choose_zero_search(DType type) {
  return with_element_type(type, []<class T>(T /*element*/) -> ZeroSearch { return has_zero<Stored<T>>; });
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(list_picks_in_range);
HWY_EXPORT(choose_integer_loop);
HWY_EXPORT(choose_cast_loop);
HWY_EXPORT(choose_zero_search);

Index list_in_range(const PickTask& task, Index start, Index* list) {
  return HWY_DYNAMIC_DISPATCH(list_picks_in_range)(task, start, list);
}

ApplyLoop integer_apply_loop(Function function, DType type) {
  return HWY_DYNAMIC_DISPATCH(choose_integer_loop)(function, type);
}

ApplyLoop cast_loop(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(choose_cast_loop)(from, to); }

ZeroSearch zero_search(DType type, const Simd& simd) {
  return type >= DType::float32 ? simd.of(type).any_zero : HWY_DYNAMIC_DISPATCH(choose_zero_search)(type);
}

}  // namespace weft::cpu
#endif
