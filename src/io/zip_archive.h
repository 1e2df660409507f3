#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <set>
#include "io/input_file.h"
#include "weft/tensor.h"

struct zip;

namespace weft {

/// A ZIP file, whose members together cannot claim more bytes than it can hold.
class ZipReader {
 public:
  ZipReader(const std::filesystem::path& path, std::uint64_t size);

  /// In the file's order.
  const std::vector<std::string>& names() const { return names_; }
  /// Throws unless the members at these places can be unpacked in memory together.
  void require_room(const std::set<std::size_t>& places) const;
  void read(std::size_t place, const std::function<void(InputFile&)>& reader) const;

 private:
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
};

struct ZipMember {
  std::string name;
  std::string text{};
  /// They follow the text, in row-major order.
  Tensor elements{};
};

/// Saves atomically and uncompressed, with each member's bytes at a multiple of `alignment`. The same members always
/// give the same bytes.
void write_zip(const std::filesystem::path& path, std::span<const ZipMember> members, std::size_t alignment = 1);

}  // namespace weft
