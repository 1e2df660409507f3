#include "io/confined_path.h"

#include <algorithm>

#include "core/fail.h"
#include "io/file_system.h"

namespace weft {

namespace fs = std::filesystem;

void require_plain_steps(const fs::path& name) {
  if (name.string().find('\0') != std::string::npos) fail("a file's name cannot hold a null character");
  if (name.has_root_path() || std::ranges::count(name, fs::path("..")) > 0) {
    fail("\"{}\" must stay inside its folder, so it cannot be absolute or have a \"..\" step", name.string());
  }
  if (const auto hazard = hazard_in_name(name); !hazard.empty())
    fail("\"{}\" is no file's name: {}", name.string(), hazard);
}

fs::path path_inside(const fs::path& folder, const fs::path& name) {
  const fs::path base = folder.empty() ? "." : folder;
  const auto refuse = [&](std::string_view cause) {
    fail("\"{}\" must lie inside {}, but {}", name.string(),
         base == "." ? "the current folder" : "the folder " + base.string(), cause);
  };
  require_plain_steps(name);
  std::error_code error;
  if (!fs::exists(fs::status(base, error))) refuse(error.message());
  const fs::path root = real_path(base, error);
  if (error) refuse(error.message());
  const fs::path target = real_path(root / name, error);
  if (error) refuse(error.message());
  // Only a link to nothing is still a link here, and writing would follow it.
  if (is_link(target)) refuse("it is a link to nothing");
  if (std::ranges::mismatch(root, target).in1 != root.end()) refuse("a link leads out of it");
  return folder / name;
}

}  // namespace weft
