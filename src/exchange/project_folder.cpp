#include "exchange/project_folder.h"

#include <algorithm>
#include <fstream>
#include <ranges>

#include "core/fail.h"
#include "core/hash.h"
#include "io/confined_path.h"
#include "io/file_system.h"
#include "io/input_file.h"
#include "weft/io/atomic_file.h"

namespace weft::project {
namespace {

namespace fs = std::filesystem;

/// A line for each file: its digest, a space and its name.
constexpr const char* record_name = ".weft-export";

/// Empty if nothing is there. A link or a folder is never an export's, so it matches no file.
std::string digest_of(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (!fs::exists(status)) return "";
  if (!fs::is_regular_file(status)) return "other";
  return read_file(path, [](InputFile& file) {
    constexpr std::uint64_t piece = 1 << 20;
    Hash hash;
    for (std::uint64_t done = 0; done < file.size(); done += piece) {
      hash.add(file.read_text(std::min(piece, file.size() - done), "its contents"));
    }
    return fmt::format("{:016x}-{}", hash.value(), file.size());
  });
}

}  // namespace

Folder::Folder(const fs::path& path) : path_(path) {
  if (!path_.has_filename()) path_ = path_.parent_path();
  if (fs::exists(path_) && !fs::is_directory(path_)) fail("it is a file, and a project needs a folder");
  if (fs::create_directory(path_)) made_.push_back(path_);
  for (int number = 1; !stage_lock_; ++number) {
    stage_ = path_ / fmt::format("{}-{}", record_name, number);
    if (is_link(stage_) || (fs::exists(stage_) && !fs::is_directory(stage_))) continue;
    fs::create_directory(stage_);
    stage_lock_ = lock_folder(stage_);
  }
  if (!is_link(stage_ / "new")) unfinished_ = read_record(stage_ / "new");
  fs::remove_all(stage_ / "new");
}

Folder::~Folder() { undo(); }

fs::path Folder::stage(const std::string& name) {
  names_.push_back(name);
  fs::path path = stage_ / "new" / name;
  fs::create_directories(path.parent_path());
  return path;
}

void Folder::write(const std::string& name, std::string_view text) {
  AtomicFile file(stage(name));
  file.write(text);
  file.commit();
}

void Folder::copy(const std::string& name, const fs::path& original) { fs::copy_file(original, stage(name)); }

Folder::Digests Folder::read_record(const fs::path& folder) {
  Digests digests;
  if (!fs::is_regular_file(folder / record_name)) return digests;
  std::ifstream record(folder / record_name);
  for (std::string digest, name; record >> digest && record.ignore() && std::getline(record, name);) {
    if (digest != "other") digests[name] = digest;
  }
  return digests;
}

std::vector<std::string> Folder::commit() {
  Digests earlier = read_record(path_);
  std::string record;
  std::vector<std::string> fresh;
  std::vector<std::string> kept;
  std::vector<std::string> in_the_way;
  for (const std::string& name : names_) {
    const std::string wanted = digest_of(stage_ / "new" / name);
    const std::string found = digest_of(path_inside(path_, name));
    std::string written = !found.empty() && found == unfinished_[name] ? found : earlier[name];
    earlier.erase(name);
    if (found.empty() || found == written) {
      if (found != wanted) fresh.push_back(name);
      written = wanted;
    } else if (found != wanted) {
      (wanted == written ? kept : in_the_way).push_back(name);
    }
    if (!written.empty()) record += fmt::format("{} {}\n", written, name);
  }
  if (!in_the_way.empty()) {
    fail("these files are yours, or hold your edits: {}. Move them away, or export to another folder",
         fmt::join(in_the_way, ", "));
  }
  write(record_name, record);
  for (const std::string& name : fresh) replace(name, true);
  std::vector<fs::path> dropped;
  // An untouched file of an earlier export would now mislead. A copy of the user's data may be the last, and stays.
  for (const auto& [name, digest] : earlier) {
    if (name.starts_with("data/") || digest_of(path_inside(path_, name)) != digest) continue;
    replace(name, false);
    dropped.emplace_back(name);
  }
  replace(record_name, true);
  moves_.clear();
  made_.clear();
  // That may have left folders empty, and only an empty one can be removed.
  for (const fs::path& name : dropped) {
    std::error_code has_files;
    for (fs::path folder = name.parent_path(); !folder.empty(); folder = folder.parent_path()) {
      if (!is_link(path_ / folder)) fs::remove(path_ / folder, has_files);
    }
  }
  return kept;
}

void Folder::make_folders(const fs::path& path) {
  if (fs::exists(path)) return;
  make_folders(path.parent_path());
  fs::create_directory(path);
  made_.push_back(path);
}

void Folder::replace(const std::string& name, bool has_successor) {
  const auto move = [&](const fs::path& from, const fs::path& to) {
    fs::rename(from, to);
    moves_.emplace_back(from, to);
  };
  const fs::path target = path_ / name;
  if (fs::is_regular_file(target)) move(target, stage_ / fmt::format("old-{}", moves_.size()));
  if (!has_successor) return;
  make_folders(target.parent_path());
  move(stage_ / "new" / name, target);
}

void Folder::undo() noexcept {
  std::error_code ignored;
  for (const auto& [from, to] : std::views::reverse(moves_)) fs::rename(to, from, ignored);
  fs::remove_all(stage_, ignored);
  for (const fs::path& folder : std::views::reverse(made_)) fs::remove(folder, ignored);
}

}  // namespace weft::project
