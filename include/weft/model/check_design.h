#pragma once

#include <string>
#include <vector>

#include "weft/model/check.h"
#include "weft/model/design.h"

namespace weft {

/// What checking learns of a set.
struct CheckedSet {
  /// Those that have no fault.
  Attributes variables{};
  /// In the set's order. Their faults include those of sources, buffers and output files.
  std::vector<CheckedGraph> graphs{};
  /// Those of the variables and the graphs' names.
  std::vector<Fault> faults{};
};

struct CheckedDesign {
  std::vector<CheckedSet> sets{};
  /// All of them. Where there are several sets or graphs, a message starts with which: `set "a": graph "b": node …`.
  std::vector<Fault> faults{};
};

/// Finds every fault of every set and graph, active or not, that does not follow from another. It opens no file.
CheckedDesign examine_design(const Design& design);
/// The same, but throws the faults.
CheckedDesign check_design(const Design& design);

}  // namespace weft
