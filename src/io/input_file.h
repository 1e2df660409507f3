#pragma once

#include <bit>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "core/fail.h"

struct gzFile_s;

namespace weft {

/// No deflate stream, as gzip and PNG hold, expands to more than this many times its size.
constexpr std::uint64_t max_deflate_ratio = 1032;

/// A file read from start to end, which knows how much it can still hold. Its errors leave naming it to `read_file`.
/// Each `part` says what is being read, such as "the header".
class InputFile {
 public:
  /// Fills the bytes, or as many as are left, and tells how many that was.
  using Read = std::function<std::size_t(std::span<std::byte>)>;

  explicit InputFile(std::filesystem::path path);
  /// A member of an archive, which has no `stream` and cannot go back as `starts_with` does.
  InputFile(std::uint64_t size, Read read) : read_member_(std::move(read)), size_(size) {}

  /// The size on disk.
  std::uint64_t size() const { return size_; }
  /// For decoders that do their own reading.
  std::FILE* stream() const { return stream_.get(); }

  /// Both of these come before the first `read`.
  bool starts_with(std::string_view signature);
  void decompress_if_gzipped();

  /// Throws unless the rest of the file can be `count` bytes long. Call it before allocating for them.
  void require_rest(std::uint64_t count, std::string_view part) const;
  void read(std::span<std::byte> bytes, std::string_view part);
  std::string read_text(std::uint64_t count, std::string_view part);
  std::uint64_t read_number(int width, std::endian order, std::string_view part);
  /// The rest of the file, mapped into memory, if it lies there plainly from a multiple of `alignment` on. Else null.
  std::shared_ptr<std::byte> map_rest(std::size_t alignment) const;
  /// Throws if more follows, or if a gzip checksum fails.
  void require_end();

 private:
  void require_at_least(std::uint64_t count, std::string_view part) const;
  std::size_t read_up_to(std::span<std::byte> bytes);

  struct Closer {
    void operator()(std::FILE* stream) const;
    void operator()(gzFile_s* stream) const;
  };

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Closer> stream_;
  std::unique_ptr<gzFile_s, Closer> gzip_;
  Read read_member_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
};

/// Hands the opened file to `reader`, and puts the file's name in front of any error.
template <class Reader>
auto read_file(const std::filesystem::path& path, Reader reader) {
  try {
    InputFile file(path);
    return reader(file);
  } catch (const Error& error) {
    fail("cannot read {}: {}", path.string(), error.what());
  } catch (const std::bad_alloc&) {
    fail("cannot read {}: its contents do not fit in memory", path.string());
  }
}

}  // namespace weft
