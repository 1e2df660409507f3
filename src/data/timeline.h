#pragma once

#include "data/open_table.h"

namespace weft {

/// The order in time of a table's rows.
struct Timeline {
  Series::Clock clock = Series::Clock::number;
  /// Oldest first. Empty if the table has no times.
  std::vector<double> times{};
  /// The table's row at each place. Empty if the rows are in order.
  std::vector<Index> order{};
  /// The seconds between the latest rows that are evenly spaced, or 0.
  double spacing = 0;
};

/// Notes a change of order, repeated times and a change of spacing. Throws on a row that lacks its time.
Timeline timeline_of(const OpenTable& source);

/// Whether two spacings differ by more than those of months do.
bool differ(double spacing, double other);
/// As in "4 hours".
std::string describe_spacing(double seconds);

}  // namespace weft
