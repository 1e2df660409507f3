#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

// Names that mean nothing special to a shell, CMake, MSBuild or any system's files.
namespace weft::project {

/// The program's, after its folder: lower-case letters, digits and underscores.
std::string program_name(const std::filesystem::path& folder);

/// `text` with the name in place of each @NAME@.
std::string with_name(std::string_view text, std::string_view name);

/// Gives out the names of one folder's files, which differ even where letter case does not count.
class FileNames {
 public:
  /// The extensions stay, since they tell the format.
  std::string take(std::string_view wish);

 private:
  std::set<std::string> taken_;
};

}  // namespace weft::project
