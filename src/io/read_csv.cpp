#include <algorithm>
#include <array>

#include "io/cell_numbers.h"
#include "io/cells.h"
#include "weft/io/csv.h"

namespace weft {
namespace {

struct PlacedCell {
  Index line = 0;
  std::size_t column = 0;
  std::string text{};
};

std::string describe(const PlacedCell& cell) {
  const std::string_view text = std::string_view(cell.text).substr(0, cell.text.find_first_of("\r\n"));
  return fmt::format("line {}, column {}: \"{:.40}\"", cell.line, cell.column + 1, text);
}

/// Whether a cell that may be no number was still meant as one, or as a missing one.
bool resembles_number(std::string_view cell) {
  constexpr std::array<std::string_view, 10> missing{"NA",   "N/A",  "n/a",     "null",    "NULL",
                                                     "None", "#N/A", "#DIV/0!", "#VALUE!", "#REF!"};
  if (cell.empty()) return false;
  if (std::ranges::count(missing, cell) > 0 || plain_number(cell, '.') || cell == "-" || cell == "?") return true;
  if (cell >= "\uff10" && cell < "\uff1a") return true;  // Full-width digits.
  // A digit before any letter, so that signs and currencies do not matter.
  const auto is_letter = [](char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; };
  const std::size_t digit = cell.find_first_of("0123456789");
  constexpr std::size_t longest_prefix = 4;
  return digit <= longest_prefix && !cell.starts_with('#') && std::ranges::none_of(cell.substr(0, digit), is_letter);
}

/// Where a file's numbers are and how they are written, for one separator. Throws if they are not a table.
class Survey {
 public:
  Survey(std::string_view text, char separator, const CsvOptions& options)
      : text_(text), separator_(separator), options_(options) {
    for_each_row(text, separator, options.skip.value_or(0), [&](const CellRow& row) {
      take(row);
      return true;
    });
    if (rows_ == 0 && doubtful_) fail_on_text(*doubtful_, /*is_above=*/true);
    if (rows_ == 0) fail("it has no row of numbers");
  }

  Shape shape() const { return {rows_, end_column_ - first_column_}; }
  Index first_line() const { return first_line_; }
  /// Whether the row above the numbers has a cell for each column.
  bool has_header() const { return header_width_ == end_column_; }
  bool may_have_decimal_commas() const { return !only_with_[0]; }

  Tensor read() const {
    const char mark = decimal_mark();
    Tensor values = Tensor::uninitialized(shape(), options_.type);
    std::byte* next = values.mutable_bytes().data();
    for_each_row(text_, separator_, first_line_ - 1, [&](const CellRow& row) {
      for (std::size_t column = first_column_; column < end_column_; ++column) {
        if (!store_number(plain_number(row.cells[column], mark).value(), options_.type, next)) {
          fail("{} does not fit {}", describe({row.line, column, row.cells[column]}), options_.type);
        }
        next += size_of(options_.type);
      }
      return true;
    });
    return values;
  }

 private:
  /// The cell's number with each of `decimal_marks` that the options allow.
  std::array<std::optional<std::string>, 2> readings_of(std::string_view cell) const {
    const auto with = [&](char mark) {
      return options_.decimal.value_or(mark) == mark ? plain_number(cell, mark) : std::nullopt;
    };
    return {with(decimal_marks[0]), with(decimal_marks[1])};
  }

  bool is_text(std::string_view cell) const {
    const auto readings = readings_of(cell);
    return !cell.empty() && !readings[0] && !readings[1];
  }

  [[noreturn]] void fail_on_text(const CellRow& row, bool is_above) const {
    const auto cell = std::ranges::find_if(row.cells, [&](const std::string& text) { return is_text(text); });
    fail("{} is not a number{}", describe({row.line, static_cast<std::size_t>(cell - row.cells.begin()), *cell}),
         is_above ? fmt::format(": if that line is a title or a header, give skip={}", row.line) : "");
  }

  void take(const CellRow& row) {
    if (row.is_unclosed) fail("line {}, column {}: its quote is never closed", row.line, row.width);
    if (rows_ == 0) {
      if (!options_.skip && std::ranges::any_of(row.cells, [&](const std::string& cell) { return is_text(cell); })) {
        return take_heading(row);
      }
      start_at(row);
    }
    for (std::size_t column = 0; column < row.cells.size(); ++column) take_cell(row, column);
    if (row.cells.size() != end_column_) {
      const bool is_short = row.cells.size() < end_column_;
      fail_on_gap(is_short ? row.line : first_line_, std::min(row.cells.size(), end_column_),
                  is_short ? first_line_ : row.line);
    }
    ++rows_;
  }

  [[noreturn]] static void fail_on_gap(Index line, std::size_t column, Index full_line) {
    fail("line {}, column {}: a number is missing, where line {} has one", line, column + 1, full_line);
  }

  /// A row of words alone is a title or a header, and so is all above it. Any other may be a first row with a mistake.
  void take_heading(const CellRow& row) {
    // In a single column no neighbour gives "about 1.5" away, but it comes right under the header.
    const std::string_view first = row.cells.front();
    const bool ends_in_number = row.cells.size() == 1 && header_width_ == 1 && row.line == header_line_ + 1 &&
                                !is_text(first.substr(first.rfind(' ') + 1));
    header_width_ = row.cells.size();
    header_line_ = row.line;
    if (!ends_in_number && std::ranges::none_of(row.cells, resembles_number)) {
      doubtful_.reset();
    } else if (!doubtful_ || row.cells.size() > doubtful_->cells.size()) {
      doubtful_ = row;
    }
  }

  void start_at(const CellRow& row) {
    if (doubtful_ && (doubtful_->cells.size() >= row.cells.size() || resembles_number(doubtful_->cells.front()))) {
      fail_on_text(*doubtful_, /*is_above=*/true);
    }
    first_line_ = row.line;
    while (row.cells[first_column_].empty()) ++first_column_;
    end_column_ = row.cells.size();
  }

  void take_cell(const CellRow& row, std::size_t column) {
    const std::string& text = row.cells[column];
    if (text.empty()) {
      if (column < first_column_ || column >= end_column_) return;
      if (row.line == first_line_) fail("line {}, column {}: a number is missing", row.line, column + 1);
      fail_on_gap(row.line, column, first_line_);
    }
    const auto readings = readings_of(text);
    if (!readings[0] && !readings[1]) fail_on_text(row, /*is_above=*/false);
    if (column < first_column_) fail_on_gap(first_line_, column, row.line);
    if (readings[0] == readings[1]) return;
    std::optional<PlacedCell>& first = readings[0] && readings[1] ? two_ways_ : only_with_[readings[0] ? 0 : 1];
    if (!first) first = PlacedCell{row.line, column, text};
    if (readings[0] && readings[1] && text.find(',') != std::string::npos) has_comma_both_ways_ = true;
  }

  char decimal_mark() const {
    if (options_.decimal) return *options_.decimal;
    if (only_with_[0] && only_with_[1]) {
      fail("it mixes decimal marks: {} has a point, but {} has a comma", describe(*only_with_[0]),
           describe(*only_with_[1]));
    }
    if (only_with_[0] || only_with_[1]) return decimal_marks[only_with_[0] ? 0 : 1];
    // Semicolons come from the countries where a point groups thousands.
    if (two_ways_ && (has_comma_both_ways_ || separator_ == ';')) {
      fail("{} may be {} or {}: give decimal=point or decimal=comma", describe(*two_ways_),
           *plain_number(two_ways_->text, '.'), *plain_number(two_ways_->text, ','));
    }
    return '.';
  }

  std::string_view text_;
  char separator_;
  const CsvOptions& options_;
  Index rows_ = 0;
  Index first_line_ = 0;
  std::size_t first_column_ = 0;
  std::size_t end_column_ = 0;
  std::size_t header_width_ = 0;
  Index header_line_ = 0;
  std::optional<CellRow> doubtful_;
  /// The first cell that is a number with only one of `decimal_marks`, and the first that is another number with each.
  std::array<std::optional<PlacedCell>, 2> only_with_;
  std::optional<PlacedCell> two_ways_;
  bool has_comma_both_ways_ = false;
};

std::optional<Survey> survey_if_table(std::string_view text, char separator, const CsvOptions& options) {
  try {
    return Survey(text, separator, options);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// A comma or a space may also stand inside a number, in a file of one column.
Survey survey_for(std::string_view text, const CsvOptions& options) {
  const char separator = options.separator ? *options.separator : find_separator(text, options.skip.value_or(0));
  const bool is_comma = separator == ',';
  if (options.separator || !(separator == ' ' || (is_comma && is_floating(options.type)))) {
    return {text, separator, options};
  }
  const std::optional<Survey> parted = survey_if_table(text, separator, options);
  if (parted && is_comma && parted->shape()[1] > 2) return *parted;
  std::optional<Survey> whole = survey_if_table(text, no_separator, options);
  if (whole &&
      ((is_comma && !whole->may_have_decimal_commas()) || (parted && parted->first_line() < whole->first_line()))) {
    whole.reset();
  }
  if (whole && is_comma && options.decimal == ',') return *whole;

  const auto suits = [&](const std::optional<Survey>& one) {
    return one && (!options.accepts || options.accepts(one->shape()));
  };
  if (!suits(whole)) return parted ? *parted : Survey(text, separator, options);
  if (options.accepts && !suits(parted)) return *whole;
  if (parted && is_comma && parted->has_header()) return *parted;
  fail("from line {} on, each line may be one number or several: give {}", whole->first_line(),
       is_comma ? "decimal=comma for one, or separator=comma" : "separator=comma for one, or separator=space");
}

}  // namespace

Tensor read_csv(const std::filesystem::path& path, const CsvOptions& options) {
  if (options.decimal && std::ranges::count(decimal_marks, *options.decimal) == 0) {
    fail("read_csv: the decimal mark is a point or a comma, not '{}'", *options.decimal);
  }
  const DeviceScope on_host(host_device());
  return read_file(path, [&](InputFile& file) {
    const std::string text = read_table_text(file);
    return survey_for(text, options).read();
  });
}

}  // namespace weft
