#pragma once

#include <optional>
#include <vector>

#include "weft/data/pictures.h"

namespace weft {

/// Whether a row is [height, width, channels] or [frames, height, width, channels], as in networks from Keras.
inline bool has_channels_last(const Shape& row) {
  const auto is_channels = [](Index size) { return size == 1 || size == 3; };
  return row.rank() >= 3 && !is_channels(row[0]) && is_channels(row.back());
}

/// What the options fix of a row. A size of 0 is open.
class PictureShape {
 public:
  PictureShape(const std::optional<Dimensions>& input, const Shape& size);

  /// Absent if either kind would do.
  std::optional<bool> takes_volumes() const;
  bool channels_last() const { return has_channels_last(network_); }
  /// [channels, height, width] or [channels, frames, height, width], for items that have these shapes of their own.
  Shape row_for(const std::vector<Shape>& items) const;

 private:
  Shape fixed_by_network(int rank) const;
  Shape flat_row(const Shape& chosen, const Shape& usual) const;

  /// Empty with no network.
  Shape network_;
  Shape size_;
};

}  // namespace weft
