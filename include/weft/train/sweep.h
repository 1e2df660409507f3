#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "weft/train/train.h"

namespace weft {

struct SweepPoint {
  Index batch = 0;
  /// Of one epoch.
  double seconds = 0;
};

/// How one device's training time changes with the batch.
struct Sweep {
  std::string device;
  std::vector<SweepPoint> points{};
};

/// 10, 20, 40 and so on, up to 10,240 or the number of rows.
std::vector<Index> doubling_batches(Index rows);

/// The median time of an epoch over all the rows, in batches of `options.batch`, on the model's device. The first epoch
/// compiles and is not counted. The model is left as it was, and no file is written.
double time_epoch(const Model& model, const Dataset& data, const TrainOptions& options);

/// The batch from which `rival` stays faster than `base`, or 0 if there is none. Both must have the same batches.
Index overtaking_batch(const Sweep& base, const Sweep& rival);

/// An SVG picture with a line for each sweep, on logarithmic axes.
std::string plot_sweeps(std::span<const Sweep> sweeps);

}  // namespace weft
