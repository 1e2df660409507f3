#pragma once

#include <cstdint>
#include <optional>

#include "weft/tensor.h"

// ONNX's losses, which a graph may hold as nodes. For the losses of a training loop, see `weft/nn/loss.h`.
namespace weft {

enum class LabelReduction : std::uint8_t {
  /// The sum of the losses over the sum of their weights: NaN if every label is ignored.
  mean,
  sum,
  /// A loss for each label.
  none,
};

struct LikelihoodOptions {
  /// [C]: a factor for each class's losses.
  Tensor weights{};
  /// A label that costs and weighs nothing. It may lie outside the classes.
  std::optional<Index> ignored{};
  LabelReduction reduction = LabelReduction::mean;
};

/// Minus the elements of `log_probabilities` [N, C, …] at the integer `labels` [N, …].
/// Throws on a label outside the classes.
Tensor negative_log_likelihood(const Tensor& log_probabilities, const Tensor& labels,
                               const LikelihoodOptions& options = {});

}  // namespace weft
