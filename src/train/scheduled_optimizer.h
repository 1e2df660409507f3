#pragma once

#include <optional>

#include "weft/nn/optimizer.h"
#include "weft/train/train.h"

namespace weft {

Optimizer optimizer_for(OptimizerKind kind, const std::vector<ParameterGroup>& groups);

/// The optimizer that the options ask for, with its clipping and the course of its learning rates.
class ScheduledOptimizer {
 public:
  ScheduledOptimizer(const Model& model, const TrainOptions& options);

  const std::vector<Tensor>& parameters() const { return optimizer_.parameters(); }
  State state() const { return optimizer_.state(); }
  /// Takes the gradients of `loss`, one for each of `parameters`.
  void step(std::vector<Tensor> gradients, const Tensor& loss) const;
  /// Sets the rates for a point of the whole run, from 0 to 1, and for the number of plateaus so far.
  void advance_to(double progress, Index plateaus) const;

 private:
  ScheduledOptimizer(const std::vector<ParameterGroup>& groups, const TrainOptions& options);

  Optimizer optimizer_;
  Schedule schedule_;
  /// Of the groups that follow the schedule, which come first.
  std::vector<double> peak_rates_;
  std::optional<double> clip_;
};

}  // namespace weft
