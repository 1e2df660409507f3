#pragma once

#include <filesystem>
#include <string_view>

namespace weft {

/// "csv", "raw", "npy", "npz" or "image", by the name's extension. Empty for any other.
std::string_view format_of(const std::filesystem::path& path);

}  // namespace weft
