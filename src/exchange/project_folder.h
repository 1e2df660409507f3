#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/folder_lock.h"

namespace weft::project {

/// Gathers generated files, and then puts them all in a folder or none. It remembers there what it wrote, so that the
/// next export can tell its own files from the user's files and edits. Names have "/" between their steps.
class Folder {
 public:
  explicit Folder(const std::filesystem::path& path);
  /// Unless it was committed, the folder is as it was.
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  /// Where to write the file of this name meanwhile.
  std::filesystem::path stage(const std::string& name);
  void write(const std::string& name, std::string_view text);
  void copy(const std::string& name, const std::filesystem::path& original);

  /// Throws if a file of the user's is in the way. Gives the edited files that stay, since the export has nothing new
  /// for them.
  std::vector<std::string> commit();

 private:
  using Digests = std::map<std::string, std::string>;

  static Digests read_record(const std::filesystem::path& folder);
  void make_folders(const std::filesystem::path& path);
  /// An earlier file is set aside, for `undo`.
  void replace(const std::string& name, bool has_successor);
  void undo() noexcept;

  std::filesystem::path path_;
  std::filesystem::path stage_;
  /// Tells a stage that is in use from one that a killed export left.
  FolderLock stage_lock_;
  /// What a killed export was putting in place.
  Digests unfinished_;
  std::vector<std::string> names_;
  std::vector<std::filesystem::path> made_;
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> moves_;
};

}  // namespace weft::project
