#include "io/file_system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>

#include "core/fail.h"

namespace weft {

std::filesystem::path program_path() {
  std::error_code error;
  auto path = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) fail("cannot find the running program's file: {}", error.message());
  return path;
}

std::filesystem::path shipped_folder() { return program_path().parent_path().parent_path() / "share/weft"; }

std::FILE* open_stream(const std::filesystem::path& path, const char* mode) { return std::fopen(path.c_str(), mode); }

std::FILE* open_draft(const std::filesystem::path& path, std::filesystem::perms permissions) {
  constexpr int flags = O_WRONLY | O_CLOEXEC;
  // Only through /proc can an ordinary user name such a file, and NFS and FAT have none.
  int descriptor =
      access("/proc/self/fd", F_OK) == 0 ? open(("." / path).parent_path().c_str(), flags | O_TMPFILE, 0666) : -1;
  if (descriptor < 0) descriptor = open(path.c_str(), flags | O_CREAT | O_EXCL, 0666);
  if (descriptor < 0) return nullptr;
  // Not every file system has permissions, so a failure here is none of the save.
  if (permissions != std::filesystem::perms::unknown) fchmod(descriptor, static_cast<mode_t>(permissions));
  std::FILE* stream = fdopen(descriptor, "wb");
  if (stream == nullptr) close(descriptor);
  return stream;
}

bool reveal_draft(std::FILE* stream, const std::filesystem::path& path) {
  const std::string link = fmt::format("/proc/self/fd/{}", fileno(stream));
  return access(path.c_str(), F_OK) == 0 ||
         linkat(AT_FDCWD, link.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool may_replace(const std::filesystem::path& file) {
  struct stat own{};
  struct stat folder{};
  if (stat(file.c_str(), &own) != 0 || stat(("." / file).parent_path().c_str(), &folder) != 0) return true;
  // In a shared folder such as /tmp, files are safe from other users.
  const uid_t user = geteuid();
  return (folder.st_mode & S_ISVTX) == 0 || user == 0 || user == own.st_uid || user == folder.st_uid;
}

gzFile_s* open_gzip(const std::filesystem::path& path) { return gzopen(path.c_str(), "rb"); }

std::shared_ptr<std::byte> map_stream(std::FILE* stream, std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fileno(stream), 0);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(start), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

bool flush_to_disk(std::FILE* stream) {
  // EINVAL means a pipe or a terminal, with no disk to wait for.
  return std::fflush(stream) == 0 && (fsync(fileno(stream)) == 0 || errno == EINVAL);
}

void rename_over(const std::filesystem::path& from, const std::filesystem::path& to, std::error_code& error) {
  std::filesystem::rename(from, to, error);
}

void flush_folder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

std::filesystem::path real_path(const std::filesystem::path& path, std::error_code& error) {
  // Twice, since a step back from a missing folder may bring a link into view.
  const auto once = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  return error ? once : std::filesystem::weakly_canonical(once, error);
}

bool is_link(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::is_symlink(path, absent);
}

bool is_pipe_or_device(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::is_other(path, absent);
}

std::string_view hazard_in_name(const std::filesystem::path& /*path*/) { return ""; }

std::chrono::system_clock::time_point time_of_change(const std::filesystem::path& path) {
  return std::chrono::file_clock::to_sys(std::filesystem::last_write_time(path));
}

}  // namespace weft
