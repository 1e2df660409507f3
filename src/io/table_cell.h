#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "weft/io/table.h"

// What one cell of a table may mean, and what all the cells of a column tell about it.
namespace weft {

/// A decimal of up to eight digits in four bytes: its digits, times 16, plus how many follow the mark.
using ShortDecimal = std::int32_t;
constexpr ShortDecimal missing_decimal = 15;

double value_of(ShortDecimal decimal);

/// Numbers and dates may be read in two ways: with a point or a comma, and with the day or the month first.
struct CellMeanings {
  explicit CellMeanings(std::string_view cell);

  bool is_missing = false;
  ColumnKind kind = ColumnKind::text;
  std::array<std::optional<double>, 2> numbers;
  std::array<std::optional<std::int64_t>, 2> times;
};

/// How a column's cells are stored.
struct ColumnPlan {
  ColumnKind kind = ColumnKind::number;
  /// 1 for a decimal comma, or for the month first.
  int way = 0;

  bool operator==(const ColumnPlan&) const = default;
};

/// What a column's cells have been, whatever its plan.
class ColumnEvidence {
 public:
  void take(std::string_view cell, const CellMeanings& meanings, Index line);
  /// The cell as a number in this way, if it is short and plain, as most are. It then counts as taken.
  std::optional<ShortDecimal> take_if_short(std::string_view cell, int way, Index line);
  /// Adds the cells that follow.
  void append(const ColumnEvidence& later);

  Index missing() const { return missing_; }
  /// The kind of more than half of the cells that are not missing, or else text.
  ColumnKind usual_kind() const;
  /// The way that some cell of this kind demands: the first one's, if they disagree.
  std::optional<int> demanded_way(ColumnKind kind) const;
  /// The first cell that is neither missing nor readable by this plan.
  std::optional<Cell> first_misfit(ColumnPlan plan) const;
  /// The first cell of this kind whose two readings differ.
  const std::optional<Cell>& first_doubtful(ColumnKind kind) const { return of(kind).two_ways; }

 private:
  struct OfKind {
    Index count = 0;
    std::optional<Cell> first, two_ways;
    std::array<std::optional<Cell>, 2> only;
  };

  const OfKind& of(ColumnKind kind) const { return kinds_[static_cast<std::size_t>(kind)]; }
  void count(ColumnKind kind, std::array<bool, 2> readable, bool differ, std::string_view cell, Index line);

  std::array<OfKind, 4> kinds_;
  Index missing_ = 0;
};

}  // namespace weft
