#pragma once

#include <array>
#include <string_view>

namespace weft {

/// Of the kinds of `Normalization` that take no numbers, in their order.
constexpr std::array<std::string_view, 3> normalization_names{"none", "data", "imagenet"};

}  // namespace weft
