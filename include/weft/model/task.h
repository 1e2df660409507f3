#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/model/schema.h"
#include "weft/tensor.h"

namespace weft {

enum class Loss : std::uint8_t { mse, mae, huber, cross_entropy, binary_cross_entropy };

/// As `--loss` and model files spell it.
std::string_view name_of(Loss loss);
/// Throws a list of the names on an unknown one.
Loss loss_named(std::string_view name);

constexpr bool classifies(Loss loss) { return loss == Loss::cross_entropy || loss == Loss::binary_cross_entropy; }

/// The mean loss of a network's outputs, which are logits if the loss classifies.
Tensor mean_loss(Loss loss, const Tensor& outputs, const Tensor& targets);
/// Probabilities for logits, and the outputs themselves for a regression.
Tensor answers_of(Loss loss, const Tensor& outputs);

/// What a network's outputs mean.
struct Task {
  Loss loss = Loss::mse;
  /// The classes' names, in the order of their labels. A model names by number those that are left out.
  std::vector<std::string> classes{};
  /// The naive answer to any row: the mean of the training targets, or each class's share. Empty before training.
  std::vector<double> baseline{};
  /// The columns of a model that was made for a table.
  std::optional<Schema> schema{};
};

}  // namespace weft
