#pragma once

#include <string_view>

#include "weft/model/design.h"
#include "weft/ops/attribute.h"

namespace weft {

/// In a formula's list. A variable has as many numbers or bytes at most.
constexpr std::size_t max_formula_numbers = 4096;

/// The value of a formula such as "2*width + 1", or of several with commas between, which give a list.
/// It has + - * / % and brackets, and min, max, floor, ceil, round, sin, cos and sqrt. A whole result is an integer.
/// A variable that is a list is spread into the list, and one that is text or a flag may stand alone.
AttributeValue evaluate_formula(std::string_view formula, const Attributes& variables);

/// Letters, digits and underscores, and not a digit first.
bool is_variable_name(std::string_view name);

/// Works out a variable from those in `all`, and adds it to them. Throws if it has a fault.
void add_variable(const Variable& variable, const TextMap& overrides, Attributes& all);

}  // namespace weft
