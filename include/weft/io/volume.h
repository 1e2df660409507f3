#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "weft/tensor.h"

namespace weft {

/// Hears how many files or volumes are read, on the thread that asked for them. It may throw to stop the reading.
using ReadingProgress = std::function<void(Index done, Index total)>;

struct VolumeHeader {
  /// [channels, frames, height, width], with 1 channel unless a frame is in colour.
  Shape shape;
  /// uint8 or uint16.
  DType dtype = DType::uint8;
  /// In the order of their numbers.
  std::vector<std::filesystem::path> frames{};
};

/// Checks a folder of PNG or JPEG frames without decoding any: there are three or more, of one size and bit depth,
/// whose names differ only in a number that has no gap.
VolumeHeader read_volume_header(const std::filesystem::path& folder);

/// Checks the frames, and then decodes them in parallel into a tensor of the header's shape and type.
Tensor read_volume(const std::filesystem::path& folder, const ReadingProgress& on_progress = {});

}  // namespace weft
