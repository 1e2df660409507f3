#pragma once

#include "data/examples.h"
#include "data/shuffle.h"

namespace weft {

Rows all_rows(const Examples& examples);

struct RowSplit {
  Rows training;
  Rows validation;
  bool stratified = false;
  bool by_time = false;
};

/// Holds out a random `fraction` of the rows, rounded down. A classifier holds out that share of each class, and
/// keeps a row of each to train on. A series holds out its end instead, which shares no row with the windows that
/// train, and starts a horizon after their last target.
RowSplit split_rows(const Examples& examples, Loss loss, double fraction, Shuffler& shuffler);

/// How many of the validation rows have the very inputs and targets of a training row.
Index count_duplicates(const Examples& examples, const RowSplit& split);

}  // namespace weft
