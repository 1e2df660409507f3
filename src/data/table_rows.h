#pragma once

#include "data/table_plan.h"

namespace weft {

/// The plan's rows, or for a series its windows, with no names. It uses up the table.
Dataset rows_of(OpenTable& source, TablePlan plan);

}  // namespace weft
