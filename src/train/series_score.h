#pragma once

#include <span>

#include "weft/data/series.h"
#include "weft/train/score.h"

namespace weft {

/// Makes repeating the last value the baseline of a score of these windows.
void compare_with_last_value(Score& score, const Series& series, std::span<const std::uint32_t> windows);

}  // namespace weft
