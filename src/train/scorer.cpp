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
#include "weft/ops/indexing.h"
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

/// Each row's classes, as ones among zeros. A single binary output stands for two classes.
Tensor marks_of(Loss loss, const Tensor& values, Index classes) {
  if (loss == Loss::cross_entropy) return one_hot(values.rank() == 1 ? values : argmax(values), classes);
  const Tensor is_set = (values > 0.5).reshape({values.size(0), -1});
  return is_set.size(1) == 1 ? one_hot(is_set.reshape({-1}).to(DType::int64), 2) : is_set.to(DType::float32);
}

BatchFunction::Use batch_means(const Model& model, const Examples& examples, const Objective& objective,
                               const std::vector<double>& naive_values) {
  const DeviceScope on_host(host_device());
  const Tensor naive =
      Tensor::from_values(naive_values, model.answer_shape()).to(widest_type(model.device())).to(model.device());
  return [model, examples, objective, naive](const Tensor& inputs, const Tensor& batch_targets) {
    const NoGradients no_history;
    const Loss loss = model.task().loss;
    const auto [outputs, targets] = BatchOutputs(model, examples, inputs, batch_targets);
    const Tensor answers = answers_of(loss, outputs);
    std::vector<Tensor> figures{objective(outputs, targets), mean_merit(loss, answers, targets),
                                mean_merit(loss, naive.broadcast_to(outputs.shape()), targets)};
    if (!classifies(loss) || model.answer_shape().rank() > 1) return figures;
    const Tensor actual = marks_of(loss, targets, model.answer_shape().elements());
    const Tensor answered = marks_of(loss, answers, model.answer_shape().elements());
    figures.insert(figures.end(), {sum(actual, 0), sum(answered, 0), sum(actual * answered, 0)});
    return figures;
  };
}

/// `counts` holds a batch's rows, answers and right answers, each for every class.
void add_counts(std::vector<ClassScore>& classes, std::span<const Tensor> counts) {
  constexpr std::array members{&ClassScore::rows, &ClassScore::answered, &ClassScore::right};
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    const std::vector<float> numbers = counts[kind].to_vector();
    classes.resize(numbers.size());
    for (std::size_t label = 0; label < numbers.size(); ++label) {
      classes[label].*members.at(kind) += static_cast<Index>(numbers[label]);
    }
  }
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

Scorer::Scorer(const Model& model, const Examples& examples, const Objective& objective,
               const std::vector<double>& naive)
    : model_(model),
      series_(examples.series),
      means_(examples, model.device(), std::identity{}, batch_means(model, examples, objective, naive)) {}

Score Scorer::operator()(std::span<const std::uint32_t> rows) const {
  model_.network().eval();
  std::array<double, 3> totals{};
  std::vector<ClassScore> classes;
  Batches batches(rows, model_.prediction_batch());
  for (Index batch = 0; batch < batches.count(); ++batch) {
    const std::span<const Tensor> means = means_(batches.indices(batch));
    for (std::size_t figure = 0; figure < totals.size(); ++figure) {
      totals.at(figure) += means[figure].item() * static_cast<double>(batches.size(batch));
    }
    add_counts(classes, means.subspan(totals.size()));
  }

  const auto count = static_cast<double>(rows.size());
  const auto [loss, merit, naive_merit] = totals;
  if (!std::isfinite(loss)) throw NonFiniteError("the loss is infinite or NaN");
  Score score{.rows = std::ssize(rows), .loss = loss / count, .is_accuracy = classifies(model_.task().loss)};
  const auto value_of = [&](double total) { return score.is_accuracy ? total / count : std::sqrt(total / count); };
  score.value = value_of(merit);
  score.baseline = value_of(naive_merit);
  for (std::size_t label = 0; label < classes.size(); ++label) classes[label].name = model_.task().classes.at(label);
  score.classes = std::move(classes);
  if (series_) compare_with_last_value(score, *series_, rows);
  return score;
}

Score evaluate(const Model& model, const Dataset& data) {
  const DeviceScope on_device(model.device());
  const Examples examples = examples_for(model, data);
  const Rows rows = all_rows(examples);
  const std::vector<double>& learnt = model.task().baseline;
  const std::vector<double> naive = learnt.empty() ? naive_answer(model, examples, rows) : learnt;
  return Scorer(model, placed_for(model.device(), examples), Objective(model, {}), naive)(rows);
}

}  // namespace weft
