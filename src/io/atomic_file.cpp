#include "weft/io/atomic_file.h"

#include <cerrno>
#include <random>
#include <utility>

#include "core/fail.h"
#include "core/hash.h"
#include "io/file_system.h"
#include "io/long_work.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

/// Where `path` leads, even when nothing is there yet.
fs::path follow_links(fs::path path) {
  // As many as Linux follows, so that a cycle ends.
  for (int links = 0; links < 40; ++links) {
    std::error_code error;
    const fs::path next = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / next;
  }
  return path;
}

/// How the names of a target's temporary files start. Its own name may be as long as a name can be.
std::string temporary_prefix(const fs::path& target) {
  Hash hash;
  hash.add(target.filename().string());
  return fmt::format(".weft-{:016x}-", hash.value());
}

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

}  // namespace

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)), target_(follow_links(path_)) {
  if (path_.empty()) fail("cannot write a file with an empty name");
  std::error_code error;
  const fs::file_status earlier = fs::status(path_, error);
  if (!fs::status_known(earlier)) give_up(error.message());
  if (fs::is_directory(earlier) || !path_.has_filename()) give_up("it names a folder");

  if (is_pipe_or_device(path_)) {
    stream_ = open_stream(path_, "wb");
    if (!stream_) give_up(last_system_error());
    return;
  }
  if (!may_replace(target_)) give_up("this user may not replace the file that is there");
  // A random name keeps two writers apart.
  std::random_device random;
  const fs::path temporary =
      target_.parent_path() / fmt::format("{}{:08x}{:08x}.partial", temporary_prefix(target_), random(), random());
  stream_ = open_draft(temporary, earlier.permissions());
  if (!stream_) give_up(errno == ENOENT ? "its folder does not exist" : last_system_error());
  temporary_ = temporary;
}

AtomicFile::~AtomicFile() { discard(); }

void AtomicFile::write(std::span<const std::byte> bytes) {
  require_open();
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) {
    give_up(last_system_error());
  }
}

void AtomicFile::flush() {
  require_open();
  if (!flush_to_disk(stream_)) give_up(last_system_error());
}

void AtomicFile::commit() {
  flush();
  if (!temporary_.empty() && !reveal_draft(stream_, temporary_)) give_up(last_system_error());
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) give_up(last_system_error());
  if (temporary_.empty()) return;

  std::error_code error;
  rename_over(temporary_, target_, error);
  if (error) give_up(error.message());
  temporary_.clear();
  flush_folder(folder_of(target_));
}

void AtomicFile::require_open() const {
  if (!stream_) fail("cannot write {}: it was committed already, or an earlier write failed", path_.string());
}

void AtomicFile::discard() noexcept {
  if (stream_) std::fclose(std::exchange(stream_, nullptr));
  std::error_code ignored;
  if (temporary_.empty()) return;
  // It has its target's permissions, and Windows does not remove a file that is read-only.
  fs::permissions(temporary_, fs::perms::owner_write, fs::perm_options::add, ignored);
  fs::remove(temporary_, ignored);
  temporary_.clear();
}

void AtomicFile::give_up(std::string_view cause) {
  discard();
  fail("cannot write {}: {}", path_.string(), cause);
}

void require_writable(const fs::path& path) {
  // Opening and closing a pipe would end its reader's input.
  if (!is_pipe_or_device(path)) const AtomicFile trial(path);
}

void require_room(const fs::path& path, std::uintmax_t bytes) {
  std::error_code unknown;
  const fs::space_info space = fs::space(folder_of(follow_links(path)), unknown);
  // Some network drives give zeros for sizes that they do not know.
  if (unknown || space.capacity == 0 || space.free >= bytes) return;
  fail("cannot write {}: it needs {:.2f} MB, and its disk has {:.2f} MB free", path.string(),
       static_cast<double>(bytes) / 1e6, static_cast<double>(space.free) / 1e6);
}

void remove_leftovers(const fs::path& path) {
  const fs::path target = follow_links(path);
  const std::string prefix = temporary_prefix(target);
  std::error_code error, ignored;
  for (fs::directory_iterator file(folder_of(target), error), end; !error && file != end; file.increment(error)) {
    if (file->path().filename().string().starts_with(prefix)) fs::remove(file->path(), ignored);
  }
}

}  // namespace weft
