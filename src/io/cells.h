#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.h"

// Delimited text as rows of cells, whatever they mean.
namespace weft {

/// The whole file without a byte-order mark. UTF-16 that has one becomes UTF-8, and other text stays as it is.
std::string read_table_text(InputFile& file);

void require_no_null_bytes(std::string_view text);

/// Makes each line one cell.
constexpr char no_separator = '\0';

struct CellRow {
  /// Where it starts, from 1.
  Index line = 0;
  /// Without quotes and the spaces around them, up to the last that is not empty.
  std::vector<std::string> cells;
  /// How many there were with the empty ones at the end.
  std::size_t width = 0;
  /// Whether its last cell opens a quote that takes the rest of the file.
  bool is_unclosed = false;
};

/// Calls `visit` with each row that is not empty, after the first `skip` lines, until it gives false.
/// Spaces in a run count as one separator.
void for_each_row(std::string_view text, char separator, Index skip, const std::function<bool(const CellRow&)>& visit);

/// The first of tab, semicolon, comma and space that parts the rows near the top, or else `no_separator`.
char find_separator(std::string_view text, Index skip);

}  // namespace weft
