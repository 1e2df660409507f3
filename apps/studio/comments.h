#pragma once

#include <filesystem>
#include <string>

namespace weft::studio {

/// A design file's comments, each on lines of its own. Empty if there is no such file.
std::string comments_in(const std::filesystem::path& path);
void put_comments_first(const std::filesystem::path& path, const std::string& comments);

}  // namespace weft::studio
