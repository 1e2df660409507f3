#pragma once

#include "data/open_table.h"

namespace weft {

/// Which of a table's columns go where in a data set.
struct TablePlan {
  Schema schema;
  /// Each feature's.
  std::vector<Index> columns{};
  /// Numbers, or categories that are the classes.
  Feature target{};
  /// Absent if it is not to be read.
  std::optional<Index> target_column{};
  DType type = DType::float32;
};

/// For a new model: tells the columns' kinds, and the task, from the cells.
TablePlan plan_for_new_model(const OpenTable& source);

/// For a model that has its columns, which `in_file` names as this file does.
TablePlan plan_for_model(const OpenTable& source, const Model& model, const Schema& in_file);

/// For a network that was not made for a table: the numbers as they stand.
TablePlan plan_for_plain_numbers(const OpenTable& source);

}  // namespace weft
