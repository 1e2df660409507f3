#include "io/folder_lock.h"

#include <dirent.h>
#include <sys/file.h>

#include <cerrno>

namespace weft {

FolderLock lock_folder(const std::filesystem::path& folder) {
  const auto held = std::make_shared<std::unique_ptr<DIR, int (*)(DIR*)>>(opendir(folder.c_str()), closedir);
  const bool is_taken = *held && flock(dirfd(held->get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return is_taken ? nullptr : held;
}

}  // namespace weft
