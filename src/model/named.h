#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "core/fail.h"
#include "core/suggestion.h"

namespace weft {

/// The enumerator at `name`'s position among `names`. `kind` says what they name, for the error.
template <class Enumeration>
Enumeration enumerator_named(std::string_view kind, std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail("unknown {} \"{}\": choose from {}{}", kind, name, fmt::join(names, ", "), did_you_mean(name, names));
  }
  return static_cast<Enumeration>(found - names.begin());
}

}  // namespace weft
