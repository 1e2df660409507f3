#include "train/training_step.h"

#include "core/fail.h"
#include "data/units.h"
#include "model/draft.h"
#include "ops/operands.h"
#include "train/scorer.h"
#include "weft/autograd.h"
#include "weft/ops/arithmetic.h"

namespace weft {
namespace {

/// A loop may go over the rows, and ranks with different numbers of them would wait for each other for ever.
void refuse_statistics_in_bodies(const Model& model) {
  const auto check = [&](const Graph::Node& node) {
    if (!node.operator_name.starts_with("BatchNormalization")) return;
    fail("node \"{}\" ({}) is inside a loop or a branch, where ranks cannot share a batch's statistics", node.id,
         node.operator_name);
  };
  for (const Graph::Node& node : model.graph().nodes) {
    for (const Graph& body : node.bodies) for_each_node(body, check);
  }
}

}  // namespace

TrainingStep::TrainingStep(const Model& model, const Examples& examples, const Objective& objective,
                           const EpochOrder& order, const ScheduledOptimizer& optimizer, const Ranks& ranks)
    : model_(model),
      examples_(examples),
      objective_(objective),
      order_(order),
      optimizer_(optimizer),
      ranks_(ranks),
      loss_unit_(loss_unit(model)),
      total_loss_(Tensor::zeros({}, widest_type(default_device()))),
      function_(examples, model.device(), std::bind_front(&TrainingStep::pick, this),
                std::bind_front(&TrainingStep::learn, this)) {
  if (ranks.count() > 1) refuse_statistics_in_bodies(model);
}

Tensor TrainingStep::pick(const Tensor& order) const {
  const Tensor rows = order_.next_rows(order);
  const BatchShare::Rows own = own_rows();
  return own.count == own.total ? rows : rows.slice(0, own.first, own.first + own.count);
}

std::vector<Tensor> TrainingStep::learn(const Tensor& inputs, const Tensor& batch_targets) const {
  const BatchShare share(own_rows(), std::bind_front(&Ranks::sum, ranks_));
  const auto [outputs, targets] = BatchOutputs(model_, examples_, inputs, batch_targets);
  Tensor loss = objective_(outputs, targets);
  const auto in_units = [&](const Tensor& value) { return loss_unit_ == 1 ? value : value / loss_unit_; };
  const bool is_shared = ranks_.count() > 1;
  if (is_shared) loss = loss * share.rows().weight;
  std::vector<Tensor> gradients = gradients_of(in_units(loss), optimizer_.parameters());

  const NoGradients no_history;
  if (is_shared) {
    loss = share.sum(loss);
    for (Tensor& gradient : gradients) gradient = gradient.defined() ? share.sum(gradient) : gradient;
  }
  optimizer_.step(std::move(gradients), in_units(loss));
  total_loss_.assign(total_loss_ + loss.to(total_loss_.dtype()) * share.rows().total);
  return {};
}

}  // namespace weft
