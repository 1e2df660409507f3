#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/data/dataset.h"

namespace weft {

/// How well a classifier finds one class.
struct ClassScore {
  std::string name;
  /// How many rows are of the class, how many were answered with it, and how many are both.
  Index rows = 0, answered = 0, right = 0;

  /// The share of its answers that were right. Absent if it was never the answer.
  std::optional<double> precision() const { return right_among(answered); }
  /// The share of its rows that were found. Absent if there were none.
  std::optional<double> recall() const { return right_among(rows); }

 private:
  std::optional<double> right_among(Index count) const {
    return count == 0 ? std::nullopt : std::optional(static_cast<double>(right) / static_cast<double>(count));
  }
};

/// How well a model answers some rows. No figure depends on how they were batched.
struct Score {
  Index rows = 0;
  double loss = 0;
  /// Whether `value` is an accuracy from 0 to 1, or else a root mean squared error in the target's units.
  bool is_accuracy = false;
  double value = 0;
  /// The same for the model's naive answer. If it was never trained, that is the best constant for these rows.
  std::optional<double> baseline{};
  /// Whether the rows are a series' windows, whose naive answer is the last value.
  bool repeats_last_value = false;
  /// What a forecast must pass to have learnt more than the last value, the average change and luck can explain.
  std::optional<double> to_beat{};
  /// A classifier's, in the order of its labels.
  std::vector<ClassScore> classes{};

  bool beats_baseline() const {
    const std::optional<double> bar = to_beat ? to_beat : baseline;
    return !bar || (is_accuracy ? value > *bar : value < *bar);
  }
};

/// Throws `NonFiniteError` if the loss is not finite.
Score evaluate(const Model& model, const Dataset& data);

}  // namespace weft
