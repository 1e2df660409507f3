#pragma once

#include "studio/api.h"
#include "weft/data/load.h"

// What the page says and is told about tables and time series.
namespace weft::studio {

/// The parts of the client's `DataChoice` that only a table has.
struct TableChoice {
  explicit TableChoice(const Fields& data);

  DataOptions options;
  /// The same, as `weft train`'s options with their values.
  std::vector<std::pair<std::string, std::string>> words;
};

/// A table's row by its first columns, as "area 82, district North", or a window by its last time.
std::string describe_row(const Dataset& data, Index row);

/// The client's `PlottedAnswer`s.
Json plotted_answers(const Model& model, const Dataset& data);

}  // namespace weft::studio
