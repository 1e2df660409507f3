#pragma once

#include <functional>
#include <limits>
#include <span>

#include "data/categories.h"
#include "weft/io/table.h"
#include "weft/model/schema.h"

// Reading one column of a table.
namespace weft {

/// Few enough for a block of each of many columns to stay in the cache.
constexpr Index rows_per_block = 1024;
constexpr double microseconds_per_day = 86'400e6;

inline const Column& column_at(const Table& table, Index column) {
  return table.columns()[static_cast<std::size_t>(column)];
}

/// The whole of a text as a finite number, with either decimal mark.
std::optional<double> number_in(std::string text);
/// Whether it has digits, and otherwise only what numbers and times are written with.
bool looks_numeric(std::string_view text);
/// Where a cell is, as in `line 5, column "mass"`.
std::string place_of(const Table& table, Index column, Index line);

/// Throws the column's ambiguity, if it has one.
void require_one_meaning(const Column& column);

/// A column of numbers or times, without its missing cells.
struct NumberSurvey {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool are_whole = true;
  /// How many are greater, and less, than the one before, and the sum of those steps' sizes.
  Index rises = 0, falls = 0;
  double travel = 0;
};
/// Times count in days.
NumberSurvey survey_numbers(const Table& table, Index column);

/// A column's distinct cells, as `merge_spellings` gives them.
std::vector<Tally> tally_cells(const Table& table, Index column);

/// Fills a block of rows with the raw numbers of a feature.
using CellReader = std::function<void(Index first, std::span<double> out)>;
/// Hears of a cell that is none of the categories, which then reads as −1.
using UnknownCell = std::function<void(Index row, const std::string& text)>;

/// Throws if the column cannot be of the feature's kind, naming a cell that is not. `table` must outlive the reader.
CellReader reader_for(const Table& table, Index column, const Feature& feature, const UnknownCell& on_unknown = {});

/// Calls `visit` with the first row and the numbers of each block.
template <class Visit>
void for_each_block(const Table& table, const CellReader& read, const Visit& visit) {
  std::vector<double> block;
  for (Index first = 0; first < table.rows(); first += rows_per_block) {
    block.resize(static_cast<std::size_t>(std::min(rows_per_block, table.rows() - first)));
    read(first, block);
    visit(first, std::span<const double>(block));
  }
}

/// Numbers, times in `unit` microseconds, or the positions of texts. NaN is missing.
CellReader plain_reader(const Table& table, Index column, double unit = microseconds_per_day);

}  // namespace weft
