#include "io/picture_files.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/fail.h"

namespace weft {
namespace {

/// Takes one letter, or a whole number, off the front. Without its leading zeros, a longer number is the larger.
std::pair<std::size_t, std::string_view> take_part(std::string_view& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string_view part = text.substr(0, std::max<std::size_t>(digits, 1));
  text.remove_prefix(part.size());
  if (digits == 0) return {std::string_view::npos, part};
  part.remove_prefix(std::min(part.find_first_not_of('0'), part.size()));
  return {part.size(), part};
}

/// Also what Windows and macOS hide by other means than a dot.
bool is_hidden(std::string_view name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "Thumbs.db" || name == "desktop.ini";
}

}  // namespace

bool naturally_before(std::string_view first, std::string_view second) {
  std::string_view left = first;
  std::string_view right = second;
  while (!left.empty() && !right.empty()) {
    if (const auto order = take_part(left) <=> take_part(right); std::is_neq(order)) return std::is_lt(order);
  }
  return left.empty() && right.empty() ? first < second : left.empty();
}

bool names_picture(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

FolderEntries::FolderEntries(const std::filesystem::path& folder) {
  std::vector<std::pair<std::string, bool>> found;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      std::error_code broken_link;
      std::string name = entry.path().filename().string();
      if (!is_hidden(name)) found.emplace_back(std::move(name), entry.is_directory(broken_link));
    }
  } catch (const std::filesystem::filesystem_error& error) {
    fail("cannot read the folder {}: {}", folder.string(), error.code().message());
  }
  std::ranges::sort(found, naturally_before, &std::pair<std::string, bool>::first);
  for (const auto& [name, is_folder] : found) {
    (is_folder ? folders : names_picture(name) ? pictures : others).push_back(folder / name);
  }
}

}  // namespace weft
