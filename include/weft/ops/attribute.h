#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "weft/shape.h"

namespace weft {

enum class AttributeType : std::uint8_t {
  flag,
  integer,
  number,
  integers,
  /// A list of numbers. One of whole numbers stays a list of `Index`, so that it is exact.
  numbers,
  /// One of the attribute's `words`.
  word,
  text,
  /// The name of a `DType`.
  element_type,
};

using AttributeValue = std::variant<bool, Index, double, std::vector<Index>, std::vector<double>, std::string>;
using Attributes = std::map<std::string, AttributeValue, std::less<>>;

/// One setting of an operator: enough to check a value, parse it from text and draw a form for it.
struct Attribute {
  std::string_view name;
  AttributeType type;
  std::string_view help;
  /// Absent if the attribute must be given, or is optional.
  std::optional<AttributeValue> default_value{};
  /// Whether it may be left out though it has no default. It is then absent from complete attributes too.
  bool optional = false;
  /// Whether infinities and NaN are refused.
  bool finite = true;
  /// Inclusive bounds on a number, or on each entry of a list.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  /// Whether `--layers` takes it without its name. Positional attributes are taken in their order.
  bool positional = false;
  /// The choices of a word. For another type, words that may stand in for a value, as "same" does for padding.
  std::vector<std::string_view> words{};
  std::vector<std::string_view> aliases{};
};

// These throw in the name of the operator `owner`.

/// The attribute with this name or alias, whatever its letter case and underscores.
const Attribute& attribute_named(std::string_view owner, const std::vector<Attribute>& known, std::string_view name);

/// Reads "true", "3", "0.5", "3,5" (or "3x5") or a word, as the attribute's type asks, and checks it.
AttributeValue parse_attribute(std::string_view owner, const Attribute& attribute, std::string_view text);

/// `given` under its proper names and types, with defaults for the rest. An integer serves as a number, 0 and 1 as
/// flags, and one value as a list of one or the reverse. Throws on an unknown, repeated or missing key, a wrong type
/// and a value out of range.
Attributes complete_attributes(std::string_view owner, const std::vector<Attribute>& known, const Attributes& given);

/// As `parse_attribute` reads it.
std::string to_string(const AttributeValue& value);

}  // namespace weft
