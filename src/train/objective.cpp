#include "train/objective.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/suggestion.h"
#include "tensor/primitives.h"
#include "weft/nn/loss.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/reduction.h"

namespace weft {

std::vector<double> weights_of_classes(const Model& model, const ClassWeights& asked) {
  if (!asked.balanced && asked.by_name.empty()) return {};
  const Task& task = model.task();
  const bool is_binary = task.loss == Loss::binary_cross_entropy;
  if (!classifies(task.loss) || (is_binary && model.answer_shape().elements() != 1)) {
    fail("class weights need one class for each row, but this model gives {} with the loss {}", model.answer_shape(),
         name_of(task.loss));
  }
  const std::vector<double> shares = is_binary ? std::vector{1 - task.baseline[0], task.baseline[0]} : task.baseline;
  std::vector<double> weights(shares.size(), 1);
  for (std::size_t label = 0; asked.balanced && label < shares.size(); ++label) {
    if (shares[label] > 0) weights[label] = 1 / shares[label];
  }
  for (const auto& [name, weight] : asked.by_name) {
    const auto found = std::ranges::find(task.classes, name);
    if (found == task.classes.end()) {
      const std::span some = std::span(task.classes).first(std::min<std::size_t>(task.classes.size(), 20));
      fail("there is no class \"{}\" to give a weight to: choose from {}{}{}", name, fmt::join(some, ", "),
           some.size() < task.classes.size() ? ", ..." : "", did_you_mean(name, task.classes));
    }
    weights.at(found - task.classes.begin()) *= weight;
  }
  const double mean = std::inner_product(weights.begin(), weights.end(), shares.begin(), 0.0);
  if (mean == 0) fail("the class weights are 0 for every training row");
  for (double& weight : weights) weight /= mean;
  return weights;
}

Objective::Objective(const Model& model, const std::vector<double>& class_weights) : loss_(model.task().loss) {
  if (class_weights.empty()) return;
  const DeviceScope on_host(host_device());
  weights_ = Tensor::from_values(class_weights, {class_weights.size()}).to(model.dtype()).to(model.device());
}

Tensor Objective::operator()(const Tensor& outputs, const Tensor& targets) const {
  if (!weights_.defined()) return mean_loss(loss_, outputs, targets);
  constexpr LossOptions each{.reduction = LossReduction::per_row};
  if (loss_ == Loss::cross_entropy) {
    const Tensor weights = targets.rank() == 1 ? primitive::gather(weights_, targets, 0) : sum(targets * weights_, 1);
    return mean(cross_entropy(outputs, targets, each) * weights);
  }
  const Tensor chances = targets.reshape({-1});
  const Tensor weights = (1 - chances) * weights_.slice(0, 0, 1) + chances * weights_.slice(0, 1, 2);
  return mean(binary_cross_entropy(outputs, targets, each) * weights);
}

}  // namespace weft
