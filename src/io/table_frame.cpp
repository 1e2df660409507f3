#include "io/table_frame.h"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "io/cells.h"
#include "io/table_cell.h"

namespace weft {
namespace {

using Rows = std::span<const CellRow>;

constexpr std::size_t sample_rows = 200;
constexpr std::size_t most_titles = 50;
constexpr std::size_t most_columns = 100'000;

std::vector<CellRow> first_rows(std::string_view text, char separator) {
  std::vector<CellRow> rows;
  for_each_row(text, separator, 0, [&](const CellRow& row) {
    if (row.width > most_columns) fail("line {} has more than {} columns", row.line, most_columns);
    rows.push_back(row);
    return rows.size() < sample_rows;
  });
  if (rows.empty()) fail("it has no rows");
  return rows;
}

bool is_value(std::string_view cell) { return CellMeanings(cell).kind != ColumnKind::text; }
bool is_word(std::string_view cell) { return !CellMeanings(cell).is_missing && !is_value(cell); }
bool has_value(const CellRow& row) { return std::ranges::any_of(row.cells, is_value); }
std::size_t filled(const CellRow& row) { return row.cells.size() - std::ranges::count(row.cells, ""); }

std::string_view cell_at(const CellRow& row, std::size_t column) {
  return column < row.cells.size() ? std::string_view(row.cells[column]) : "";
}

/// Whether more than half of a column's cells are numbers or times, the missing ones apart.
bool holds_values(Rows rows, std::size_t column) {
  const auto count = [&](auto test) {
    return std::ranges::count_if(rows, [&](const CellRow& row) { return test(cell_at(row, column)); });
  };
  return count(is_value) > count(is_word);
}

bool has_word_above_values(const CellRow& row, Rows below) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (is_word(row.cells[column]) && holds_values(below, column)) return true;
  }
  return false;
}

bool is_header(const CellRow& row, Rows below) {
  if (has_word_above_values(row, below)) return true;
  std::size_t repeated = 0;
  bool counts_from_zero = row.cells.size() >= 3 && !below.empty();
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string& cell = row.cells[column];
    repeated +=
        std::ranges::any_of(below, [&](const CellRow& other) { return cell_at(other, column) == cell; }) ? 1 : 0;
    counts_from_zero = counts_from_zero && cell == std::to_string(column);
  }
  // pandas numbers the columns that have no names. Among words alone, names are those that do not come again.
  const auto is_whole = [](const CellRow& other) {
    return std::ranges::all_of(other.cells,
                               [](const auto& cell) { return cell.find_first_of(".,") == std::string::npos; });
  };
  return (counts_from_zero && !std::ranges::all_of(below, is_whole)) || (!has_value(row) && repeated == 0);
}

/// The rows from the header on. A title is narrower than the table, or much emptier.
Rows without_titles(Rows rows) {
  const Rows body = rows.subspan(std::min(rows.size() / 2, most_titles));
  const std::size_t width = body[body.size() / 2].width;
  const std::size_t fullest = filled(*std::ranges::max_element(body, {}, filled));
  const auto is_full_of_words = [&](const CellRow& row) { return filled(row) + 1 >= fullest && !has_value(row); };
  for (std::size_t place = 0; place + 1 < rows.size() && place < most_titles; ++place) {
    const CellRow& row = rows[place];
    const CellRow& next = rows[place + 1];
    const bool is_title = fullest == 1 ? !has_value(row) && !has_value(next) && holds_values(body, 0)
                                       : std::ranges::any_of(row.cells, is_word) && filled(row) < fullest &&
                                             (filled(row) == 1 || 2 * row.width <= width ||
                                              (is_full_of_words(next) && filled(next) > filled(row)) ||
                                              (row.width < width && row.cells.size() < fullest && has_value(row)));
    // pandas leaves the first name of a header empty.
    if (!is_title || (row.cells.front().empty() && row.cells.size() == fullest)) return rows.subspan(place);
  }
  return rows.last(1).front().line == rows.front().line || rows.size() > most_titles ? rows : rows.last(1);
}

/// A header of one cell over lines such as "1,5".
bool is_one_column_with_commas(std::string_view text) {
  const std::vector<CellRow> lines = first_rows(text, no_separator);
  const auto is_number = [](const CellRow& line) { return CellMeanings(line.cells.front()).numbers[1].has_value(); };
  const auto first = std::ranges::find_if(lines, is_number);
  return first != lines.begin() && first != lines.end() && std::all_of(first, lines.end(), is_number) &&
         std::prev(first)->cells.front().find(',') == std::string::npos;
}

std::vector<std::string> names_for(const CellRow* header, std::size_t count) {
  std::vector<std::string> names;
  std::unordered_set<std::string> taken;
  for (std::size_t column = 0; column < count; ++column) {
    std::string name(header != nullptr ? cell_at(*header, column) : "");
    if (name.empty()) name = std::to_string(column + 1);
    while (!taken.insert(name).second) name += fmt::format(" ({})", column + 1);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace

TableFrame find_frame(std::string_view text, const TableOptions& options) {
  TableFrame frame{.separator = options.separator ? *options.separator : find_separator(text, 0)};
  if (!options.separator && frame.separator == ',' && is_one_column_with_commas(text)) frame.separator = no_separator;
  const std::vector<CellRow> sample = first_rows(text, frame.separator);
  const Rows rows = without_titles(sample);
  frame.has_header = options.has_header.value_or(is_header(rows.front(), rows.subspan(1)));
  if (frame.has_header && rows.size() == 1) fail("it has a header on line {}, but no rows", rows.front().line);
  frame.skip = rows[frame.has_header ? 1 : 0].line - 1;
  // A longer row than the first is a mistake, unless the first ends in empty cells.
  std::size_t count = 0;
  for (const CellRow& row : rows) count = std::max(count, std::min(row.cells.size(), rows.front().width));
  frame.names = names_for(frame.has_header ? &rows.front() : nullptr, count);
  if (frame.has_header && has_word_above_values(rows.front(), rows.subspan(1)))
    frame.telling_header = rows.front().cells;
  return frame;
}

}  // namespace weft
