#include "weft/io/npz.h"

#include <set>

#include "io/stored_array.h"
#include "io/zip_archive.h"

namespace weft {
namespace {

constexpr std::string_view member_extension = ".npy";

State read_members(const ZipReader& archive) {
  std::set<std::size_t> places;
  while (places.size() < archive.names().size()) places.insert(places.size());
  archive.require_room(places);
  State arrays;
  std::set<std::string> keys;
  for (std::string key : archive.names()) {
    if (key.ends_with(member_extension)) key.resize(key.size() - member_extension.size());
    if (!keys.insert(key).second) fail("it has two arrays named \"{}\"", key);
    try {
      archive.read(arrays.size(), [&](InputFile& member) {
        arrays.push_back({key, read_last_elements(member, read_npy_header(member))});
      });
    } catch (const Error& error) {
      fail("array \"{}\": {}", key, error.what());
    }
  }
  return arrays;
}

}  // namespace

State read_npz(const std::filesystem::path& path) {
  return read_file(path, [&](InputFile& file) {
    if (!file.starts_with("PK")) fail("it is not an .npz file");
    return read_members(ZipReader(path, file.size()));
  });
}

void write_npz(const std::filesystem::path& path, const State& arrays) {
  std::vector<ZipMember> members;
  for (const auto& [key, tensor] : arrays) {
    members.push_back({key + std::string(member_extension), npy_header_for(tensor), tensor});
  }
  write_zip(path, members);
}

}  // namespace weft
