#pragma once

#include <functional>

#include "io/folder_lock.h"
#include "studio/api.h"

// The studio's folder is the current one, and every path that a request or a design gives passes through here.
namespace weft::studio {

/// The same file's path from the folder, with no links. Throws if it lies outside, is hidden, or is neither a plain
/// file nor a folder. It need not exist.
fs::path confined(const fs::path& path);
/// The same, and if it is a folder, throws if any link in it leads outside.
fs::path confined_tree(const fs::path& path);
/// The file that a request's `path` names, to be written. One that exists takes the request's `overwrite`.
fs::path destination_of(const Fields& request);

/// A folder below .weft-studio, where only the server reaches. It need not exist.
fs::path private_folder(const fs::path& name);
void make_folder(const fs::path& path);

/// Throws if another server has the folder. Clears away the scratch folders that a killed one left.
FolderLock take_folder();

/// A new private folder that only this user can read, and that goes with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// When it was last changed, in milliseconds since 1970.
Index time_of(const fs::path& path);
/// Changes whenever the file does. Empty if there is no file.
std::string stamp_of(const fs::path& path);

/// Saves the pieces that `receive` hands to its argument, under a name like `name` that is not taken.
using TakePiece = std::function<void(std::string_view)>;
fs::path save_upload(const fs::path& folder, const fs::path& name,
                     const std::function<void(const TakePiece&)>& receive);

}  // namespace weft::studio
