#include "data/total_row.h"

#include <algorithm>
#include <cmath>

#include "data/cells.h"

namespace weft {
namespace {

/// Means and counts may follow the totals.
constexpr Index most_summary_rows = 4;
/// A column that doubles in each row also ends in nearly the sum of the rest, but at twice their largest.
constexpr double least_lead = 3;
/// Cells are saved as they are shown, which is rounded.
constexpr double rounding_allowance = 1e-3;

struct Addends {
  double sum = 0, largest = 0;
};

/// Of the cells above `row`. It stops early once a magnitude passes `most`.
Addends addends_above(const Table& table, Index column, Index row, double most) {
  Addends above;
  std::vector<double> block;
  for (Index first = 0; first < row && above.largest <= most; first += rows_per_block) {
    block.resize(static_cast<std::size_t>(std::min(rows_per_block, row - first)));
    table.read_numbers(column, first, block);
    for (const double value : block) {
      if (!std::isnan(value)) above = {above.sum + value, std::max(above.largest, std::abs(value))};
    }
  }
  return above;
}

bool is_sum_of(double value, const Addends& above) {
  return std::abs(value - above.sum) <= rounding_allowance * std::abs(value);
}

bool holds_totals(const Table& table, Index row) {
  std::vector<std::pair<Index, double>> cells;
  for (Index column = 0; column < std::ssize(table.columns()); ++column) {
    if (column_at(table, column).kind != ColumnKind::number) continue;
    double value = 0;
    table.read_numbers(column, row, {&value, 1});
    if (!std::isnan(value)) cells.emplace_back(column, value);
  }
  const auto is_outlying_sum = [&](const std::pair<Index, double>& cell) {
    const double most = std::abs(cell.second) / least_lead;
    if (most == 0) return false;
    const Addends above = addends_above(table, cell.first, row, most);
    return above.largest <= most && is_sum_of(cell.second, above);
  };
  if (std::ranges::none_of(cells, is_outlying_sum)) return false;
  // Among many columns of rare counts, one may add up by chance.
  Index votes = 0;
  for (const auto& [column, value] : cells) {
    const Addends above = addends_above(table, column, row, std::numeric_limits<double>::infinity());
    if (value != 0 || above.largest != 0) votes += is_sum_of(value, above) ? 1 : -1;
  }
  return votes >= 0;
}

}  // namespace

std::optional<Index> find_total_row(const Table& table) {
  // In fewer rows, whole numbers add up by chance.
  constexpr Index least_rows_above = 10;
  for (Index row = std::max(least_rows_above, table.rows() - most_summary_rows); row < table.rows(); ++row) {
    if (holds_totals(table, row)) return row;
  }
  return std::nullopt;
}

}  // namespace weft
