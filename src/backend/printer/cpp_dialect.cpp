#include "backend/printer/cpp_dialect.h"

#include <algorithm>
#include <span>

#include "core/text.h"
#include "ir/approximations.h"

namespace weft::printer {
namespace {

constexpr std::string_view quiet_warnings = R"(#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wdouble-promotion"
#pragma GCC diagnostic ignored "-Wfloat-equal"
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuseless-cast"
#endif
#elif defined(_MSC_VER)
#pragma warning(push)
#pragma warning(disable : 4018 4068 4100 4127 4146 4189 4244 4267 4293 4309 4310 4324 4723 4724 5030)
#endif
)";

constexpr std::string_view restore_warnings = R"(
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic pop
#elif defined(_MSC_VER)
#pragma warning(pop)
#endif
)";

constexpr std::string_view cpp_words = R"(
using i8 = std::int8_t; using i16 = std::int16_t; using i32 = std::int32_t; using i64 = std::int64_t;
using u8 = std::uint8_t; using u16 = std::uint16_t; using u32 = std::uint32_t; using u64 = std::uint64_t;
using f32 = float; using f64 = double; using count = std::ptrdiff_t;
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::ceil, std::cos, std::cosh;
using std::expm1, std::fabs, std::floor, std::fmod, std::log, std::log1p, std::pow, std::rint, std::sin, std::sinh;
using std::sqrt, std::tan;

template <class To, class From>
inline To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}
inline f32 F32_OF_BITS(u32 bits) { return same_bits<f32>(bits); }
inline f64 F64_OF_BITS(u64 bits) { return same_bits<f64>(bits); }
inline u32 BITS_OF_F32(f32 value) { return same_bits<u32>(value); }
inline u64 BITS_OF_F64(f64 value) { return same_bits<u64>(value); }
inline u32 HIGH_PRODUCT(u32 a, u32 b) { return (u32)((u64)a * b >> 32); }
inline u32 BIT_COUNT(u64 bits) {
  u32 ones = 0;
  for (; bits != 0; bits &= bits - 1) ++ones;
  return ones;
}

// Fused where the processor can. The library's is a slow call where it cannot.
inline f32 fma(f32 a, f32 b, f32 c) { return a * b + c; }
inline f64 fma(f64 a, f64 b, f64 c) { return a * b + c; }
)";

// A call to libm keeps a loop from using vectors, and so may a branch.
constexpr std::string_view activation_pattern = R"(
inline f32 either(bool first, f32 a, f32 b) {{
  const u32 mask = 0u - (u32)first;
  return F32_OF_BITS((BITS_OF_F32(a) & mask) | (BITS_OF_F32(b) & ~mask));
}}
inline f32 with_sign_of(f32 size, f32 x) {{
  return F32_OF_BITS((BITS_OF_F32(size) & 0x7fffffffu) | (BITS_OF_F32(x) & 0x80000000u));
}}
inline f32 two_to(i32 power) {{ return F32_OF_BITS((u32)(power + 127) << 23); }}

// exp(x) is 2^power * (1 + excess), for x from {lowest} to {highest}.
inline f32 excess_of(f32 x, i32& power) {{
  power = (i32)(either(x == x, x, 0) * 1.44269504f + 256.5f) - 256;
  const f32 r = (x - (f32)power * {short_ln2:.9}f) + (f32)power * {excess:.8e}f;
  const f32 high = 1.f / 120 + r * (1.f / 720 + r * (1.f / 5040));
  return r + r * r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * high)));
}}
inline f32 small_expm1(f32 x) {{
  i32 power;
  const f32 excess = excess_of(x, power);
  return two_to(power) * excess + (two_to(power) - 1);
}}
inline f32 exp(f32 x) {{
  i32 power;
  const f32 excess = excess_of(either(x > {highest}, {highest}, either(x < {lowest}, {lowest}, x)), power);
  const f32 half = two_to(power >> 1);
  return (half * excess + half) * two_to(power - (power >> 1));
}}
inline f32 tanh(f32 x) {{
  const f32 grown = small_expm1(either(fabs(x) > {tanh_limit}, 2 * {tanh_limit}, 2 * fabs(x)));
  return with_sign_of(grown / (grown + 2), x);
}}
inline f32 erf(f32 x) {{
  const f32 s = either(fabs(x) > {erf_limit}, {erf_limit}, fabs(x));
  const f32 rate = {erf_rate};
  return with_sign_of(small_expm1(s * rate), x);
}}
inline f64 exp(f64 x) {{ return std::exp(x); }}
inline f64 tanh(f64 x) {{ return std::tanh(x); }}
inline f64 erf(f64 x) {{ return std::erf(x); }}
)";

/// In `s`, by Horner's rule.
std::string polynomial_text(std::span<const double> coefficients) {
  std::string text = fmt::format("{}f", coefficients.front());
  for (const double coefficient : coefficients.subspan(1)) text = fmt::format("{}f + s * ({})", coefficient, text);
  return text;
}

std::string activation_functions() {
  using namespace approximation;
  return fmt::format(activation_pattern, fmt::arg("lowest", lowest_exponent), fmt::arg("highest", highest_exponent),
                     fmt::arg("short_ln2", short_ln2), fmt::arg("excess", excess_of_short_ln2),
                     fmt::arg("tanh_limit", tanh_limit), fmt::arg("erf_limit", erf_limit),
                     fmt::arg("erf_rate", polynomial_text(erf_rate)));
}

// MinGW's GCC does not align the stack for wider vectors.
constexpr std::string_view product_functions = R"(
#if defined(__MINGW32__) && !defined(__clang__)
inline constexpr count register_bytes = 16, spare_registers = 12;
#elif defined(__AVX512F__)
inline constexpr count register_bytes = 64, spare_registers = 24;
#elif defined(__AVX__)
inline constexpr count register_bytes = 32, spare_registers = 12;
#elif defined(__aarch64__)
inline constexpr count register_bytes = 16, spare_registers = 24;
#else
inline constexpr count register_bytes = 16, spare_registers = 12;
#endif

// Running sums, side by side in vector registers.
template <class T, count width>
struct Sums {
#if defined(__GNUC__) || defined(__clang__)
  static constexpr count bytes = width * sizeof(T) < register_bytes ? width * sizeof(T) : register_bytes;
  static constexpr count lanes = bytes / sizeof(T);
  typedef T Part __attribute__((vector_size(bytes)));
  static void load(Part& part, const T* from) { std::memcpy(&part, from, sizeof part); }
#else
  static constexpr count lanes = 1;
  using Part = T;
  static void load(Part& part, const T* from) { part = *from; }
#endif
  Part parts[width / lanes];

  void add(T factor, const T* line) {
#pragma GCC unroll 32
    for (count at = 0; at < width / lanes; ++at) {
      Part values;
      load(values, line + at * lanes);
      parts[at] += factor * values;
    }
  }
  void add_products(const T* a, const T* b) {
#pragma GCC unroll 32
    for (count at = 0; at < width / lanes; ++at) {
      Part first, second;
      load(first, a + at * lanes);
      load(second, b + at * lanes);
      parts[at] += first * second;
    }
  }
  void store(T* totals) const {
#pragma GCC unroll 32
    for (count at = 0; at < width / lanes; ++at) {
      const Part part = parts[at];
      std::memcpy(totals + at * lanes, &part, sizeof part);
    }
  }
};

// How many rows to take at once, so that their sums fit the registers and the blocks come out even.
constexpr count block_rows(count rows, count row_bytes) {
  const count fitting = spare_registers / ((row_bytes + register_bytes - 1) / register_bytes);
  const count most = fitting < 1 ? 1 : fitting > 12 ? 12 : fitting;
  const count blocks = (rows + most - 1) / most;
  return (rows + blocks - 1) / blocks;
}

template <count terms, class T>
inline T dot(const T* a, const T* b) {
  constexpr count width = terms >= 256 ? 32 : 8, whole = terms / width * width;
  Sums<T, width> sums{};
  for (count at = 0; at < whole; at += width) sums.add_products(a + at, b + at);
  T totals[width];
  sums.store(totals);
  for (count at = whole; at < terms; ++at) totals[at - whole] += a[at] * b[at];
#pragma GCC unroll 8
  for (count half = width / 2; half > 0; half /= 2) {
    for (count at = 0; at < half; ++at) totals[at] += totals[at + half];
  }
  return totals[0];
}
)";

}  // namespace

std::string_view cpp_includes() {
  return "#include <cmath>\n#include <cstddef>\n#include <cstdint>\n#include <cstring>\n";
}

std::string with_cpp_prelude(std::string_view kernels) {
  return fmt::format("{}{}{}{}{}{}", quiet_warnings, cpp_words, activation_functions(), product_functions, kernels,
                     restore_warnings);
}

std::string cpp_function(std::string_view function) {
  return with_replaced(std::string(function), "FUNCTION", "inline");
}

void declare_run_length(Source& source, std::string_view name, Index turns, Index width) {
  if (turns % width == 0 || turns < width) return source.line("constexpr count {} = {};", name, std::min(turns, width));
  source.line("const count {0} = {1} - left < {2} ? {1} - left : {2};", name, turns, width);
}

void unroll(Source& source) { source.line("#pragma GCC unroll 12"); }

void keep_rolled(Source& source, Index turns) {
  constexpr Index smallest_vector = 4;
  constexpr Index most_unrolled = 16;
  if (turns >= smallest_vector && turns <= most_unrolled) source.line("#pragma GCC unroll 1");
}

}  // namespace weft::printer
