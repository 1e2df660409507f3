#pragma once

#include <string>
#include <vector>

#include "weft/tensor.h"

namespace weft {

/// A call of an operator, with results that were worked out without it. The tests hold it to all that operators
/// promise.
struct Case {
  /// The operator and its attributes, as a word of `--layers`: "Slice:starts=1,0:ends=3,2". Defaults are a design's.
  std::string word;
  /// Gradients are checked for those that are float64, so keep them away from kinks and ties.
  std::vector<Tensor> inputs;
  /// The first few results, with their shapes and types.
  std::vector<Tensor> outputs{};
  /// If not empty, the call must instead throw an error that holds each of these.
  std::vector<std::string> refusal{};
  /// False for values at a kink, or that are not finite.
  bool differentiable = true;
  /// For a layer that owns them.
  std::vector<Tensor> weights{};
  double tolerance = 1e-6;
};

/// A row-major float64 tensor for a case.
inline Tensor case_array(const std::vector<double>& values, const Shape& shape) {
  return Tensor::from_values(values, shape);
}

}  // namespace weft
