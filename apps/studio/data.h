#pragma once

#include "studio/tables.h"

namespace weft::studio {

/// The client's `DataChoice`. Its paths are confined.
struct DataChoice {
  explicit DataChoice(const Json& json);

  /// `options` says what the rows are for. Its columns and format are this choice's, unless it has a model's.
  Dataset load(DataOptions options) const;
  /// Float32 [height, width, 3], from 0 to 1.
  Tensor picture() const;

  bool is_picture = false;
  std::string source;
  /// A table's column, or a file.
  std::string target;
  TableChoice table;
};

/// Each pixel's (y, x), with the longer side from 0 to 1.
Tensor pixel_positions(Index height, Index width);

/// The client's `Sample`. A label is named from `classes`.
Json sample_of(const Dataset& data, Index row, const std::vector<std::string>& classes);

}  // namespace weft::studio
