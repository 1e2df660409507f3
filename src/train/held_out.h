#pragma once

#include "data/split.h"
#include "weft/train/train.h"

namespace weft {

/// The rows that `train` holds out of this data under these options.
Rows held_out_rows(const Model& model, const Dataset& data, const TrainOptions& options);

/// How many rows train, and how the others were chosen.
std::string describe_split(const TrainingSetup& setup);

}  // namespace weft
