#pragma once

#include <functional>

#include "data/split.h"

namespace weft {

/// Tells what fitting a table's columns found, and whether the split lets the validation score flatter the model.
void report_on_table(const Model& model, const Examples& examples, const RowSplit& split,
                     const std::function<void(const std::string&)>& note);

}  // namespace weft
