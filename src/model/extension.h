#pragma once

#include <algorithm>
#include <filesystem>
#include <string_view>
#include "core/text.h"

namespace weft {

/// Whether the name ends in this lower-case extension, such as ".npy", in either case.
inline bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return std::ranges::equal(path.extension().string(), extension, {}, ascii_lower);
}

}  // namespace weft
