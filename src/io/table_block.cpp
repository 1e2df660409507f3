#include "io/table_block.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "io/cells.h"

namespace weft {
namespace {

std::string_view trimmed(std::string_view cell) {
  while (!cell.empty() && (cell.front() == ' ' || cell.front() == '\t')) cell.remove_prefix(1);
  while (!cell.empty() && (cell.back() == ' ' || cell.back() == '\t')) cell.remove_suffix(1);
  return cell;
}

class PieceParser {
 public:
  PieceParser(const TextPiece& piece, const TableFrame& frame, std::span<const ColumnPlan> plans)
      : frame_(frame), plans_(plans), codes_(plans.size()) {
    // A row has a byte for each column at least, so empty lines take no room.
    block_.stride = std::min<Index>(piece.lines, std::ssize(piece.text) / std::ssize(plans)) + 1;
    block_.narrow.resize(block_.stride * plans.size());
    block_.wide.resize(plans.size());
    parsed_.evidence.resize(plans.size());
    parsed_.texts.resize(plans.size());
  }

  /// Takes the cells of a row that may be empty.
  Index take(std::span<const std::string_view> cells, Index line) {
    std::size_t used = cells.size();
    while (used > 0 && cells[used - 1].empty()) --used;
    if (used == 0 || line <= frame_.skip || std::ranges::equal(cells.first(used), frame_.telling_header))
      return block_.rows;
    if (used > plans_.size() || cells.size() < plans_.size()) {
      fail("line {} has {} cells, but the {} has {}", line, used > plans_.size() ? used : cells.size(),
           frame_.has_header ? "header" : "first row", plans_.size());
    }
    auto& runs = block_.line_runs;
    if (runs.empty() || runs.back().second + block_.rows - runs.back().first != line)
      runs.emplace_back(block_.rows, line);
    for (std::size_t column = 0; column < plans_.size(); ++column) take_cell(column, cells[column], line);
    return ++block_.rows;
  }

  ParsedPiece finish() { return std::move(parsed_); }

 private:
  void take_cell(std::size_t column, std::string_view cell, Index line) {
    const auto [kind, way] = plans_[column];
    ColumnEvidence& evidence = parsed_.evidence[column];
    std::int32_t& narrow = block_.narrow[(column * block_.stride) + block_.rows];
    std::vector<std::int64_t>& wide = block_.wide[column];
    if (kind == ColumnKind::number) {
      if (const std::optional<ShortDecimal> decimal = evidence.take_if_short(cell, way, line)) {
        narrow = *decimal;
        if (!wide.empty()) wide.push_back(std::bit_cast<std::int64_t>(value_of(*decimal)));
        return;
      }
    }
    const CellMeanings meanings(cell);
    evidence.take(cell, meanings, line);
    if (kind == ColumnKind::text) {
      narrow = meanings.is_missing ? missing_code : code_of(column, cell);
    } else if (kind != ColumnKind::number) {
      wide.push_back(meanings.times[way].value_or(missing_time));
    } else if (!meanings.numbers[way] && wide.empty()) {
      narrow = missing_decimal;
    } else {
      for (const ShortDecimal earlier : block_.narrow_column(column).subspan(wide.size())) {
        wide.push_back(std::bit_cast<std::int64_t>(value_of(earlier)));
      }
      wide.push_back(std::bit_cast<std::int64_t>(meanings.numbers[way].value_or(value_of(missing_decimal))));
    }
  }

  std::int32_t code_of(std::size_t column, std::string_view cell) {
    std::vector<std::string>& texts = parsed_.texts[column];
    const auto [entry, is_new] = codes_[column].try_emplace(std::string(cell), texts.size());
    if (is_new) texts.push_back(entry->first);
    return entry->second;
  }

  const TableFrame& frame_;
  std::span<const ColumnPlan> plans_;
  std::vector<std::unordered_map<std::string, std::int32_t>> codes_;
  ParsedPiece parsed_;
  TableBlock& block_ = parsed_.block;
};

}  // namespace

ParsedPiece parse_piece(const TextPiece& piece, const TableFrame& frame, std::span<const ColumnPlan> plans,
                        Index most_rows) {
  PieceParser parser(piece, frame, plans);
  std::vector<std::string_view> cells;
  if (frame.separator == ' ' || piece.text.find('"') != std::string::npos) {
    for_each_row(piece.text, frame.separator, 0, [&](const CellRow& row) {
      const Index line = piece.first_line + row.line - 1;
      if (row.is_unclosed) fail("line {}, column {}: its quote is never closed", line, row.width);
      cells.resize(row.width);
      std::fill(std::ranges::transform(row.cells, cells.begin(), trimmed).out, cells.end(), "");
      return parser.take(cells, line) < most_rows;
    });
    return parser.finish();
  }
  // Without quotes there is nothing for libcsv to do, and cutting in place is three times as fast.
  const char* const end = piece.text.data() + piece.text.size();
  Index line = piece.first_line;
  for (const char* next = piece.text.data(); next <= end; ++next) {
    const char* const start = next;
    // The string's own null byte ends the last cell.
    while (*next != frame.separator &&
           (static_cast<unsigned char>(*next) > '\r' || (*next != '\n' && *next != '\r' && *next != '\0')))
      ++next;
    cells.push_back(trimmed({start, next}));
    if (next != end && *next == frame.separator) continue;
    if (parser.take(cells, line++) >= most_rows) break;
    cells.clear();
    if (*next == '\r' && next[1] == '\n') ++next;
  }
  return parser.finish();
}

}  // namespace weft
