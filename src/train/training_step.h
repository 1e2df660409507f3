#pragma once

#include "data/batch_function.h"
#include "data/epoch_order.h"
#include "tensor/batch_share.h"
#include "train/objective.h"
#include "train/scheduled_optimizer.h"

namespace weft {

/// The compiled function that takes the next batch through forward, loss, backward and update. With several ranks, it
/// takes this one's share of the batch, and updates by the gradients of all.
class TrainingStep {
 public:
  /// The order and the optimizer must outlive it.
  TrainingStep(const Model& model, const Examples& examples, const Objective& objective, const EpochOrder& order,
               const ScheduledOptimizer& optimizer, const Ranks& ranks);
  TrainingStep(const TrainingStep&) = delete;
  TrainingStep& operator=(const TrainingStep&) = delete;

  void operator()(Index step) const { function_(order_.argument_for(step)); }
  /// Each step adds its rows' losses to this.
  const Tensor& total_loss() const { return total_loss_; }

 private:
  BatchShare::Rows own_rows() const { return {order_.rows_in_step(), ranks_.rank(), ranks_.count()}; }
  Tensor pick(const Tensor& order) const;
  std::vector<Tensor> learn(const Tensor& inputs, const Tensor& batch_targets) const;

  Model model_;
  Examples examples_;
  Objective objective_;
  const EpochOrder& order_;
  const ScheduledOptimizer& optimizer_;
  Ranks ranks_;
  double loss_unit_;
  Tensor total_loss_;
  BatchFunction function_;
};

}  // namespace weft
