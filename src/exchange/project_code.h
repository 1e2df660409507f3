#pragma once

#include <string>
#include <string_view>

#include "weft/ops/attribute.h"

// Pieces of generated C++. A tab marks where a line may break, and no literal holds one.
namespace weft::project {

/// Converts to `std::string` and `std::string_view` with all of the text's bytes.
std::string text_code(std::string_view text);
/// These read back exactly.
std::string number_code(Index number);
std::string number_code(double number);

/// The entries' code between braces.
template <class Entries, class Write>
std::string list_code(const Entries& entries, const Write& write) {
  std::string code;
  for (const auto& entry : entries) code += (code.empty() ? "" : ",\t") + write(entry);
  return '{' + code + '}';
}

/// As a `Setting` takes it, where a list is bare braces.
std::string setting_code(const AttributeValue& value);
/// An `AttributeValue`.
std::string value_code(const AttributeValue& value);

/// One statement at this depth of nesting, in lines of 120 columns where it can be.
std::string statement(int depth, std::string_view code);

}  // namespace weft::project
