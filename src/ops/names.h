#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weft {

/// In lower case and without spaces or underscores: the form in which names are compared.
std::string folded_name(std::string_view name);

/// The candidate that `name` is most likely a misspelling of, or nothing if none is close.
std::string_view nearest_name(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace weft
