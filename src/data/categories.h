#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "weft/shape.h"

namespace weft {

/// Finds a category by its very name, or else by the only one with its loose spelling or its number.
class Categories {
 public:
  static constexpr double unknown = -1;

  explicit Categories(const std::vector<std::string>& names);

  /// Its position among the names, or `unknown`.
  double code_of(const std::string& text) const;

 private:
  std::unordered_map<std::string, double> exact_, loose_;
};

/// The number that a loose spelling stands for, if a double holds all its digits.
std::optional<double> number_of_category(const std::string& loose);

struct Tally {
  std::string name;
  Index count = 0;
  /// The rarer spellings that count as it.
  std::vector<std::string> retyped{};
};

/// Counts the texts of one loose spelling as their commonest. Numbers come first, by size, and then texts by their
/// bytes, so that the given order does not matter.
std::vector<Tally> merge_spellings(std::vector<Tally> spellings);
/// A sentence on the spellings that were merged, and one on those that stay apart, if there are any.
std::vector<std::string> describe_spellings(const std::vector<Tally>& merged, const std::string& place);

/// The name of a category that a number stands for.
std::string category_name(double number);

}  // namespace weft
