#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "io/image_codecs.h"

namespace weft {

/// The way from stored pixels to upright ones: mirror the stored axes, and then exchange them.
struct Orientation {
  bool reverses_rows = false;
  bool reverses_columns = false;
  bool transposes = false;

  /// From EXIF's TIFF structure. As in viewers, one that is damaged or has no orientation means upright.
  static Orientation of_exif(std::span<const std::uint8_t> tiff);

  /// Takes and gives contiguous [height, width, channels].
  Tensor upright(const Tensor& stored) const;
  ImageHeader upright(ImageHeader stored) const {
    if (transposes) std::swap(stored.height, stored.width);
    return stored;
  }
};

}  // namespace weft
