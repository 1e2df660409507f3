#include "studio/folder.h"

#include <algorithm>

#include "io/confined_path.h"
#include "io/file_system.h"
#include "model/array_format.h"
#include "model/extension.h"
#include "studio/routes.h"
#include "weft/io/atomic_file.h"
#include "weft/model/weights_file.h"

namespace weft::studio {
namespace {

constexpr std::size_t max_listed_files = 5000;
constexpr const char* private_name = ".weft-studio";
constexpr const char* scratch_prefix = "scratch-";

[[noreturn]] void refuse_path(const fs::path& path, std::string_view cause) {
  throw Refusal(Refusal::Kind::forbidden, fmt::format("the studio does not reach {}: {}", path.string(), cause));
}

std::string_view kind_of(const fs::path& path) {
  if (fs::is_directory(path)) return "folder";
  if (has_extension(path, ".weft")) return "design";
  if (has_extension(path, ".onnx")) return "onnx";
  if (has_extension(path.stem(), ".optimizer")) return "other";
  if (has_extension(path, ".safetensors")) return has_extension(path.stem(), ".weights") ? "weights" : "model";
  if (names_pth(path)) return "weights";
  const std::string_view format = format_of(path);
  if (format == "csv") return "table";
  if (format == "image") return "image";
  return !format.empty() || path.filename().string().find("-idx") != std::string::npos ? "array" : "other";
}

Json describe_file(const fs::path& path) {
  const fs::path real = confined(path);
  return {{"name", path.filename().string()},
          {"path", path.lexically_normal().generic_string()},
          {"kind", kind_of(path)},
          {"size", fs::is_directory(real) ? 0 : fs::file_size(real)},
          {"modified", time_of(real)}};
}

/// Makes an empty file, so that nothing else takes its name.
fs::path claim_name(const fs::path& wish) {
  for (int number = 1;; ++number) {
    fs::path path = wish;
    if (number > 1)
      path.replace_filename(fmt::format("{}-{}{}", wish.stem().string(), number, wish.extension().string()));
    if (std::FILE* stream = open_stream(path, "wbx")) {
      std::fclose(stream);
      return path;
    }
    if (errno != EEXIST) fail("cannot write {}: {}", path.string(), last_system_error());
  }
}

}  // namespace

fs::path confined(const fs::path& path) {
  if (path.string().find('\0') != std::string::npos) fail("a file's name cannot hold a null character");
  if (const auto hazard = hazard_in_name(path); !hazard.empty()) refuse_path(path, hazard);
  std::error_code problem;
  const fs::path root = real_path(".", problem);
  const fs::path real = problem ? "" : real_path(root / path, problem);
  if (problem || real.empty()) refuse_path(path, "its name is too long, or its links cannot be followed");
  // No relative path leads to another drive.
  const fs::path inner = real.root_path() == root.root_path() ? real.lexically_relative(root) : "..";
  for (const fs::path& step : inner) {
    if (step == "..") refuse_path(path, fmt::format("it lies outside {}. Copy it there, or upload it", root.string()));
    if (step != "." && step.string().starts_with('.')) refuse_path(path, "it is hidden");
  }
  // Only a link to nothing is still a link here, and writing would follow it.
  if (is_link(real)) refuse_path(path, "it is a link to nothing");
  if (is_pipe_or_device(real)) refuse_path(path, "it is not a plain file");
  return inner;
}

fs::path confined_tree(const fs::path& path) {
  fs::path inner = confined(path);
  std::vector<fs::path> folders;
  if (fs::is_directory(inner)) folders.push_back(inner);
  for (std::size_t next = 0; next < folders.size(); ++next) {
    for (fs::recursive_directory_iterator entry(folders[next]), end; entry != end; ++entry) {
      if (!is_link(entry->path()) && !entry->is_other()) continue;
      entry.disable_recursion_pending();
      const fs::path target = confined(entry->path());
      if (fs::is_directory(target) && std::ranges::count(folders, target) == 0) folders.push_back(target);
    }
  }
  return inner;
}

fs::path destination_of(const Fields& request) {
  fs::path path = confined(request.text("path"));
  if (fs::exists(path) && !request.flag("overwrite")) {
    throw Refusal(Refusal::Kind::exists, fmt::format("{} exists already", path.string()));
  }
  return path;
}

fs::path private_folder(const fs::path& name) { return path_inside("", private_name / name); }

void make_folder(const fs::path& path) {
  std::error_code problem;
  fs::create_directories(path, problem);
  if (problem)
    fail("cannot make {}: {}. Start the studio in a folder that you can write to", path.string(), problem.message());
}

FolderLock take_folder() {
  FolderLock lock = lock_folder(".");
  if (!lock) {
    fail("another `weft studio` is serving {}: use its page, end it first, or start this one in another folder",
         fs::current_path().string());
  }
  std::error_code ignored;
  if (is_link(private_name)) return lock;
  for (const fs::directory_entry& entry : fs::directory_iterator(private_name, ignored)) {
    if (entry.path().filename().string().starts_with(scratch_prefix)) fs::remove_all(entry.path(), ignored);
  }
  return lock;
}

ScratchFolder::ScratchFolder() : path_(private_folder(scratch_prefix + random_hex(8))) {
  make_folder(path_);
  std::error_code unsupported;
  fs::permissions(path_, fs::perms::owner_all, unsupported);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Index time_of(const fs::path& path) { return time_of_change(path).time_since_epoch() / std::chrono::milliseconds(1); }

std::string stamp_of(const fs::path& path) {
  if (!fs::is_regular_file(path)) return "";
  return fmt::format("{} {}", fs::file_size(path), time_of_change(path).time_since_epoch().count());
}

fs::path save_upload(const fs::path& folder, const fs::path& name,
                     const std::function<void(const TakePiece&)>& receive) {
  if (name.empty() || name != name.filename()) fail("\"{}\" is not a file's name alone", name.string());
  const fs::path wish = (confined(folder) / name).lexically_normal();
  confined(wish);
  // It takes a name only once it is whole, since the server may be killed meanwhile.
  const fs::path whole = wish.parent_path() / (".upload-" + random_hex(8));
  AtomicFile file(whole);
  receive([&](std::string_view piece) { file.write(piece); });
  file.commit();
  try {
    fs::path path = claim_name(wish);
    std::error_code problem;
    rename_over(whole, path, problem);
    if (problem) fail("cannot write {}: {}", path.string(), problem.message());
    return path;
  } catch (...) {
    fs::remove(whole);
    throw;
  }
}

Json list_files(Studio& /*studio*/, const Fields& request) {
  const fs::path folder = confined(request.text("folder", ""));
  if (!fs::is_directory(folder))
    throw Refusal(Refusal::Kind::missing, fmt::format("there is no folder {}", folder.string()));
  std::vector<std::pair<bool, fs::path>> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code unknown;
    paths.emplace_back(!entry.is_directory(unknown), entry.path());
  }
  std::ranges::sort(paths);
  Json entries = Json::array();
  for (const auto& [is_file, path] : paths) {
    if (entries.size() == max_listed_files) break;
    try {
      entries.push_back(describe_file(path));
    } catch (const std::runtime_error&) {
      // What cannot be opened is not offered.
    }
  }
  return {{"entries", entries}, {"truncated", entries.size() == max_listed_files}};
}

}  // namespace weft::studio
