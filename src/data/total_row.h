#pragma once

#include <optional>

#include "weft/io/table.h"

namespace weft {

/// The row among a table's last few that adds up those above it, as a spreadsheet's totals do. It is told by its
/// numbers, since its label may be in any language, or absent.
std::optional<Index> find_total_row(const Table& table);

}  // namespace weft
