#include "io/file_system.h"

#include <fcntl.h>
#include <sys/mman.h>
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
