#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/output.h"
#include "core/fail.h"
#include "io/picture_files.h"
#include "weft/data/pictures.h"

namespace weft::cli {
namespace {

void inspect_volume(const Arguments& arguments) {
  const VolumeHeader volume = read_volume_header(arguments.file);
  const std::string first = volume.frames.front().filename().string();
  const std::string last = volume.frames.back().filename().string();
  if (arguments.json) {
    print_record({{"kind", "volume"},
                  {"type", name_of(volume.dtype)},
                  {"shape", list_of(volume.shape)},
                  {"first", first},
                  {"last", last}});
  } else {
    print(fmt::format("{} volume of the shape {}: {} frames of {} rows of {} pixels, from {} to {}\n", volume.dtype,
                      volume.shape, volume.shape[1], volume.shape[2], volume.shape[3], first, last));
  }
}

void inspect_classes(const ClassFolders& found, bool json) {
  const std::string items = found.are_volumes ? "volumes" : "pictures";
  std::vector<Index> counts(found.classes.size());
  for (const Index label : found.labels) ++counts[label];
  if (json) {
    return print_record({{"kind", items},
                         {"rows", found.items.size()},
                         {"classes", found.classes},
                         {"counts", counts},
                         {"left_out", found.left_out.size()}});
  }
  std::vector<Line> lines{{"class", items}};
  for (std::size_t label = 0; label < counts.size(); ++label) {
    lines.push_back({found.classes[label], std::to_string(counts[label])});
  }
  print(
      fmt::format("{}{} {} in {} classes\n", table_of(lines, /*counts=*/1), found.items.size(), items, counts.size()));
  if (!found.left_out.empty()) {
    print(fmt::format("left out: {}, such as {}\n", found.left_out.size(), found.left_out.front().string()));
  }
}

}  // namespace

void inspect_folder(const Arguments& arguments) {
  if (arguments.print_design) fail("{} is a folder, which holds no design", arguments.file);
  const ClassFolders found = list_classes(arguments.file);
  // A volume may have a folder of previews beside its frames.
  const bool has_frames = FolderEntries(arguments.file).pictures.size() >= 3;
  if (found.classes.size() < (has_frames ? 2U : 1U)) return inspect_volume(arguments);
  inspect_classes(found, arguments.json);
}

}  // namespace weft::cli
