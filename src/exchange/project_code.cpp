#include "exchange/project_code.h"

#include <fmt/format.h>

#include <cmath>

#include "core/overloaded.h"
#include "exchange/header_names.h"

namespace weft::project {

std::string text_code(std::string_view text) {
  const std::string literal = header::literal_of(text);
  return text.find('\0') == text.npos ? literal : fmt::format("std::string({}, {})", literal, text.size());
}

std::string number_code(Index number) {
  // Its digits alone would not fit.
  if (number == std::numeric_limits<Index>::min()) return "std::numeric_limits<weft::Index>::min()";
  return std::to_string(number);
}

std::string number_code(double number) {
  if (std::isnan(number)) return "std::numeric_limits<double>::quiet_NaN()";
  if (std::isinf(number)) return fmt::format("{}std::numeric_limits<double>::infinity()", number < 0 ? "-" : "");
  const std::string digits = fmt::format("{}", number);
  return digits.find_first_of(".e") == digits.npos ? digits + ".0" : digits;
}

std::string setting_code(const AttributeValue& value) {
  return std::visit(
      Overloaded{[](bool flag) { return fmt::format("{}", flag); },
                 [](const std::string& text) { return text_code(text.starts_with('=') ? '=' + text : text); },
                 []<class Number>(const std::vector<Number>& list) {
                   return list_code(list, [](Number number) { return number_code(number); });
                 },
                 [](auto number) { return number_code(number); }},
      value);
}

std::string value_code(const AttributeValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return text_code(*text);
  if (std::holds_alternative<std::vector<Index>>(value)) return "std::vector<weft::Index>" + setting_code(value);
  if (std::holds_alternative<std::vector<double>>(value)) return "std::vector<double>" + setting_code(value);
  return setting_code(value);
}

std::string statement(int depth, std::string_view code) {
  constexpr std::size_t width = 120;
  const auto indent = static_cast<std::size_t>(2 * depth);
  std::string lines(indent, ' ');
  std::size_t line_start = 0;
  for (std::size_t at = 0; at < code.size();) {
    const std::string_view piece = code.substr(at, code.find('\t', at) - at);
    if (at > 0 && lines.size() - line_start + 1 + piece.size() > width) {
      line_start = lines.size() + 1;
      lines += '\n' + std::string(indent + 4, ' ');
    } else if (at > 0) {
      lines += ' ';
    }
    lines += piece;
    at += piece.size() + 1;
  }
  return lines + '\n';
}

}  // namespace weft::project
