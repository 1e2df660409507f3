#pragma once

#include <vector>

#include "weft/train/train.h"

namespace weft {

/// A weight for each class, scaled so that the training rows' mean is 1. Empty if none were asked for.
/// The model's baseline must hold the classes' shares.
std::vector<double> weights_of_classes(const Model& model, const ClassWeights& asked);

/// A model's loss, in which each row may count by its class.
class Objective {
 public:
  Objective(const Model& model, const std::vector<double>& class_weights);

  /// The mean over the rows, so that it does not depend on how they are batched.
  Tensor operator()(const Tensor& outputs, const Tensor& targets) const;

 private:
  Loss loss_;
  Tensor weights_;
};

}  // namespace weft
