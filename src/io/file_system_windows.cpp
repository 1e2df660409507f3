#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "core/fail.h"
#include "core/win32.h"
#include "io/file_system.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

std::error_code last_windows_error() { return {static_cast<int>(GetLastError()), std::system_category()}; }

/// For asking about a file or folder, with its links followed. Null on failure.
Handle open_to_ask(const fs::path& path) {
  HANDLE handle = CreateFileW(path.c_str(), 0, share_all, nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  return {handle == INVALID_HANDLE_VALUE ? nullptr : handle, CloseHandle};
}

HANDLE handle_of(std::FILE* stream) { return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))); }

/// Absolute, with "." and ".." worked out as Windows does it: by the text alone.
fs::path full_path(const fs::path& path) {
  return filled_text([&](wchar_t* text, DWORD size) { return GetFullPathNameW(path.c_str(), size, text, nullptr); });
}

fs::path final_path(HANDLE handle) {
  const std::wstring path =
      filled_text([&](wchar_t* text, DWORD size) { return GetFinalPathNameByHandleW(handle, text, size, 0); });
  if (path.starts_with(LR"(\\?\UNC\)")) return L"\\" + path.substr(7);
  return path.starts_with(LR"(\\?\)") ? path.substr(4) : path;
}

/// These stand for devices in every folder, in any letter case and with any extension.
bool is_device_name(std::wstring name) {
  name = name.substr(0, name.find(L'.'));
  name.erase(name.find_last_not_of(L' ') + 1);
  for (wchar_t& letter : name) {
    if (letter >= L'a' && letter <= L'z') letter -= L'a' - L'A';
  }
  constexpr std::array<std::wstring_view, 6> devices{L"CON", L"PRN", L"AUX", L"NUL", L"CONIN$", L"CONOUT$"};
  const bool is_port = name.size() == 4 && (name.starts_with(L"COM") || name.starts_with(L"LPT")) &&
                       name.find_first_of(L"123456789\u00b9\u00b2\u00b3") == 3;
  return is_port || std::ranges::count(devices, name) > 0;
}

}  // namespace

fs::path program_path() {
  std::error_code error;
  fs::path path = real_path(file_of_module(nullptr), error);
  if (error) fail("cannot find the running program's file: {}", error.message());
  return path;
}

fs::path shipped_folder() { return program_path().parent_path() / "share" / "weft"; }

std::FILE* open_stream(const fs::path& path, const char* mode) {
  // The C library that every Windows has does not know the mode "x".
  if (std::strcmp(mode, "wbx") != 0) return _wfopen(path.c_str(), fs::path(mode).c_str());
  const int descriptor =
      _wopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
  return descriptor < 0 ? nullptr : _fdopen(descriptor, "wb");
}

std::FILE* open_draft(const fs::path& path, fs::perms permissions) {
  std::FILE* stream = open_stream(path, "wbx");
  std::error_code unsupported;
  if (stream != nullptr && permissions != fs::perms::unknown) fs::permissions(path, permissions, unsupported);
  return stream;
}

bool reveal_draft(std::FILE* /*stream*/, const fs::path& /*path*/) { return true; }

bool may_replace(const fs::path& file) {
  const DWORD attributes = GetFileAttributesW(file.c_str());
  return attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_READONLY) == 0;
}

gzFile_s* open_gzip(const fs::path& path) { return gzopen_w(path.c_str(), "rb"); }

std::shared_ptr<std::byte> map_stream(std::FILE* stream, std::size_t bytes) {
  const Handle mapping(CreateFileMappingW(handle_of(stream), nullptr, PAGE_WRITECOPY, 0, 0, nullptr), CloseHandle);
  void* start = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_COPY, 0, 0, bytes) : nullptr;
  if (start != nullptr) return {static_cast<std::byte*>(start), UnmapViewOfFile};
  errno = ENOMEM;
  return nullptr;
}

bool flush_to_disk(std::FILE* stream) {
  return std::fflush(stream) == 0 &&
         (GetFileType(handle_of(stream)) != FILE_TYPE_DISK || _commit(_fileno(stream)) == 0);
}

void rename_over(const fs::path& from, const fs::path& to, std::error_code& error) {
  // A file that is open cannot be moved or replaced, and virus scanners open each new one for a moment.
  for (std::chrono::milliseconds pause(1); pause < std::chrono::seconds(2); pause *= 2) {
    error.clear();
    if (MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) return;
    error = last_windows_error();
    if (error.value() != ERROR_ACCESS_DENIED && error.value() != ERROR_SHARING_VIOLATION) return;
    std::this_thread::sleep_for(pause);
  }
}

// The rename itself has waited.
void flush_folder(const fs::path& /*folder*/) {}

fs::path real_path(const fs::path& path, std::error_code& error) {
  fs::path missing;
  for (fs::path known = full_path(path);; known = known.parent_path()) {
    if (const Handle handle = open_to_ask(known)) {
      error.clear();
      // Some virtual drives cannot tell a file's final name.
      fs::path real = final_path(handle.get());
      if (real.empty()) error = last_windows_error();
      return missing.empty() ? real : real / missing;
    }
    error = last_windows_error();
    const bool is_absent = error.value() == ERROR_FILE_NOT_FOUND || error.value() == ERROR_PATH_NOT_FOUND;
    if (!is_absent || !known.has_relative_path() || is_link(known)) return {};
    missing = missing.empty() ? known.filename() : known.filename() / missing;
  }
}

bool is_link(const fs::path& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) return false;
  // Files that are kept in the cloud are reparse points too, but stand for no other name.
  WIN32_FIND_DATAW found;
  HANDLE search = FindFirstFileW(path.c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return true;
  FindClose(search);
  return IsReparseTagNameSurrogate(found.dwReserved0) != 0;
}

bool is_pipe_or_device(const fs::path& path) { return full_path(path).native().starts_with(LR"(\\.\)"); }

std::string_view hazard_in_name(const fs::path& path) {
  // Merely asking about such a path would log in to its host.
  if (path.native().find_first_not_of(LR"(\/)") >= 2 && path.native().size() >= 2) {
    return "it starts as a network or device path does";
  }
  for (const fs::path& step : path.relative_path()) {
    const std::wstring& name = step.native();
    if (name.find_first_of(LR"(:<>"|?*)") != std::wstring::npos) return R"(Windows keeps : < > " | ? * out of names)";
    if (is_device_name(name)) return "Windows takes it for a device";
    if (name != L"." && name != L".." && (name.ends_with(L'.') || name.ends_with(L' '))) {
      return "Windows drops a dot or a space from the end of a name";
    }
  }
  return "";
}

std::chrono::system_clock::time_point time_of_change(const fs::path& path) {
  const Handle handle = open_to_ask(path);
  FILE_BASIC_INFO file;
  if (!handle || !GetFileInformationByHandleEx(handle.get(), FileBasicInfo, &file, sizeof file)) {
    const std::error_code error = last_windows_error();
    throw fs::filesystem_error("cannot get file time", path, error);
  }
  using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;
  constexpr std::chrono::seconds from_1601_to_1970(11'644'473'600);
  return std::chrono::system_clock::time_point(Ticks(file.LastWriteTime.QuadPart) - from_1601_to_1970);
}

}  // namespace weft
