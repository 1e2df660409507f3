#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weft/model/graph.h"

namespace weft {

/// One size, at each of several tries.
using Sizes = std::vector<Index>;

inline bool is_steady(const Sizes& sizes) { return std::ranges::count(sizes, sizes.front()) == std::ssize(sizes); }

/// Finds how sizes follow from the shapes of a graph's values, and adds the nodes that compute them.
class SizeFormulas {
 public:
  /// Gives the node an id, and returns that.
  using AddNode = std::function<std::string(Graph::Node)>;

  explicit SizeFormulas(AddNode add) : add_(std::move(add)) {}

  /// Offers the axes of a value, whose shape at each try is given.
  void learn(const std::string& value, const std::vector<Shape>& shapes);
  /// An int64 vector of these entries. Throws unless each is a product or sum of a few known sizes and numbers.
  std::string vector_of(const std::vector<Sizes>& entries);

 private:
  struct Axis {
    Sizes sizes;
    std::string value;
    Index number;
  };

  std::string constant(const std::vector<Index>& entries);
  std::string entry(const Sizes& sizes);
  std::optional<std::string> derive(const Sizes& sizes);
  /// `sizes` as a multiple of `base` plus a number, or as a whole part of it. `make` is called only if they are.
  std::optional<std::string> scaled(const Sizes& sizes, const Sizes& base, const std::function<std::string()>& make);

  AddNode add_;
  std::vector<Axis> axes_;
  std::map<Sizes, std::string> made_;
};

}  // namespace weft
