#include "weft/io/volume.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/limits.h"
#include "core/system.h"
#include "io/image_codecs.h"
#include "io/in_parallel.h"
#include "io/levels.h"
#include "io/picture_files.h"
#include "tensor/state.h"
#include "weft/io/image.h"

namespace weft {
namespace {

std::string name_in_folder(const std::filesystem::path& frame) { return frame.filename().string(); }

/// The one number in which two names differ.
struct Counter {
  /// Where it starts in both.
  std::size_t place = 0;
  std::uint64_t first = 0, second = 0;
};

std::optional<Counter> counter_of(std::string_view first, std::string_view second) {
  const auto differs = static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  Counter counter{.place = first.substr(0, differs).find_last_not_of("0123456789") + 1};
  const auto text_after = [&](std::string_view name, std::uint64_t& number) -> std::optional<std::string_view> {
    const auto [end, problem] = std::from_chars(name.data() + counter.place, name.data() + name.size(), number);
    return problem == std::errc() ? std::optional(name.substr(end - name.data())) : std::nullopt;
  };
  const auto rest = text_after(first, counter.first);
  return rest && rest == text_after(second, counter.second) ? std::optional(counter) : std::nullopt;
}

void require_numbering(const std::filesystem::path& folder, const std::vector<std::filesystem::path>& frames) {
  std::optional<std::size_t> place;
  for (std::size_t frame = 1; frame < frames.size(); ++frame) {
    const std::string pair = name_in_folder(frames[frame - 1]) + " and " + name_in_folder(frames[frame]);
    const auto counter = counter_of(frames[frame - 1].stem().string(), frames[frame].stem().string());
    if (!counter || counter->place != place.value_or(counter->place)) {
      fail("the volume {} has {}, but frames' names must differ only in their number", folder.string(), pair);
    }
    place = counter->place;
    if (counter->second == counter->first)
      fail("the volume {} has frame {} twice: {}", folder.string(), counter->first, pair);
    if (counter->second != counter->first + 1) {
      fail("the volume {} has a gap: frame {} is missing between {}", folder.string(), counter->first + 1, pair);
    }
  }
}

std::string describe(const ImageHeader& frame) {
  return fmt::format("{} rows of {} pixels in {} bits", frame.height, frame.width, 8 * size_of(frame.dtype));
}

}  // namespace

VolumeHeader read_volume_header(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> frames = FolderEntries(folder).pictures;
  if (frames.size() < 3) {
    fail("a volume needs at least 3 PNG or JPEG frames, but {} has {}", folder.string(), frames.size());
  }
  require_numbering(folder, frames);
  const ImageHeader first = read_image_header(frames.front());
  bool has_colour = false;
  for (const std::filesystem::path& frame : frames) {
    const ImageHeader header = read_image_header(frame);
    if (header.height != first.height || header.width != first.width || header.dtype != first.dtype) {
      fail("the frames of the volume {} must be alike, but {} has {}, and {} has {}", folder.string(),
           name_in_folder(frames.front()), describe(first), name_in_folder(frame), describe(header));
    }
    has_colour = has_colour || header.has_colour;
  }
  return {{has_colour ? 3 : 1, frames.size(), first.height, first.width}, first.dtype, std::move(frames)};
}

Tensor read_volume(const std::filesystem::path& folder, const ReadingProgress& on_progress) {
  const VolumeHeader header = read_volume_header(folder);
  const Shape& shape = header.shape;
  const auto sample_bytes = static_cast<Index>(size_of(header.dtype));
  if (!fits_in_memory(shape.elements() * sample_bytes)) {
    fail("the volume {} is {} {}, which does not fit in memory", folder.string(), header.dtype, shape);
  }
  Tensor volume = allocate_tensor(host_device(), shape, header.dtype);
  std::byte* const samples = volume.mutable_bytes().data();
  const Index plane = shape[2] * shape[3];
  const auto read_frame = [&](Index frame) {
    const Levels levels = levels_of(read_image(header.frames[frame]), shape[0], shape[2], shape[3]);
    for (Index channel = 0; channel < shape[0]; ++channel) {
      store_levels(std::span(levels).subspan(channel * plane, plane), 1, header.dtype,
                   samples + (((channel * shape[1]) + frame) * plane * sample_bytes));
    }
  };
  in_parallel(shape[1], usable_cores(), read_frame, on_progress);
  return volume;
}

}  // namespace weft
