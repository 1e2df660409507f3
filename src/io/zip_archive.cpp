#include "io/zip_archive.h"

#include <zip.h>

#include <limits>

#include "core/limits.h"
#include "weft/io/atomic_file.h"

namespace weft {
namespace {

/// The record that ends every archive takes 22 bytes, and is all of one with no members.
constexpr std::size_t end_record_bytes = 22;
constexpr std::size_t max_name_bytes = 65535;
/// 1 January 1980, the first day that the format can tell.
constexpr zip_uint16_t first_day = (1 << 5) | 1;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

struct ZipError : zip_error_t {
  ZipError() : zip_error_t{} { zip_error_init(this); }
  ~ZipError() { zip_error_fini(this); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
};

/// The archive takes a share of `source`.
Archive open_archive(const Source& source, int flags, ZipError& error) {
  Archive archive(source ? zip_open_from_source(source.get(), flags, &error) : nullptr, zip_discard);
  if (archive) zip_source_keep(source.get());
  return archive;
}

zip_stat_t entry_at(zip_t* archive, std::size_t place) {
  zip_stat_t entry;
  if (zip_stat_index(archive, place, 0, &entry) != 0) fail("{}", zip_strerror(archive));
  return entry;
}

void require_plausible(const zip_stat_t& entry) {
  if (entry.size / max_deflate_ratio > entry.comp_size) {
    fail("it claims {} bytes, which {} compressed bytes cannot hold", entry.size, entry.comp_size);
  }
}

/// Adds members to an archive. libzip reads their bytes only when it is closed.
class Packer {
 public:
  Packer(zip_t* archive, std::size_t alignment) : archive_(archive), alignment_(alignment) {}

  void add(const ZipMember& member) {
    if (member.name.size() > max_name_bytes || member.name.find('\0') != std::string::npos) {
      fail("the name \"{:.60}\" is too long, or holds a null character", member.name);
    }
    std::vector<zip_buffer_fragment_t> parts;
    std::uint64_t size = 0;
    const auto append = [&](std::span<const std::byte> bytes) {
      if (bytes.empty()) return;
      parts.push_back({reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(bytes.data())), bytes.size()});
      size += bytes.size();
    };
    append(std::as_bytes(std::span(member.text)));
    if (member.elements.defined())
      append(packed_.emplace_back(member.elements.detached().to_host().contiguous()).bytes());
    zip_source_t* source = zip_source_buffer_fragment(archive_, parts.data(), parts.size(), 0);
    const zip_int64_t index = source ? zip_file_add(archive_, member.name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive_, index, ZIP_CM_STORE, 0) != 0 ||
        zip_file_set_dostime(archive_, index, 0, first_day, 0) != 0 || !align(index, member.name, size)) {
      fail("\"{}\": {}", member.name, zip_strerror(archive_));
    }
  }

 private:
  /// Fills the gap with an extra field of the local header, which readers skip.
  bool align(zip_int64_t index, const std::string& name, std::uint64_t size) {
    if (alignment_ == 1) return true;
    constexpr std::size_t header_bytes = 30, field_header_bytes = 4, zip64_field_bytes = 20;
    constexpr zip_uint16_t padding_field = 0x4246;
    const bool is_large = size >= std::numeric_limits<std::uint32_t>::max();
    position_ += header_bytes + name.size() + field_header_bytes + (is_large ? zip64_field_bytes : 0);
    const std::vector<zip_uint8_t> gap((alignment_ - position_ % alignment_) % alignment_);
    position_ += gap.size() + size;
    return zip_file_extra_field_set(archive_, index, padding_field, ZIP_EXTRA_FIELD_NEW, gap.data(), gap.size(),
                                    ZIP_FL_LOCAL) == 0;
  }

  zip_t* archive_;
  std::size_t alignment_;
  std::uint64_t position_ = 0;
  std::vector<Tensor> packed_;
};

/// The archive's bytes in memory, open for reading.
Source archive_of(std::span<const ZipMember> members, std::size_t alignment) {
  ZipError error;
  Source bytes(zip_source_buffer_create(nullptr, 0, 0, &error), zip_source_free);
  Archive archive = open_archive(bytes, ZIP_TRUNCATE, error);
  if (!archive) fail("{}", zip_error_strerror(&error));
  Packer packer(archive.get(), alignment);
  for (const ZipMember& member : members) packer.add(member);
  if (zip_close(archive.get()) != 0) fail("{}", zip_strerror(archive.get()));
  std::ignore = archive.release();
  if (zip_source_open(bytes.get()) != 0) fail("{}", zip_error_strerror(zip_source_error(bytes.get())));
  return bytes;
}

}  // namespace

ZipReader::ZipReader(const std::filesystem::path& path, std::uint64_t size) {
  ZipError error;
  const Source source(zip_source_file_create(path.string().c_str(), 0, -1, &error), zip_source_free);
  archive_ = open_archive(source, ZIP_RDONLY, error);
  if (!archive_) fail("it is truncated or damaged: {}", zip_error_strerror(&error));
  while (std::ssize(names_) < zip_get_num_entries(archive_.get(), 0)) {
    const zip_stat_t entry = entry_at(archive_.get(), names_.size());
    if (entry.comp_size > size) fail("its arrays claim more bytes than it has");
    size -= entry.comp_size;
    names_.emplace_back(entry.name);
  }
}

void ZipReader::require_room(const std::set<std::size_t>& places) const {
  std::uint64_t bytes = 0;
  for (const std::size_t place : places) {
    const zip_stat_t entry = entry_at(archive_.get(), place);
    require_plausible(entry);
    bytes += entry.size;
  }
  if (!fits_in_memory(bytes))
    fail("it unpacks to {:.1f} GB, which does not fit in memory", static_cast<double>(bytes) / 1e9);
}

void ZipReader::read(std::size_t place, const std::function<void(InputFile&)>& reader) const {
  const zip_stat_t entry = entry_at(archive_.get(), place);
  require_plausible(entry);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(zip_fopen_index(archive_.get(), place, 0),
                                                                  zip_fclose);
  if (!stream) fail("{}", zip_strerror(archive_.get()));
  InputFile member(entry.size, [&](std::span<std::byte> bytes) {
    const zip_int64_t count = zip_fread(stream.get(), bytes.data(), bytes.size());
    if (count < 0) fail("it is damaged: {}", zip_file_strerror(stream.get()));
    return static_cast<std::size_t>(count);
  });
  reader(member);
}

void write_zip(const std::filesystem::path& path, std::span<const ZipMember> members, std::size_t alignment) {
  AtomicFile file(path);
  if (members.empty()) {
    // libzip would remove such an archive.
    file.write("PK\5\6" + std::string(end_record_bytes - 4, '\0'));
    return file.commit();
  }
  Source bytes(nullptr, zip_source_free);
  try {
    bytes = archive_of(members, alignment);
  } catch (const Error& error) {
    fail("cannot write {}: {}", path.string(), error.what());
  }
  std::vector<std::byte> piece(std::size_t{1} << 16);
  while (const zip_int64_t count = zip_source_read(bytes.get(), piece.data(), piece.size())) {
    if (count < 0) fail("cannot write {}: {}", path.string(), zip_error_strerror(zip_source_error(bytes.get())));
    file.write(std::span(piece).first(count));
  }
  file.commit();
}

}  // namespace weft
