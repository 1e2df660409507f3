#pragma once

#include "data/cells.h"

namespace weft {

/// What a column is taken for when nothing is said of it.
struct Verdict {
  Feature::Kind kind = Feature::Kind::number;
  /// Why it should be no feature, such as "an identifier".
  std::string left_out{};
  /// Names a bad cell, which keeps it from being used.
  std::string problem{};
  /// Filled for numbers and times.
  NumberSurvey numbers{};
};

/// `holds_categories` is the user's word, which settles the kind.
Verdict judge_column(const Table& table, Index column, bool holds_categories = false);

/// A warning about a text column whose cells may not be what was meant, or nothing.
std::string doubt_about(const Table& table, Index column);

/// The commonest categories, in the order of `tally_cells`.
std::vector<std::string> categories_of(const Table& table, Index column);

}  // namespace weft
