#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string_view>

namespace weft {

/// Writes a file whole or not at all. The bytes go to a temporary file beside the target, which takes the target's
/// place on `commit`. Until then, and after any failure, an earlier file of that name is as it was.
/// A link is followed. A pipe or a device, which cannot be replaced, is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Puts the bytes so far on the disk, so that a lack of room shows now.
  void flush();
  /// Returns once the bytes are on the disk under the target's name.
  void commit();

 private:
  void require_open() const;
  void discard() noexcept;
  [[noreturn]] void give_up(std::string_view cause);

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::FILE* stream_ = nullptr;
};

/// Throws what `AtomicFile` would throw on opening `path`, and changes nothing. Call it before long work.
void require_writable(const std::filesystem::path& path);

}  // namespace weft
