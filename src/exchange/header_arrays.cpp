#include "exchange/header_arrays.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/element.h"
#include "io/base64.h"

namespace weft::header {
namespace {

// A compiler spends microseconds and a hundred bytes on each number in a list, and next to nothing on text.
constexpr std::size_t most_numbers = std::size_t{1} << 17;
// 16,000 letters. MSVC takes 16,380 in one literal.
constexpr std::size_t bytes_per_line = 12'000;

constexpr std::string_view decoder = R"(
// Elements from the base 64 of their bytes, lowest first. Compilers would take minutes over so many numbers.
template <class T, class Bits, std::size_t size>
struct Decoded {{
  alignas(64) T values[size];

  explicit Decoded(const char* const* lines) {{
    std::uint8_t worth[128] = {{}};
    for (std::uint8_t at = 0; at < 64; ++at) worth[static_cast<std::size_t>("{letters}"[at])] = at;
    const char* next = *lines;
    std::uint64_t held = 0;
    unsigned held_bits = 0;
    for (T& value : values) {{
      if (*next == '\0') next = *++lines;
      std::uint64_t bits = 0;
      for (std::size_t shift = 0; shift < 8 * sizeof(T); shift += 8) {{
        for (; held_bits < 8; held_bits += 6) held = held << 6 | worth[static_cast<std::size_t>(*next++)];
        held_bits -= 8;
        bits |= (held >> held_bits & 0xff) << shift;
      }}
      value = same_bits<T>(static_cast<Bits>(bits));
    }}
  }}
}};
)";

/// The shortest digits that read back exactly, whatever the locale.
template <class T>
std::string number_text(T value) {
  if constexpr (std::is_same_v<T, Half>) {
    return number_text(value.bits);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(value)) {
      return fmt::format("{}std::numeric_limits<{}>::{}()", std::signbit(value) ? "-" : "", cpp_type(dtype_of<T>()),
                         std::isnan(value) ? "quiet_NaN" : "infinity");
    }
    const std::string digits = fmt::format("{}", value);
    return digits + (digits.find_first_of(".e") == std::string::npos ? "." : "") + (sizeof(T) == 4 ? "f" : "");
  } else if constexpr (std::is_signed_v<T>) {
    // The lowest number has no positive twin to negate.
    return value == std::numeric_limits<T>::min() ? fmt::format("{} - 1", value + 1) : fmt::format("{}", +value);
  } else {
    return fmt::format("{}u", +value);
  }
}

}  // namespace

std::string_view cpp_type(DType type) {
  constexpr std::array names{"std::uint8_t", "std::uint8_t",  "std::int8_t",  "std::uint16_t",
                             "std::int16_t", "std::uint32_t", "std::int32_t", "std::uint64_t",
                             "std::int64_t", "std::uint16_t", "float",        "double"};
  return names.at(static_cast<std::size_t>(type));
}

void Arrays::add(std::string_view name, DType type, std::span<const std::byte> bytes) {
  if (bytes.size() / size_of(type) <= most_numbers) return add_numbers(name, type, bytes);
  add_encoded(name, type, bytes);
}

void Arrays::add_numbers(std::string_view name, DType type, std::span<const std::byte> bytes) {
  constexpr std::size_t per_line = 8;
  text_ += fmt::format("\ninline const {0}* {1}() {{\n  alignas(64) static constexpr {0} values[] = {{", cpp_type(type),
                       name);
  with_element_type(type, [&]<class T>(T element) {
    for (std::size_t at = 0; at < bytes.size() / sizeof(T); ++at) {
      std::memcpy(&element, &bytes[at * sizeof(T)], sizeof(T));
      text_.append(at % per_line == 0 ? "\n    " : " ").append(number_text(element)) += ',';
    }
  });
  // C++ has no empty array.
  text_ += bytes.empty() ? "0};\n  return values;\n}\n" : "\n  };\n  return values;\n}\n";
}

void Arrays::add_encoded(std::string_view name, DType type, std::span<const std::byte> bytes) {
  if (!std::exchange(has_decoder_, true)) text_ += fmt::format(decoder, fmt::arg("letters", base64_letters));
  const std::size_t size = size_of(type);
  text_.reserve(text_.size() + bytes.size() / 100 * 135);
  text_ += fmt::format("\ninline const {}* {}() {{\n  static const char* const lines[] = {{", cpp_type(type), name);
  for (std::size_t at = 0; at < bytes.size(); at += bytes_per_line) {
    text_ += at == 0 ? "\n\"" : "\",\n\"";
    text_ += base64_of(bytes.subspan(at, std::min(bytes_per_line, bytes.size() - at)));
  }
  text_ += fmt::format(
      "\"}};\n  static const Decoded<{}, std::uint{}_t, {}> decoded(lines);\n  return decoded.values;\n}}\n",
      cpp_type(type), 8 * size, bytes.size() / size);
}

}  // namespace weft::header
