#include "train/series_score.h"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// On a series with nothing to learn, a model that lies z standard errors the lucky way saves at most z² / rows of the
/// squared error. This z² leaves room for choosing the best of many epochs.
constexpr double luck = 8;
constexpr double least_gain = 0.01;

}  // namespace

void compare_with_last_value(Score& score, const Series& series, std::span<const std::uint32_t> windows) {
  const auto count = static_cast<double>(windows.size());
  double same = 0, mean = 0, mean_square = 0;
  for (const std::uint32_t window : windows) {
    const auto last = static_cast<std::size_t>(series.last_row(window));
    const double change = series.values[last + static_cast<std::size_t>(series.horizon)] - series.values[last];
    same += change == 0 ? 1 : 0;
    mean += change / count;
    mean_square += change * change / count;
  }
  score.repeats_last_value = true;
  if (score.is_accuracy) {
    score.to_beat = std::max(same / count, score.baseline.value_or(0));
    score.baseline = same / count;
    return;
  }
  // Forecasts that overlap share their errors.
  const double margin = std::max(luck * static_cast<double>(series.horizon) / count, least_gain);
  score.baseline = std::sqrt(mean_square);
  score.to_beat = std::sqrt(std::max(mean_square - (mean * mean), 0.0) / (1 + margin));
}

}  // namespace weft
