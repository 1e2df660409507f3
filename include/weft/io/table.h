#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/shape.h"

namespace weft {

enum class ColumnKind : std::uint8_t {
  number,
  /// A date, with or without a time of day.
  time,
  /// A time of day alone, such as 13:45.
  time_of_day,
  text
};

/// A cell as the file spells it. Lines count from 1.
struct Cell {
  Index line = 0;
  std::string text;
};

/// What a column holds. The values are in its `Table`.
struct Column {
  /// The header's cell without quotes and outer spaces, or "1", "2", … if there is none. No two are the same.
  std::string name;
  /// The one kind that every cell has, apart from the missing ones, or else text. An empty column is numbers.
  ColumnKind kind = ColumnKind::number;
  /// How many cells are empty, `NA`, `NaN`, `N/A` or `#N/A`, in any letter case.
  Index missing = 0;
  /// A text column's distinct texts, without outer spaces, in the order in which they first appear.
  std::vector<std::string> texts{};
  /// For a text column in which most cells are numbers, or most are times: the first cell that is not.
  std::optional<Cell> odd_cell{};
  /// Empty, unless the file leaves open what the cells mean, as 01/02/2024 or 1.234 can. Then it names the line, the
  /// value and the remedy, for whoever uses the column to throw. The values are one of the possible readings.
  std::string ambiguity{};
};

/// What is left out is told from the file. Where the file does not tell, reading it throws.
struct TableOptions {
  std::optional<char> separator{};
  /// '.' or ','.
  std::optional<char> decimal{};
  /// Whether 01/02/2024 is in February.
  std::optional<bool> day_first{};
  std::optional<bool> has_header{};
  /// The kind that the column of this name must have, if any. As text, "007" stays "007". For the other kinds, a cell
  /// that is neither missing nor of that kind throws, with its line and column. It is called from one thread.
  std::function<std::optional<ColumnKind>(std::string_view name)> kind_of{};
  /// Reads no more rows than these, for a preview.
  std::optional<Index> most_rows{};
};

inline constexpr std::int32_t missing_code = -1;
inline constexpr std::int64_t missing_time = std::numeric_limits<std::int64_t>::min();

/// The rows of a file, without its titles, header and empty rows.
///
/// Cells are kept in blocks of rows, in four bytes each wherever that loses nothing, as for short decimals. So a
/// caller that copies the rows into a tensor, and releases them as it goes, needs little more memory than the tensor.
/// The `read` functions fill `out` from row `first` on, and may be called from several threads at once.
class Table {
 public:
  struct Storage;
  explicit Table(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {}

  Index rows() const;
  const std::vector<Column>& columns() const;
  bool has_header() const;
  /// The line on which a row starts, from 1. It outlasts `release_rows_before`.
  Index line_of(Index row) const;

  /// The double nearest to what each cell spells, which is finite, or NaN for a missing one.
  void read_numbers(Index column, Index first, std::span<double> out) const;
  /// Microseconds since 1970 began, or since midnight for a time of day, or `missing_time`. A stated zone is taken off.
  void read_times(Index column, Index first, std::span<std::int64_t> out) const;
  /// Positions in the column's `texts`, or `missing_code`.
  void read_codes(Index column, Index first, std::span<std::int32_t> out) const;

  /// Gives the system back the memory of the blocks that end before `row`. They cannot be read again.
  void release_rows_before(Index row);

 private:
  std::shared_ptr<Storage> storage_;
};

/// Reads a table as people save them, a piece of the file at a time. An error names the file, the line and the column.
Table read_table(const std::filesystem::path& path, const TableOptions& options = {});

}  // namespace weft
