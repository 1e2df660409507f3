#include "exchange/project_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "data/column_names.h"

namespace weft::project {
namespace {

/// Any run of other bytes than lower-case letters, digits and `also` becomes an underscore, or nothing at either end.
std::string plain_name(std::string_view wish, std::string_view also) {
  std::string name;
  for (const char letter : folded(wish)) {
    if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || also.find(letter) != also.npos) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

/// Windows keeps these, with any extension.
bool names_device(std::string_view stem) {
  if (stem == "con" || stem == "prn" || stem == "aux" || stem == "nul") return true;
  return stem.size() == 4 && (stem.starts_with("com") || stem.starts_with("lpt")) && stem[3] <= '9';
}

/// Leaves room for the folders around it within Windows' 260 characters.
constexpr std::size_t longest_stem = 40;

}  // namespace

std::string program_name(const std::filesystem::path& folder) {
  constexpr std::string_view cmake_targets =
      " all bin clean depend edit_cache help install list_install_components package package_source preinstall"
      " rebuild_cache share test weft ";
  const std::filesystem::path whole = (std::filesystem::absolute(folder) / "").lexically_normal();
  const std::string name = plain_name(whole.parent_path().filename().string(), "").substr(0, longest_stem);
  if (name.empty()) return "design";
  return names_device(name) || cmake_targets.find(' ' + name + ' ') != cmake_targets.npos ? name + "_design" : name;
}

std::string with_name(std::string_view text, std::string_view name) {
  return with_replaced(std::string(text), "@NAME@", name);
}

std::string FileNames::take(std::string_view wish) {
  const std::size_t dot = std::min(wish.find('.'), wish.size());
  std::string stem = plain_name(wish.substr(0, dot), "-").substr(0, longest_stem);
  if (stem.empty() || stem.starts_with('-') || names_device(stem)) stem.insert(0, "file");
  std::string ending = plain_name(wish.substr(dot), ".-");
  if (ending.size() > longest_stem) ending.erase(0, ending.size() - longest_stem);
  while (ending.ends_with('.')) ending.pop_back();
  std::string name = stem + ending;
  for (int number = 2; !taken_.insert(name).second; ++number) name = fmt::format("{}_{}{}", stem, number, ending);
  return name;
}

}  // namespace weft::project
