#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// The candidate that `name` is most likely a misspelling of, or nothing if none is close.
std::string_view nearest_name(std::string_view name, std::span<const std::string_view> candidates);

/// The end of a message about an unknown name: `; did you mean "relu"?`, or nothing.
template <class Names = std::initializer_list<std::string_view>>
std::string did_you_mean(std::string_view name, const Names& candidates) {
  // A design may have a fault in each of its nodes, and each would be compared with all of them.
  constexpr std::size_t most_candidates = 1000;
  std::vector<std::string_view> names;
  for (const auto& candidate : candidates) {
    if (names.size() == most_candidates) return {};
    names.emplace_back(candidate);
  }
  const std::string_view nearest = nearest_name(name, names);
  return nearest.empty() ? "" : "; did you mean \"" + std::string(nearest) + "\"?";
}

}  // namespace weft
