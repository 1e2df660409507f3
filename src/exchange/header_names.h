#pragma once

#include <set>
#include <string>
#include <string_view>

// Users' text in generated C++.
namespace weft::header {

/// A string literal of printable ASCII that holds these bytes. It is safe after `//` too.
std::string literal_of(std::string_view text);

/// Gives out identifiers that differ from each other, from keywords and from the usual macros.
class Identifiers {
 public:
  explicit Identifiers(std::set<std::string> taken = {}) : taken_(std::move(taken)) {}

  /// Letters and digits stay, and any run of other bytes becomes an underscore. `kind` goes in front where that leaves
  /// nothing, or a digit first. Names that look like macros, such as EOF, go into lower case.
  std::string take(std::string_view wish, std::string_view kind);

 private:
  std::set<std::string> taken_;
};

}  // namespace weft::header
