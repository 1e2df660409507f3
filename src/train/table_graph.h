#pragma once

#include "model/draft.h"
#include "weft/data/dataset.h"

// Fitting a network to a table's columns.
namespace weft {

/// The shape of a row once categories and times are spelt out as numbers, which is what the network takes.
Shape encoded_row(const Schema& schema);

/// Words for a sensible network on the data's table or series.
std::string default_table_layers(const Dataset& data, Index outputs);

/// Takes out the nodes that `add_table_nodes` would repeat, and gives the input a shape that encoded rows can take.
void prepare_for_table(Draft& draft, const Schema& schema);

/// Makes a prepared graph take raw rows, and for a regression, answer in the target's units.
void add_table_nodes(Draft& draft, const Schema& schema, Loss loss);

}  // namespace weft
