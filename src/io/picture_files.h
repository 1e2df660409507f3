#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace weft {

/// Orders runs of digits by their values, so that "2" comes before "10".
bool naturally_before(std::string_view first, std::string_view second);

/// Whether the name ends in .png, .jpg or .jpeg, in any letter case.
bool names_picture(const std::filesystem::path& path);

/// What lies directly in a folder and is not hidden, in natural order.
struct FolderEntries {
  explicit FolderEntries(const std::filesystem::path& folder);

  std::vector<std::filesystem::path> pictures, folders, others;
};

}  // namespace weft
