#pragma once

#include <string>
#include <unordered_map>
#include <vector>

namespace weft {

/// Finds a category by its very name, or else by one that differs in letter case or in how a number is written.
class Categories {
 public:
  static constexpr double unknown = -1;

  explicit Categories(const std::vector<std::string>& names);

  /// Its position among the names, or `unknown`.
  double code_of(const std::string& text) const;

 private:
  std::unordered_map<std::string, double> exact_, loose_;
};

/// The name of a category that a number stands for.
std::string category_name(double number);

}  // namespace weft
