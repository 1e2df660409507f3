#pragma once

#include <filesystem>
#include <memory>

namespace weft {

/// Lasts until its last copy goes or the process ends, however that happens. It writes no file.
using FolderLock = std::shared_ptr<void>;

/// Null if another holds the folder's lock. Where the system cannot lock it, all callers succeed.
FolderLock lock_folder(const std::filesystem::path& folder);

}  // namespace weft
