#pragma once

#include <filesystem>

#include "weft/model/design.h"

namespace weft {

/// A source's path starts from the folder of the design's file, so it changes when the design goes to another file.
void move_sources(Design& design, const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace weft
