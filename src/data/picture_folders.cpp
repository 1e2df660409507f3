#include "data/picture_folders.h"

#include <algorithm>

#include "core/fail.h"
#include "io/file_system.h"
#include "io/picture_files.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

void append(std::vector<fs::path>& list, const std::vector<fs::path>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

fs::path identity_of(const fs::path& folder) {
  std::error_code error;
  fs::path real = real_path(folder, error);
  if (error) fail("cannot read the folder {}: {}", folder.string(), error.message());
  return real;
}

/// `above` holds the real paths of the folders that led here, to which a link may lead back.
void collect(const fs::path& folder, std::vector<fs::path> above, ClassFolders& found) {
  const FolderEntries entries(folder);
  const fs::path real = identity_of(folder);
  if (std::ranges::count(above, real) > 0) return found.left_out.push_back(folder);
  above.push_back(real);
  append(found.left_out, entries.others);
  if (!found.are_volumes) {
    append(found.items, entries.pictures);
  } else if (!entries.pictures.empty()) {
    found.items.push_back(folder);
  }
  for (const fs::path& inner : entries.folders) collect(inner, above, found);
}

/// A set's parts, each with its class folders, look just like classes of volumes.
void refuse_parts(const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    const std::string name = folder.filename().string();
    const bool names_part = name == "train" || name == "Train" || name == "training" || name == "Training";
    if (!names_part || !FolderEntries(folder).pictures.empty()) continue;
    fail("{} seems to hold the parts of a data set, and not its classes: name one part, such as {}",
         folder.parent_path().string(), folder.string());
  }
}

}  // namespace

bool holds_pictures(const fs::path& source) {
  std::error_code absent;
  return source != "mnist" && source != "fashion-mnist" && (fs::is_directory(source, absent) || names_picture(source));
}

ClassFolders list_classes(const fs::path& folder, std::optional<bool> are_volumes) {
  const FolderEntries entries(folder);
  refuse_parts(entries.folders);
  const auto is_bare = [](const fs::path& inner) { return FolderEntries(inner).pictures.empty(); };
  ClassFolders found{.are_volumes = are_volumes ? *are_volumes : std::ranges::all_of(entries.folders, is_bare),
                     .left_out = entries.others};
  append(found.left_out, entries.pictures);
  for (const fs::path& inner : entries.folders) {
    collect(inner, {identity_of(folder)}, found);
    if (found.items.size() == found.labels.size()) {
      found.left_out.push_back(inner);
      continue;
    }
    found.labels.resize(found.items.size(), std::ssize(found.classes));
    found.classes.push_back(inner.filename().string());
  }
  return found;
}

ClassFolders list_unlabelled(const fs::path& source, std::optional<bool> are_volumes) {
  ClassFolders found{.are_volumes = are_volumes.value_or(false)};
  if (fs::is_directory(source)) {
    collect(source, {}, found);
  } else if (found.are_volumes) {
    fail("{} is one picture, but the network takes volumes: name a folder of frames", source.string());
  } else {
    found.items = {source};
  }
  return found;
}

}  // namespace weft
