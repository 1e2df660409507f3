#include "weft/train/sweep.h"

#include <algorithm>

#include "core/fail.h"
#include "core/median.h"

namespace weft {

std::vector<Index> doubling_batches(Index rows) {
  constexpr Index smallest = 10;
  constexpr Index largest = 10'240;
  std::vector<Index> batches{std::clamp<Index>(rows, 1, smallest)};
  while (2 * batches.back() <= std::min(rows, largest)) batches.push_back(2 * batches.back());
  return batches;
}

double time_epoch(const Model& model, const Dataset& data, const TrainOptions& options) {
  constexpr double enough_seconds = 0.2;
  constexpr Index most_epochs = 200;
  const DeviceScope scope(model.device());
  Model copy(model.graph(), model.task(), model.network().state());
  std::vector<double> times;
  double total = 0;
  bool has_enough = false;
  const auto note = [&](const EpochReport& report) {
    // An epoch that starts after the request to stop is cut short.
    if (report.epoch == 1 || has_enough) return;
    times.push_back(report.seconds);
    total += report.seconds;
    has_enough = total >= enough_seconds;
  };
  TrainOptions timed = options;
  timed.epochs = most_epochs;
  timed.validation = 0;
  timed.patience.reset();
  timed.out.clear();
  timed.resume = false;
  // So low that no batch size diverges.
  timed.learning_rate = 1e-5;
  train(copy, data, timed, {.on_epoch = note, .should_stop = [&] { return has_enough; }});
  return median_of(times);
}

Index overtaking_batch(const Sweep& base, const Sweep& rival) {
  if (!std::ranges::equal(base.points, rival.points, {}, &SweepPoint::batch, &SweepPoint::batch)) {
    fail("overtaking_batch: the sweeps of {} and {} have different batches", base.device, rival.device);
  }
  std::size_t first = base.points.size();
  while (first > 0 && rival.points[first - 1].seconds < base.points[first - 1].seconds) --first;
  return first < base.points.size() ? base.points[first].batch : 0;
}

}  // namespace weft
