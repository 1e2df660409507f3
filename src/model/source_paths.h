#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weft/model/design.h"

namespace weft {

/// The texts that name its sources' files: their own settings, or the variables that those read.
std::vector<std::string*> source_paths(DesignSet& set);

/// A source's path starts from the folder of the design's file, so it changes when the design goes to another file.
void move_sources(Design& design, const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace weft
