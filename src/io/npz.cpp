#include "weft/io/npz.h"

#include <zip.h>

#include <array>
#include <deque>
#include <set>

#include "io/stored_array.h"

namespace weft {
namespace {

constexpr std::string_view member_extension = ".npy";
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

Tensor read_member(zip_t* archive, const zip_stat_t& entry) {
  if (entry.size / max_deflate_ratio > entry.comp_size) {
    fail("it claims {} bytes, which {} compressed bytes cannot hold", entry.size, entry.comp_size);
  }
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(zip_fopen_index(archive, entry.index, 0), zip_fclose);
  if (!stream) fail("{}", zip_strerror(archive));
  InputFile member(entry.size, [&](std::span<std::byte> bytes) {
    const zip_int64_t count = zip_fread(stream.get(), bytes.data(), bytes.size());
    if (count < 0) fail("it is damaged: {}", zip_file_strerror(stream.get()));
    return static_cast<std::size_t>(count);
  });
  return read_last_elements(member, read_npy_header(member));
}

State read_members(zip_t* archive, std::uint64_t bytes_left) {
  State arrays;
  std::set<std::string> keys;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t entry;
    if (zip_stat_index(archive, index, 0, &entry) != 0) fail("{}", zip_strerror(archive));
    std::string key = entry.name;
    if (key.ends_with(member_extension)) key.resize(key.size() - member_extension.size());
    if (!keys.insert(key).second) fail("it has two arrays named \"{}\"", key);
    if (entry.comp_size > bytes_left) fail("its arrays claim more bytes than it has");
    bytes_left -= entry.comp_size;
    try {
      arrays.push_back({key, read_member(archive, entry)});
    } catch (const Error& error) {
      fail("array \"{}\": {}", key, error.what());
    }
  }
  return arrays;
}

/// libzip reads a member's bytes only when the archive is closed.
struct Member {
  std::string header;
  Tensor elements;
};

void add_member(zip_t* archive, const std::string& key, const Member& member) {
  const std::string name = key + std::string(member_extension);
  if (name.size() > max_name_bytes || key.find('\0') != std::string::npos) {
    fail("the name \"{:.60}\" is too long, or holds a null character", key);
  }
  const auto fragment = [](std::span<const std::byte> bytes) {
    return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(bytes.data())), bytes.size()};
  };
  const std::array parts{fragment(std::as_bytes(std::span(member.header))), fragment(member.elements.bytes())};
  zip_source_t* source = zip_source_buffer_fragment(archive, parts.data(), parts[1].length == 0 ? 1 : 2, 0);
  const zip_int64_t index = source ? zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) zip_source_free(source);
  if (index < 0 || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0 ||
      zip_file_set_dostime(archive, index, 0, first_day, 0) != 0) {
    fail("array \"{}\": {}", key, zip_strerror(archive));
  }
}

/// The archive's bytes in memory, open for reading.
Source archive_of(const State& arrays) {
  ZipError error;
  Source bytes(zip_source_buffer_create(nullptr, 0, 0, &error), zip_source_free);
  Archive archive = open_archive(bytes, ZIP_TRUNCATE, error);
  if (!archive) fail("{}", zip_error_strerror(&error));
  std::deque<Member> members;
  for (const auto& [key, tensor] : arrays) {
    members.push_back({npy_header_for(tensor), tensor.detached().to_host().contiguous()});
    add_member(archive.get(), key, members.back());
  }
  if (zip_close(archive.get()) != 0) fail("{}", zip_strerror(archive.get()));
  std::ignore = archive.release();
  if (zip_source_open(bytes.get()) != 0) fail("{}", zip_error_strerror(zip_source_error(bytes.get())));
  return bytes;
}

}  // namespace

State read_npz(const std::filesystem::path& path) {
  return read_file(path, [&](InputFile& file) {
    if (!file.starts_with("PK")) fail("it is not an .npz file");
    ZipError error;
    const Source source(zip_source_file_create(path.string().c_str(), 0, -1, &error), zip_source_free);
    const Archive archive = open_archive(source, ZIP_RDONLY, error);
    if (!archive) fail("it is truncated or damaged: {}", zip_error_strerror(&error));
    return read_members(archive.get(), file.size());
  });
}

void write_npz(const std::filesystem::path& path, const State& arrays) {
  AtomicFile file(path);
  if (arrays.empty()) {
    // libzip would remove such an archive.
    file.write("PK\5\6" + std::string(end_record_bytes - 4, '\0'));
    return file.commit();
  }
  Source bytes(nullptr, zip_source_free);
  try {
    bytes = archive_of(arrays);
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
