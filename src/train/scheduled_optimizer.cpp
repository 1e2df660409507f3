#include "train/scheduled_optimizer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "ops/operands.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

constexpr double momentum = 0.9;
/// The share of the run in which the rate rises: early gradients are large, and Adam's moments unsettled.
constexpr double warm_up = 0.05;

double default_rate(const TrainOptions& options) {
  if (options.optimizer != OptimizerKind::sgd && options.optimizer != OptimizerKind::momentum) return 0.004;
  // A small batch's gradient is noisy, and only Adam's steps are bounded whatever its size.
  const double share = std::sqrt(std::min(static_cast<double>(options.batch) / 64, 1.0));
  return share * (options.optimizer == OptimizerKind::sgd ? 0.1 : 0.02);
}

/// The first group has the common rate, and each of the others one node's own.
std::vector<ParameterGroup> groups_of(const Model& model, const TrainOptions& options) {
  std::vector<ParameterGroup> groups{{{}, options.learning_rate.value_or(default_rate(options))}};
  for (const auto& [id, rate] : options.node_learning_rates) {
    groups.push_back({model.network().node(id).parameters(), rate});
    if (groups.back().parameters.empty()) fail("node \"{}\" has no weights to give a learning rate to", id);
  }
  for (const Tensor& parameter : model.network().parameters()) {
    const auto holds_it = [&](const ParameterGroup& group) {
      return std::ranges::any_of(group.parameters, [&](const Tensor& held) { return held.is(parameter); });
    };
    if (std::none_of(groups.begin() + 1, groups.end(), holds_it)) groups.front().parameters.push_back(parameter);
  }
  return groups;
}

/// The share of the highest rate.
double share_at(Schedule schedule, double progress, Index plateaus) {
  const double rise = progress / warm_up;
  const double left = (1 - progress) / (1 - warm_up);
  switch (schedule) {
    case Schedule::linear: return std::min(rise, left);
    case Schedule::cosine: return rise < 1 ? rise : (1 - std::cos(std::numbers::pi * left)) / 2;
    case Schedule::step: return progress <= 0.5 ? 1 : (progress <= 0.75 ? 0.1 : 0.01);
    case Schedule::plateau: return std::pow(0.5, static_cast<double>(plateaus));
    case Schedule::constant: break;
  }
  return 1;
}

/// As PyTorch's `clip_grad_norm_`.
void clip(std::vector<Tensor>& gradients, double most) {
  // The gradients that most need clipping would overflow float32 when squared.
  Tensor squares = Tensor::zeros({}, widest_type(default_device()));
  for (const Tensor& gradient : gradients) {
    if (gradient.defined()) squares = squares + sum(square(gradient.to(squares.dtype())));
  }
  const Tensor factor = minimum(most / (sqrt(squares) + 1e-6), 1);
  for (Tensor& gradient : gradients) {
    if (gradient.defined()) gradient = gradient * factor.to(gradient.dtype());
  }
}

}  // namespace

Optimizer optimizer_for(OptimizerKind kind, const std::vector<ParameterGroup>& groups) {
  switch (kind) {
    case OptimizerKind::sgd: return StochasticGradientDescent(groups);
    case OptimizerKind::momentum: return StochasticGradientDescent(groups, {.momentum = momentum});
    case OptimizerKind::adamw: return AdamW(groups);
    case OptimizerKind::adam: break;
  }
  return Adam(groups);
}

ScheduledOptimizer::ScheduledOptimizer(const Model& model, const TrainOptions& options)
    : ScheduledOptimizer(groups_of(model, options), options) {}

ScheduledOptimizer::ScheduledOptimizer(const std::vector<ParameterGroup>& groups, const TrainOptions& options)
    : optimizer_(optimizer_for(options.optimizer, groups)),
      schedule_(options.schedule.value_or(options.learning_rate ? Schedule::constant : Schedule::linear)),
      clip_(options.clip) {
  if (schedule_ == Schedule::constant) return;
  for (const ParameterGroup& group : std::span(groups).first(options.schedule ? groups.size() : 1)) {
    peak_rates_.push_back(group.learning_rate);
  }
}

void ScheduledOptimizer::step(std::vector<Tensor> gradients, const Tensor& loss) const {
  if (clip_) clip(gradients, *clip_);
  optimizer_.step(std::move(gradients), loss);
}

void ScheduledOptimizer::advance_to(double progress, Index plateaus) const {
  for (std::size_t group = 0; group < peak_rates_.size(); ++group) {
    optimizer_.set_learning_rate(group, peak_rates_[group] * share_at(schedule_, progress, plateaus));
  }
}

}  // namespace weft
