#include "io/folder_lock.h"

#include "core/fail.h"
#include "core/hash.h"
#include "core/win32.h"
#include "io/file_system.h"

namespace weft {

FolderLock lock_folder(const std::filesystem::path& folder) {
  std::error_code unknown;
  Hash hash;
  hash.add(real_path(folder, unknown).string());
  // A named object exists for as long as a process has it open. Another user's cannot be opened.
  const std::string name = fmt::format(R"(Global\weft-folder-{:016x})", hash.value());
  HANDLE event = CreateEventA(nullptr, FALSE, FALSE, name.c_str());
  const DWORD problem = GetLastError();
  const auto held = std::make_shared<std::unique_ptr<void, decltype(&CloseHandle)>>(event, CloseHandle);
  return !unknown && (problem == ERROR_ALREADY_EXISTS || problem == ERROR_ACCESS_DENIED) ? nullptr : held;
}

}  // namespace weft
