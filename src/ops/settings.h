#pragma once

#include <optional>
#include <string_view>

#include "ops/entry.h"

// Attributes that the families which make and move elements share.
namespace weft {

/// A positional list with no default.
Attribute list_attribute(std::string_view name, std::string_view help,
                         double low = -std::numeric_limits<double>::infinity());
/// The sizes of a result: positional, and with no default.
Attribute shape_attribute(std::string_view help = "The result's sizes");
/// Positional numbers that become elements, so they may be infinite and are exact if whole.
Attribute elements_attribute(std::string_view name, std::string_view help, Index default_value);
Attribute with_aliases(Attribute attribute, std::vector<std::string_view> aliases);

/// An optional list, which is empty if it was left out.
Shape list_or_empty(const Call& call, std::string_view name);
DType type_or(const Call& call, std::string_view name, DType fallback);

/// The elements of an `elements_attribute`, converted as a cast would. One number fills the shape.
Tensor tensor_of(std::string_view caller, const AttributeValue& numbers, const Shape& shape, DType type);
/// How many it holds.
Index count_of_numbers(const AttributeValue& numbers);

/// The axes that `count` settings refer to: those named, counted from the first, or else the first `count`.
Shape axes_for_settings(std::string_view caller, const Shape& named, int count, const Shape& shape);

}  // namespace weft
