#include "exchange/python_text.h"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/fail.h"
#include "core/overloaded.h"
#include "exchange/torch_helpers.h"

namespace weft::python {

std::string text(std::string_view characters) {
  // Each escape that this writes means the same in Python.
  return nlohmann::json(characters).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string number(double value) {
  if (std::isnan(value)) return "torch.nan";
  if (std::isinf(value)) return value > 0 ? "torch.inf" : "-torch.inf";
  // The shortest form of the largest float lies above it, which PyTorch refuses as an overflow.
  constexpr double largest = std::numeric_limits<float>::max();
  if (std::abs(value) > largest && std::abs(value) <= 3.4028235e38) value = std::copysign(largest, value);
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string list(const Shape& sizes) { return fmt::format("[{}]", fmt::join(sizes, ", ")); }

std::string literal(const AttributeValue& value) {
  return std::visit(
      Overloaded{[](bool flag) { return std::string(flag ? "True" : "False"); },
                 [](Index whole) { return std::to_string(whole); }, [](double real) { return number(real); },
                 [](const std::string& word) { return text(word); },
                 [](const std::vector<Index>& wholes) { return fmt::format("[{}]", fmt::join(wholes, ", ")); },
                 [](const std::vector<double>& reals) {
                   std::vector<std::string> entries;
                   for (const double real : reals) entries.push_back(number(real));
                   return fmt::format("[{}]", fmt::join(entries, ", "));
                 }},
      value);
}

std::string type(DType element_type) {
  return element_type == DType::boolean ? "torch.bool" : fmt::format("torch.{}", element_type);
}

std::string letters_of(std::string_view name) {
  std::string letters;
  for (const char letter : name) {
    if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9')) {
      letters += letter;
    } else if (!letters.empty() && !letters.ends_with('_')) {
      letters += '_';
    }
  }
  if (letters.ends_with('_')) letters.pop_back();
  return letters;
}

Variables::Variables() {
  std::istringstream words(
      "False None True and as assert async await break class continue def del elif else except finally for from global "
      "if import in is lambda nonlocal not or pass raise return try while with yield "
      "F device dict int itertools logits nn part range self torch zip");
  for (std::string word; words >> word;) taken_[word] = 1;
  for (const pytorch::Helper& helper : pytorch::helpers()) taken_[std::string(helper.name)] = 1;
}

std::string Variables::fresh(std::string_view wish) {
  std::string stem = letters_of(wish);
  if (stem.empty() || stem.front() <= '9') stem.insert(0, "x");
  std::string name = stem;
  while (!taken_.try_emplace(name, 1).second) name = fmt::format("{}_{}", stem, ++taken_[stem]);
  return name;
}

}  // namespace weft::python
