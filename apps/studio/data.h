#pragma once

#include "studio/api.h"
#include "weft/data/dataset.h"

namespace weft::studio {

/// The client's `DataChoice`. Its paths are confined.
struct DataChoice {
  explicit DataChoice(const Json& json);

  Dataset load(DataPart part) const;
  /// Float32 [height, width, 3], from 0 to 1.
  Tensor picture() const;

  bool is_picture = false;
  std::string source;
  std::string target;
};

/// Each pixel's (y, x), with the longer side from 0 to 1.
Tensor pixel_positions(Index height, Index width);

/// The client's `Sample`. A label is named from `classes`.
Json sample_of(const Dataset& data, Index row, const std::vector<std::string>& classes);

}  // namespace weft::studio
