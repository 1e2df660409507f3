#pragma once

#include "model/draft.h"
#include "weft/train/new_model.h"

// The nodes between a graph's scaled pixels and its first layer.
namespace weft {

/// Adds what `options.normalization` asks for. A flat input takes the shape of a folder's pictures, so that the model
/// remembers their size.
void add_normalization(Draft& draft, const Dataset& data, const ModelOptions& options);

/// Adds the flips and shifts that the options ask for, in place of any that the graph has.
void add_augmentation(Draft& draft, const Dataset& data, const ModelOptions& options);

}  // namespace weft
