#pragma once

#include "weft/data/dataset.h"

namespace weft {

/// A data set whose values have been checked and whose shapes are those that one model takes.
struct Examples {
  Tensor inputs;
  /// Integer labels [rows], or values of the answers' shape.
  Tensor targets;
  bool labelled = false;
  /// Set if the rows are windows. Only its answered ones count.
  std::shared_ptr<const Series> series{};

  Index rows() const { return inputs.size(0); }
};

/// Throws unless there are rows, and a target for each.
void require_targets(const Dataset& data);
/// Whether each row's target is a single number.
bool has_one_target(const Dataset& data);
/// Whether the targets' shape suits answers of the shape `answer` under `loss`.
bool targets_fit(const Dataset& data, Loss loss, const Shape& answer);
/// One more than the highest label. Throws on a label that is not a whole number below `most`, naming its row.
Index count_classes(const Dataset& data, Index most);

/// They are on the host. Throws on any shape or value that the model cannot learn from, naming the file and the row.
Examples examples_for(const Model& model, const Dataset& data);

}  // namespace weft
