#pragma once

#include <optional>

#include "weft/data/dataset.h"

namespace weft {

/// How well a model answers some rows. No figure depends on how they were batched.
struct Score {
  Index rows = 0;
  double loss = 0;
  /// Whether `value` is an accuracy from 0 to 1, or else a root mean squared error in the target's units.
  bool is_accuracy = false;
  double value = 0;
  /// The same for the model's naive answer. Absent if it was never trained.
  std::optional<double> baseline{};
  /// Whether the rows are a series' windows, whose naive answer is the last value.
  bool repeats_last_value = false;
  /// What a forecast must pass to have learnt more than the last value, the average change and luck can explain.
  std::optional<double> to_beat{};

  bool beats_baseline() const {
    const std::optional<double> bar = to_beat ? to_beat : baseline;
    return !bar || (is_accuracy ? value > *bar : value < *bar);
  }
};

/// Throws `NonFiniteError` if the loss is not finite.
Score evaluate(const Model& model, const Dataset& data);

}  // namespace weft
