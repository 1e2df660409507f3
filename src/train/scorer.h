#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/batch_function.h"
#include "train/objective.h"
#include "weft/train/score.h"

namespace weft {

/// The network's outputs and the targets, as the loss takes them.
struct BatchOutputs {
  BatchOutputs(const Model& model, const Examples& examples, const Tensor& batch_inputs, const Tensor& batch_targets);

  Tensor outputs;
  Tensor targets;
};

/// The mean target of `rows`, or each class's share of them.
std::vector<double> naive_answer(const Model& model, const Examples& examples, std::span<const std::uint32_t> rows);

/// Scores a model's current weights, compiled and in evaluation mode. It changes nothing.
class Scorer {
 public:
  /// `naive` is the answer to compare with, as `naive_answer` gives it.
  Scorer(const Model& model, const Examples& examples, const Objective& objective, const std::vector<double>& naive);

  /// Throws `NonFiniteError` if the loss is not finite.
  Score operator()(std::span<const std::uint32_t> rows) const;

 private:
  Model model_;
  std::shared_ptr<const Series> series_;
  /// The mean loss, merit and naive merit of a batch, and then a classifier's counts for each class.
  BatchFunction means_;
};

}  // namespace weft
