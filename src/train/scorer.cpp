#include "train/scorer.h"

#include <array>
#include <cmath>

#include "core/fail.h"
#include "data/batches.h"
#include "data/split.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "train/series_score.h"
#include "weft/autograd.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

/// The share of answers that are right, or their mean squared error.
Tensor mean_merit(Loss loss, const Tensor& answers, const Tensor& targets) {
  const DType wide = widest_type(default_device());
  if (!classifies(loss)) return mean(squared_difference(answers.to(wide), targets.to(wide)));
  const Tensor right = loss == Loss::cross_entropy
                           ? equal(argmax(answers), targets.rank() == 1 ? targets : argmax(targets))
                           : equal(answers > 0.5, targets > 0.5);
  return mean(right.to(wide));
}

BatchFunction::Use batch_means(const Model& model, const Examples& examples) {
  const Task& task = model.task();
  Tensor naive;
  if (!task.baseline.empty()) {
    const DeviceScope on_host(host_device());
    naive = Tensor::from_values(task.baseline, model.answer_shape()).to(widest_type(model.device())).to(model.device());
  }
  return [model, examples, naive, loss = task.loss](const Tensor& inputs, const Tensor& batch_targets) {
    const NoGradients no_history;
    const auto [outputs, targets] = BatchOutputs(model, examples, inputs, batch_targets);
    std::vector<Tensor> means{mean_loss(loss, outputs, targets), mean_merit(loss, answers_of(loss, outputs), targets)};
    if (naive.defined()) means.push_back(mean_merit(loss, naive.broadcast_to(outputs.shape()), targets));
    return means;
  };
}

}  // namespace

BatchOutputs::BatchOutputs(const Model& model, const Examples& examples, const Tensor& batch_inputs,
                           const Tensor& batch_targets)
    : outputs(model.outputs(batch_inputs)), targets(batch_targets) {
  if (!examples.labelled) targets = targets.to(outputs.dtype());
}

std::vector<double> naive_answer(const Model& model, const Examples& examples, std::span<const std::uint32_t> rows) {
  const auto count = static_cast<double>(rows.size());
  if (examples.labelled) {
    const Tensor packed = examples.targets.contiguous();
    const std::span<const Index> labels = packed.data<Index>();
    std::vector<double> shares(model.task().classes.size());
    for (const std::uint32_t row : rows) ++shares[static_cast<std::size_t>(labels[row])];
    for (double& share : shares) share /= count;
    return shares;
  }
  const DeviceScope on_host(host_device());
  Tensor total = Tensor::zeros(model.answer_shape(), DType::float64);
  Batches batches(rows, model.prediction_batch());
  for (Index batch = 0; batch < batches.count(); ++batch) {
    total += sum(primitive::gather(examples.targets, batches.indices(batch), 0).to(DType::float64) / count, 0);
  }
  return total.to_vector<double>();
}

Scorer::Scorer(const Model& model, const Examples& examples)
    : model_(model),
      series_(examples.series),
      means_(examples, model.device(), std::identity{}, batch_means(model, examples)) {}

Score Scorer::operator()(std::span<const std::uint32_t> rows) const {
  model_.network().eval();
  std::array<double, 3> totals{};
  Batches batches(rows, model_.prediction_batch());
  for (Index batch = 0; batch < batches.count(); ++batch) {
    const std::span<const Tensor> means = means_(batches.indices(batch));
    for (std::size_t figure = 0; figure < means.size(); ++figure) {
      totals.at(figure) += means[figure].item() * static_cast<double>(batches.size(batch));
    }
  }

  const auto count = static_cast<double>(rows.size());
  const auto [loss, merit, naive_merit] = totals;
  if (!std::isfinite(loss)) throw NonFiniteError("the loss is infinite or NaN");
  Score score{.rows = std::ssize(rows), .loss = loss / count, .is_accuracy = classifies(model_.task().loss)};
  const auto value_of = [&](double total) { return score.is_accuracy ? total / count : std::sqrt(total / count); };
  score.value = value_of(merit);
  if (!model_.task().baseline.empty()) score.baseline = value_of(naive_merit);
  if (series_) compare_with_last_value(score, *series_, rows);
  return score;
}

Score evaluate(const Model& model, const Dataset& data) {
  const DeviceScope on_device(model.device());
  const Examples examples = examples_for(model, data);
  return Scorer(model, placed_for(model.device(), examples))(all_rows(examples));
}

}  // namespace weft
