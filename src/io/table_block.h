#pragma once

#include <vector>

#include "io/table_cell.h"
#include "io/table_frame.h"
#include "io/table_pieces.h"

namespace weft {

/// The rows of one piece of a file.
struct TableBlock {
  Index first_row = 0;
  Index rows = 0;
  /// Each run of rows on consecutive lines, as its first row here and that row's line.
  std::vector<std::pair<Index, Index>> line_runs{};
  /// The room that each column has in `narrow`.
  Index stride = 0;
  /// Short decimals, or the codes of texts.
  std::vector<std::int32_t> narrow{};
  /// For each column that needs them instead: times, or the bits of doubles.
  std::vector<std::vector<std::int64_t>> wide{};

  std::span<std::int32_t> narrow_column(std::size_t column) { return std::span(narrow).subspan(column * stride, rows); }
};

struct Table::Storage {
  std::vector<Column> columns;
  std::vector<TableBlock> blocks;
  Index rows = 0;
  bool has_header = false;
  std::size_t released_blocks = 0;
};

struct ParsedPiece {
  TableBlock block;
  std::vector<ColumnEvidence> evidence;
  /// For each text column, what this block's codes stand for.
  std::vector<std::vector<std::string>> texts;
};

/// A cell that does not suit its column's plan is stored as missing, and shows in the evidence.
ParsedPiece parse_piece(const TextPiece& piece, const TableFrame& frame, std::span<const ColumnPlan> plans,
                        Index most_rows);

}  // namespace weft
