#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weft/io/table.h"

namespace weft {

/// Where a table lies in its file.
struct TableFrame {
  char separator = ',';
  /// The lines of titles and header.
  Index skip = 0;
  bool has_header = false;
  std::vector<std::string> names{};
  /// The header's cells, if no row of data could be the same. Files that were joined have them again.
  std::vector<std::string> telling_header{};
};

/// From the first lines of a file. Throws if they hold no table.
TableFrame find_frame(std::string_view text, const TableOptions& options);

}  // namespace weft
