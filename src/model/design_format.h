#pragma once

#include <string_view>

#include "weft/shape.h"

namespace weft {

constexpr std::string_view design_format = "weft-design";
constexpr Index design_version = 2;

}  // namespace weft
