#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

// What the standard library does only with pointers, or only in the program's locale.
namespace weft {

/// Nothing unless all of the text is a number that the type holds.
template <class Number>
std::optional<Number> number_from(std::string_view text) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

constexpr char ascii_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// With `replacement` for each `mark`.
inline std::string with_replaced(std::string text, std::string_view mark, std::string_view replacement) {
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += replacement.size()) {
    text.replace(at, mark.size(), replacement);
  }
  return text;
}

}  // namespace weft
