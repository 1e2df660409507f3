#pragma once

#include "model/draft.h"

// Rewrites that keep a graph's results, and make it read like one that was written by hand.
namespace weft {

/// Works out the nodes that only rearrange stored tensors, and turns wires from stored tensors into attributes.
void fold_constants(Draft& draft);

/// Turns a product, a convolution or a normalization whose weights are stored into a layer that owns them.
/// One is left as it is if it is in a body, if its weights are shared, or if its input's shape is not known.
void fold_layers(Draft& draft);

}  // namespace weft
