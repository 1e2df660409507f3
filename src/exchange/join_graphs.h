#pragma once

#include "model/draft.h"
#include "weft/model/weighted_design.h"

namespace weft {

/// A set's active graphs as one, with the variables' values put in and a weight for every node. An input that an
/// earlier graph feeds is replaced by that graph's output. Inputs of one name become one, if they are declared alike.
///
/// Throws the graphs' faults, but for those of operators that import kept without knowing them.
Draft join_graphs(const WeightedDesign& weighted, const DesignSet& set, const TextMap& overrides);

}  // namespace weft
