#pragma once

#include <span>
#include <string>

#include "core/fail.h"

namespace weft {

/// Names in quotes for a message, and only the first of very many.
inline std::string listing(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  if (names.empty()) return "none";
  const std::string shown = fmt::format("\"{}\"", fmt::join(names.first(std::min(names.size(), most)), "\", \""));
  return names.size() <= most ? shown : fmt::format("{} and {} more", shown, names.size() - most);
}

/// "1 row" or "2 rows".
inline std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace weft
