#include "weft/ops/attribute.h"

#include <cmath>

#include "core/fail.h"
#include "core/overloaded.h"
#include "core/suggestion.h"
#include "core/text.h"
#include "ops/names.h"

namespace weft {
namespace {

std::string_view type_in_words(const Attribute& attribute) {
  switch (attribute.type) {
    case AttributeType::flag: return "true or false";
    case AttributeType::integer: return "an integer";
    case AttributeType::number: return attribute.finite ? "a finite number" : "a number";
    case AttributeType::integers: return "a list of integers";
    case AttributeType::numbers: return attribute.finite ? "a list of finite numbers" : "a list of numbers";
    case AttributeType::text: return "text";
    case AttributeType::element_type: return "an element type such as float32";
    case AttributeType::word: break;
  }
  return "one of";
}

std::string expectation(const Attribute& attribute) {
  std::string text(type_in_words(attribute));
  if (std::isfinite(attribute.high)) {
    text += fmt::format(" from {} to {}", attribute.low, attribute.high);
  } else if (std::isfinite(attribute.low)) {
    text += fmt::format(" of at least {}", attribute.low);
  }
  if (attribute.words.empty()) return text;
  return fmt::format("{}{} {}", text, attribute.type == AttributeType::word ? "" : ", or",
                     fmt::join(attribute.words, ", "));
}

[[noreturn]] void refuse(std::string_view owner, const Attribute& attribute, std::string_view given) {
  fail("{}: {} must be {}, not \"{:.100}\"{}", owner, attribute.name, expectation(attribute), given,
       did_you_mean(given, attribute.words));
}

bool suits(const Attribute& attribute, const AttributeValue& value) {
  using enum AttributeType;
  const AttributeType type = attribute.type;
  const auto in_range = [&](auto entry) {
    const auto wide = static_cast<double>(entry);
    return (std::isfinite(wide) || !attribute.finite) && !(wide < attribute.low) && !(wide > attribute.high);
  };
  return std::visit(
      Overloaded{
          [&](bool) { return type == flag; }, [&](Index held) { return type == integer && in_range(held); },
          [&](double held) { return type == number && in_range(held); },
          [&](const std::vector<Index>& held) {
            return (type == integers || type == numbers) && std::ranges::all_of(held, in_range);
          },
          [&](const std::vector<double>& held) { return type == numbers && std::ranges::all_of(held, in_range); },
          [&](const std::string& held) {
            return type == text || (type == element_type && dtype_named(held)) ||
                   std::ranges::count(attribute.words, held) > 0;
          }},
      value);
}

bool is_exact_integer(double number) { return number == std::floor(number) && std::abs(number) <= 0x1p53; }

/// `value` in the form that `type` asks for, if nothing is lost on the way.
AttributeValue converted(AttributeType type, AttributeValue value) {
  using enum AttributeType;
  const bool is_list = type == integers || type == numbers;
  if (const auto* list = std::get_if<std::vector<Index>>(&value); list != nullptr && list->size() == 1 && !is_list) {
    value = Index{list->front()};
  }
  if (const auto* list = std::get_if<std::vector<double>>(&value)) {
    if (list->size() == 1 && !is_list) {
      value = double{list->front()};
    } else if (type == integers && std::ranges::all_of(*list, is_exact_integer)) {
      return std::vector<Index>(list->begin(), list->end());
    }
  }
  if (const auto* held = std::get_if<bool>(&value); held != nullptr && type == numbers) value = Index{*held};
  if (const auto* held = std::get_if<double>(&value)) {
    if (type == numbers) return std::vector{*held};
    if (type != number && is_exact_integer(*held)) value = static_cast<Index>(*held);
  }
  if (const auto* held = std::get_if<Index>(&value)) {
    if (type == number) return static_cast<double>(*held);
    if (is_list) return std::vector{*held};
    if (type == flag && (*held == 0 || *held == 1)) return *held == 1;
  }
  return value;
}

AttributeValue checked(std::string_view owner, const Attribute& attribute, const AttributeValue& given) {
  AttributeValue value = converted(attribute.type, given);
  if (!suits(attribute, value)) refuse(owner, attribute, to_string(given));
  return value;
}

template <class Number>
std::optional<std::vector<Number>> read_list(std::string_view text) {
  std::vector<Number> list;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(",x", start), text.size());
    const std::optional<Number> entry = number_from<Number>(text.substr(start, end - start));
    if (!entry) return std::nullopt;
    list.push_back(*entry);
    start = end + 1;
  }
  return list;
}

std::optional<bool> read_flag(std::string_view text) {
  const std::string word = folded_name(text);
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  return std::nullopt;
}

AttributeValue read_value(AttributeType type, std::string_view text) {
  const auto or_word = [&](const auto& value) { return value ? AttributeValue(*value) : std::string(text); };
  switch (type) {
    case AttributeType::flag: return or_word(read_flag(text));
    case AttributeType::integer: return or_word(number_from<Index>(text));
    case AttributeType::number: return or_word(number_from<double>(text));
    case AttributeType::integers: return or_word(read_list<Index>(text));
    case AttributeType::numbers:
      return read_list<Index>(text) ? or_word(read_list<Index>(text)) : or_word(read_list<double>(text));
    case AttributeType::word:
    case AttributeType::text:
    case AttributeType::element_type: break;
  }
  return std::string(text);
}

}  // namespace

const Attribute& attribute_named(std::string_view owner, const std::vector<Attribute>& known, std::string_view name) {
  const auto matches = [wanted = folded_name(name)](std::string_view other) { return folded_name(other) == wanted; };
  std::vector<std::string_view> names;
  for (const Attribute& attribute : known) {
    if (matches(attribute.name) || std::ranges::any_of(attribute.aliases, matches)) return attribute;
    names.push_back(attribute.name);
  }
  if (names.empty()) fail("{}: unknown attribute \"{}\": it has none", owner, name);
  std::vector<std::string_view> spellings = names;
  for (const Attribute& attribute : known)
    spellings.insert(spellings.end(), attribute.aliases.begin(), attribute.aliases.end());
  fail("{}: unknown attribute \"{}\": it has {}{}", owner, name, fmt::join(names, ", "), did_you_mean(name, spellings));
}

AttributeValue parse_attribute(std::string_view owner, const Attribute& attribute, std::string_view text) {
  return checked(owner, attribute, read_value(attribute.type, text));
}

Attributes complete_attributes(std::string_view owner, const std::vector<Attribute>& known, const Attributes& given) {
  Attributes complete;
  for (const auto& [name, value] : given) {
    const Attribute& attribute = attribute_named(owner, known, name);
    if (!complete.emplace(attribute.name, checked(owner, attribute, value)).second) {
      fail("{}: {} is given twice", owner, attribute.name);
    }
  }
  for (const Attribute& attribute : known) {
    if (complete.contains(attribute.name) || attribute.optional) continue;
    if (!attribute.default_value)
      fail("{}: {} is missing: it must be {}", owner, attribute.name, expectation(attribute));
    complete.emplace(attribute.name, *attribute.default_value);
  }
  return complete;
}

std::string to_string(const AttributeValue& value) {
  return std::visit(
      Overloaded{[]<class Number>(const std::vector<Number>& list) { return fmt::format("{}", fmt::join(list, ",")); },
                 [](const auto& single) { return fmt::format("{}", single); }},
      value);
}

}  // namespace weft
