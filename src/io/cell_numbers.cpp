#include "io/cell_numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "core/element.h"

namespace weft {
namespace {

bool take(std::string_view& text, std::string_view start) {
  const bool found = text.starts_with(start);
  if (found) text.remove_prefix(start.size());
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// "-" or nothing.
std::string_view take_sign(std::string_view& text) {
  if (take(text, "-") || take(text, "\u2212")) return "-";
  take(text, "+");
  return "";
}

std::optional<std::string_view> number_word(std::string_view text) {
  using Word = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Word, 5> words{
      {{"inf", "inf"}, {"infinity", "inf"}, {"nan", "nan"}, {"true", "1"}, {"false", "0"}}};
  for (const auto& [word, plain] : words) {
    if (std::ranges::equal(text, word, {}, [](char letter) { return letter | 0x20; })) return plain;
  }
  return std::nullopt;
}

/// Appends the groups of three digits that follow, all after the same mark. Gives false for a group of another length.
bool take_groups(std::string_view& text, char decimal_mark, std::string& digits) {
  const std::array<std::string_view, 6> marks{decimal_mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  const auto mark = std::ranges::find_if(marks, [&](std::string_view known) { return text.starts_with(known); });
  while (mark != marks.end() && take(text, *mark)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return false;
    digits += group;
  }
  return true;
}

/// The digits of a whole number, worked out as text so that "9007199254740993.0" stays exact.
std::optional<std::string> whole_digits(std::string_view plain) {
  // More than any integer type has.
  constexpr std::int64_t most_digits = 21;
  const std::string sign(take_sign(plain));
  std::string digits(take_digits(plain));
  const std::string_view fraction = take(plain, ".") ? take_digits(plain) : "";
  int exponent = 0;
  if (take(plain, "e") ? std::from_chars(plain.begin(), plain.end(), exponent).ec != std::errc{} : !plain.empty()) {
    return std::nullopt;
  }
  digits += fraction;
  const std::size_t last = digits.find_last_not_of('0');
  if (last == std::string::npos) return "0";
  const std::int64_t zeros = exponent - std::ssize(fraction) + std::ssize(digits) - static_cast<std::int64_t>(last + 1);
  if (zeros < 0 || zeros > most_digits) return std::nullopt;
  return sign + digits.substr(0, last + 1) + std::string(zeros, '0');
}

template <class T>
std::optional<T> parse_as(std::string_view plain) {
  if constexpr (std::is_integral_v<T>) {
    const std::optional<std::string> digits = whole_digits(plain);
    std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value{};
    if (!digits || std::from_chars(digits->data(), digits->data() + digits->size(), value).ec != std::errc{} ||
        value > std::numeric_limits<T>::max()) {
      return std::nullopt;
    }
    return static_cast<T>(value);
  } else {
    std::conditional_t<std::is_same_v<T, float>, float, double> value{};
    fast_float::from_chars(plain.data(), plain.data() + plain.size(), value);
    const T rounded = convert<T>(value);
    return std::isinf(convert<double>(rounded)) == plain.ends_with("inf") ? std::optional(rounded) : std::nullopt;
  }
}

}  // namespace

std::optional<std::string> plain_number(std::string_view cell, char decimal_mark) {
  std::string plain(take_sign(cell));
  const std::string_view lead = take_digits(cell);
  if (lead.empty()) {
    if (const std::optional<std::string_view> word = number_word(cell)) return plain.append(*word);
  }
  plain += lead;
  const bool may_group = !lead.empty() && lead.size() <= 3 && lead.front() != '0';
  if (may_group && !take_groups(cell, decimal_mark, plain)) return std::nullopt;
  const bool has_mark = take(cell, {&decimal_mark, 1});
  const std::string_view fraction = has_mark ? take_digits(cell) : "";
  // NumPy writes "3.", but "3," ends in a separator.
  if (fraction.empty() && (lead.empty() || (has_mark && decimal_mark == ','))) return std::nullopt;
  if (!fraction.empty()) plain.append(".").append(fraction);
  if (take(cell, "e") || take(cell, "E")) {
    plain.append("e").append(take_sign(cell));
    const std::string_view exponent = take_digits(cell);
    if (exponent.empty()) return std::nullopt;
    plain += exponent;
  }
  return cell.empty() ? std::optional(std::move(plain)) : std::nullopt;
}

bool store_number(std::string_view plain, DType type, std::byte* element) {
  return with_element_type(type, [&]<class T>(T) {
    const std::optional<T> value = parse_as<T>(plain);
    if (value) std::memcpy(element, &*value, sizeof(T));
    return value.has_value();
  });
}

}  // namespace weft
