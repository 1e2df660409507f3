#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weft/shape.h"

namespace weft {

/// A column that a model reads, as one raw number for each row. NaN stands for a missing cell.
struct Feature {
  enum class Kind : std::uint8_t {
    number,
    /// The number is a position in `categories`.
    category,
    /// Days since 1970 began.
    date,
    /// The same, with the time of day as a fraction.
    time,
    /// That fraction alone.
    time_of_day,
  };

  std::string name;
  Kind kind = Kind::number;
  std::vector<std::string> categories{};
  /// Whether the network also learns from this cell's being missing.
  bool flags_missing = false;

  bool operator==(const Feature&) const = default;
};

std::string_view name_of(Feature::Kind kind);

/// How a table's columns become a model's raw rows: [features], or for a series, [window, features], oldest first.
struct Schema {
  std::vector<Feature> features;
  std::string target;
  /// Whether the target's cells are the names of the model's classes, or else numbers.
  bool has_classes = false;
  /// The rows that one answer sees, or 0 if rows are independent.
  Index window = 0;
  /// How many rows after the window's last the target is taken.
  Index horizon = 0;
  /// The seconds between the rows of the series that it was trained on, or 0 if that is not known.
  double spacing = 0;
  /// If the names are positions, because the file had no header: how many columns it had. Otherwise 0.
  Index unnamed_columns = 0;

  bool operator==(const Schema&) const = default;
};

}  // namespace weft
