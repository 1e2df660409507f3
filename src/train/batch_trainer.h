#pragma once

#include "train/scheduled_optimizer.h"
#include "weft/compile.h"

namespace weft {

/// Trains a model one step at a time, on batches that the caller brings. Its preprocessing stays as it was fitted.
class BatchTrainer {
 public:
  BatchTrainer(const Model& model, OptimizerKind optimizer, double learning_rate);
  BatchTrainer(const BatchTrainer&) = delete;
  BatchTrainer& operator=(const BatchTrainer&) = delete;

  void set_learning_rate(double rate) const { optimizer_.set_learning_rate(rate); }
  /// The batch's mean loss before the step. A call that throws changes nothing.
  double step(const Dataset& batch) const;

 private:
  std::vector<Tensor> learn(std::span<const Tensor> batch) const;

  Model model_;
  Optimizer optimizer_;
  double loss_unit_;
  CompiledFunction learn_;
};

}  // namespace weft
