#pragma once

#include <string_view>

#include "train/run_identity.h"

namespace weft {

/// A run and how far it has come: all of it that is not in tensors.
struct RunRecord {
  RunIdentity identity;
  /// The epoch that is under way, from 1, and how many of its steps and seconds are done.
  Index epoch = 1;
  Index step = 0;
  double seconds = 0;
  /// The epoch with the lowest validation loss so far, or 0.
  Index best_epoch = 0;
  double best_loss = 0;
  /// How often the validation loss has stalled.
  Index plateaus = 0;
  /// Those of the runs whose optimizer this one took over.
  Index earlier_epochs = 0;
};

/// Numbers read back exactly.
std::string text_of(const RunRecord& record);
RunRecord parse_run_record(std::string_view text);

}  // namespace weft
