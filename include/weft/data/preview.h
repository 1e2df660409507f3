#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "weft/data/load.h"

namespace weft {

struct ColumnPreview {
  std::string name;
  /// What it is, or would be, as a feature.
  Feature::Kind kind = Feature::Kind::number;
  /// Why it is not a feature unless named, such as "an identifier". Empty if it is one.
  std::string left_out{};
  /// What loading throws if it is used, such as a bad cell's line.
  std::string problem{};
  Index missing = 0;
  /// For categories.
  Index distinct = 0;
  /// For numbers.
  double low = 0, high = 0;
  /// The first rows' cells. A missing one is empty.
  std::vector<std::string> cells{};
};

struct TablePreview {
  /// Those that were read, which `DataOptions::format.most_rows` limits.
  Index rows = 0;
  std::vector<ColumnPreview> columns{};
};

/// What `load_data` would make of each column. Of the options, it heeds `categories` and `format`.
TablePreview preview_table(const std::filesystem::path& path, const DataOptions& options = {}, Index shown_rows = 8);

}  // namespace weft
