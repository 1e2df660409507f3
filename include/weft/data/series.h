#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/shape.h"

namespace weft {

/// The rows behind a data set of windows, oldest first. Window w holds the rows from w to `last_row(w)`.
struct Series {
  enum class Clock : std::uint8_t { number, date, time, time_of_day };

  Index window = 1;
  Index horizon = 1;
  Clock clock = Clock::number;
  /// Each row's time in microseconds, or its plain number. Empty if the file has no times.
  std::vector<double> times{};
  /// Each row's target, or the latest one before it: a value or a class's label. NaN where there is none.
  std::vector<double> values{};
  /// The windows whose own target is in the file. Only these are trained on and scored.
  std::vector<std::uint32_t> answered{};

  Index last_row(Index position) const { return position + window - 1; }
  /// As in "2024-03-01 13:45:00", or with no times, the row's number from 1.
  std::string time_of(Index row) const;
};

}  // namespace weft
