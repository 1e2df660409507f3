#include "weft/model/design.h"

#include <algorithm>
#include <ranges>

#include "core/overloaded.h"
#include "core/suggestion.h"
#include "model/context.h"
#include "model/formula.h"
#include "weft/model/check.h"

namespace weft {
namespace {

/// A description of the values that may take the place of `value`.
Attribute attribute_for(const Variable& variable, const AttributeValue& value) {
  using enum AttributeType;
  Attribute attribute{.name = "its value"};
  attribute.type = std::visit(
      Overloaded{[](bool) { return flag; }, [](const std::string&) { return text; },
                 []<class Number>(const std::vector<Number>&) { return numbers; }, [](auto) { return number; }},
      value);
  attribute.low = variable.low.value_or(attribute.low);
  attribute.high = variable.high.value_or(attribute.high);
  return attribute;
}

/// Each use of a variable copies it.
void require_short(std::string_view place, const AttributeValue& value) {
  const auto check = [&]<class List>(const List& list) {
    if constexpr (std::ranges::range<List>) {
      if (list.size() <= max_formula_numbers) return;
      fail("{}: its length of {} is past the limit of {}", place, list.size(), max_formula_numbers);
    }
  };
  std::visit(check, value);
}

}  // namespace

void add_variable(const Variable& variable, const TextMap& overrides, Attributes& all) {
  const std::string place = fmt::format("variable \"{}\"", variable.name);
  if (!is_variable_name(variable.name))
    fail("{}: a name has letters, digits and underscores, and no digit first", place);
  AttributeValue value = variable.value;
  if (!variable.formula.empty()) value = in_context(place, [&] { return evaluate_formula(variable.formula, all); });
  require_short(place, value);
  const auto given = overrides.find(variable.name);
  const std::string text = given != overrides.end() ? given->second : to_string(value);
  const Attribute attribute = attribute_for(variable, value);
  const AttributeValue parsed = parse_attribute(place, attribute, text);
  // Through the formula's reader, so that a whole number is an integer.
  if (given != overrides.end()) value = attribute.type == AttributeType::number ? evaluate_formula(text, {}) : parsed;
  if (!all.emplace(variable.name, value).second) fail("{} is declared twice", place);
}

Attributes DesignSet::values(const TextMap& overrides) const {
  Attributes all;
  for (const Variable& variable : variables) add_variable(variable, overrides, all);
  for (const auto& [unknown, value] : overrides) {
    if (all.contains(unknown)) continue;
    if (all.empty()) fail("there is no variable \"{}\": the design has none", unknown);
    fail("there is no variable \"{}\": there are {}{}", unknown, fmt::join(std::views::keys(all), ", "),
         did_you_mean(unknown, std::views::keys(all)));
  }
  return all;
}

const DesignSet& Design::set_named(std::string_view name) const {
  if (sets.empty()) fail("the design has no set");
  const auto found = name.empty() ? sets.begin() : std::ranges::find(sets, name, &DesignSet::name);
  if (found != sets.end()) return *found;
  const auto names = std::views::transform(sets, &DesignSet::name);
  fail("the design has no set \"{}\": it has \"{}\"{}", name, fmt::join(names, "\", \""), did_you_mean(name, names));
}

Design design_of(Graph graph) {
  Design design;
  design.sets.emplace_back().graphs.push_back(std::move(graph));
  return design;
}

Graph sole_graph(const DesignSet& set, const TextMap& overrides) {
  const auto count = std::ranges::count(set.graphs, true, &Graph::active);
  if (count != 1) fail("this needs a design with one active graph, but it has {}", count);
  return check_graph(*std::ranges::find(set.graphs, true, &Graph::active), {.variables = set.values(overrides)}).graph;
}

}  // namespace weft
