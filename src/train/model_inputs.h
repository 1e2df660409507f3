#pragma once

#include "model/draft.h"

// Fitting the start of a graph of one input to a data set.
namespace weft {

/// Gives the free sizes after the batch the values that they have in the data's rows. Tells whether there were any.
bool fix_row_sizes(Graph::Input& input, const Shape& row);

/// Whether a trained graph begins by shrinking its input at least 16 times, as one that takes raw pixels does.
bool shrinks_its_input(const Draft& draft);

/// Multiplies the input first, unless the graph has preprocessing of its own. Tells whether it did.
bool add_scaling(Draft& draft, double scale);

/// Makes a checked graph compute in `type` wherever it computed in its input's type.
void convert_type(Graph& graph, DType type);

}  // namespace weft
