#include "model/formula.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "core/fail.h"
#include "core/overloaded.h"
#include "core/suggestion.h"

namespace weft {
namespace {

using Numbers = std::vector<double>;

constexpr int most_nesting = 64;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Bytes past ASCII count, so that a name may be in any script.
bool is_letter(char letter) {
  const auto lower = static_cast<unsigned char>(letter) | 0x20;
  return (lower >= 'a' && lower <= 'z') || letter == '_' || lower >= 0x80;
}

class Parser {
 public:
  Parser(std::string_view text, const Attributes& variables) : text_(text), rest_(text), variables_(variables) {}

  Numbers whole() {
    Numbers numbers = list();
    if (peek() != '\0' || !rest_.empty()) refuse(fmt::format("\"{:.20}\" is unexpected", rest_));
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) refuse("it is not finite");
    return numbers;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const { fail("formula \"{:.100}\": {}", text_, cause); }

  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool take(char sign) {
    const bool found = peek() == sign;
    if (found) rest_.remove_prefix(1);
    return found;
  }

  double single(const Numbers& numbers) const {
    if (numbers.size() != 1) refuse("arithmetic takes numbers, not lists");
    return numbers.front();
  }

  Numbers list() {
    Numbers all;
    do {
      std::ranges::copy(sum(), std::back_inserter(all));
      if (all.size() > max_formula_numbers) refuse(fmt::format("it gives more than {} numbers", max_formula_numbers));
    } while (take(','));
    return all;
  }

  Numbers sum() {
    Numbers value = product();
    for (char sign = peek(); take('+') || take('-'); sign = peek()) {
      const double term = single(product());
      value = {sign == '+' ? single(value) + term : single(value) - term};
    }
    return value;
  }

  Numbers product() {
    Numbers value = factor();
    for (char sign = peek(); take('*') || take('/') || take('%'); sign = peek()) {
      const double left = single(value);
      const double right = single(factor());
      if (sign != '*' && right == 0) refuse("it divides by zero");
      value = {sign == '*' ? left * right : (sign == '/' ? left / right : std::fmod(left, right))};
    }
    return value;
  }

  Numbers factor() {
    if (++depth_ > most_nesting) refuse(fmt::format("it is more than {} levels deep", most_nesting));
    Numbers value;
    if (take('-')) {
      value = {0 - single(factor())};
    } else if (take('(')) {
      value = bracketed();
    } else {
      value = is_letter(peek()) ? named() : Numbers{number()};
    }
    --depth_;
    return value;
  }

  Numbers bracketed() {
    Numbers value = list();
    if (!take(')')) refuse("a closing bracket is missing");
    return value;
  }

  double number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) refuse(fmt::format("a number or a variable must come before \"{:.20}\"", rest_));
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  Numbers named() {
    const auto end = std::ranges::find_if(rest_, [](char letter) { return !is_letter(letter) && !is_digit(letter); });
    const std::string_view name(rest_.begin(), end);
    rest_.remove_prefix(name.size());
    if (take('(')) return {called(name, bracketed())};
    const auto found = variables_.find(name);
    if (found == variables_.end()) {
      // Every node may have this fault, so the search must be short.
      constexpr int most_compared = 32;
      const std::string hint = did_you_mean(name, std::views::keys(variables_) | std::views::take(most_compared));
      refuse(fmt::format("there is no variable \"{}\"{}", name, hint));
    }
    return std::visit(
        Overloaded{[&](const std::string&) -> Numbers { refuse(fmt::format("\"{}\" is text, not a number", name)); },
                   []<class Number>(const std::vector<Number>& list) { return Numbers(list.begin(), list.end()); },
                   [](auto value) { return Numbers{static_cast<double>(value)}; }},
        found->second);
  }

  double called(std::string_view name, const Numbers& arguments) const {
    if (name == "min" && !arguments.empty()) return std::ranges::min(arguments);
    if (name == "max" && !arguments.empty()) return std::ranges::max(arguments);
    if (name == "floor") return std::floor(single(arguments));
    if (name == "ceil") return std::ceil(single(arguments));
    if (name == "round") return std::round(single(arguments));
    if (name == "sin") return std::sin(single(arguments));
    if (name == "cos") return std::cos(single(arguments));
    if (name == "sqrt") return std::sqrt(single(arguments));
    refuse(fmt::format("there is no function \"{}\": there are min, max, floor, ceil, round, sin, cos and sqrt", name));
  }

  std::string_view text_;
  std::string_view rest_;
  const Attributes& variables_;
  int depth_ = 0;
};

}  // namespace

AttributeValue evaluate_formula(std::string_view formula, const Attributes& variables) {
  if (const auto alone = variables.find(formula); alone != variables.end()) return alone->second;
  const Numbers numbers = Parser(formula, variables).whole();
  const auto is_whole = [](double number) { return number == std::floor(number) && std::abs(number) <= 0x1p53; };
  if (!std::ranges::all_of(numbers, is_whole)) return numbers.size() == 1 ? AttributeValue(numbers.front()) : numbers;
  if (numbers.size() == 1) return static_cast<Index>(numbers.front());
  return std::vector<Index>(numbers.begin(), numbers.end());
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && is_letter(name.front()) &&
         std::ranges::all_of(name, [](char letter) { return is_letter(letter) || is_digit(letter); });
}

}  // namespace weft
