#pragma once

#include <vector>

#include "model/draft.h"
#include "weft/model/check.h"

namespace weft {

/// Rewrites the sizes that hold the batch, in a draft whose graph is `checked.graph`. It finds them by following the
/// shapes for two sets of inputs, `original` and `larger`, which differ in their batch alone. The result is a guess, to
/// be tried. Throws if some node cannot take the larger batch.
void rewrite_batch_sizes(Draft& draft, const CheckedGraph& checked, const std::vector<Shape>& original,
                         const std::vector<Shape>& larger);

}  // namespace weft
