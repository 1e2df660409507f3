#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weft/data/dataset.h"

namespace weft {

/// One row's answer beside the truth. For a classifier both are labels; of several outputs, they are the first's.
struct Prediction {
  /// In the data set.
  Index row = 0;
  double predicted = 0;
  /// Absent with no targets, and for a forecast past the end of the file.
  std::optional<double> actual{};
  /// For a series: the time of the window's last row.
  std::string after{};
};

/// Points for a plot of predicted against actual, or of a forecast, from `rows` or else from all. If there are more
/// than `most`, a series gives its last, and other data an even sample. To have the forecasts past a series' end, load
/// it without `needs_targets`.
std::vector<Prediction> predictions_of(const Model& model, const Dataset& data, Index most = 1000,
                                       std::span<const std::uint32_t> rows = {});

}  // namespace weft
