#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "weft/exchange/trace.h"

namespace weft::exporting {

/// Seeded inputs, and what the original gives for them.
struct Sample {
  /// The value of the inputs' first free size.
  Index batch;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs{};
  /// For each output, whether it changes with the random seed.
  std::vector<bool> is_random{};
};

/// At batch 1 and batch 7, or at 64 for an original that takes neither. Integers and other free
/// sizes are chosen among those that it accepts. Empty if it accepts nothing, and `refusal` then says why.
std::vector<Sample> take_samples(const TensorFunction& original, std::span<const Graph::Input> inputs,
                                 std::string& refusal);

/// Throws unless a graph gives each sample's outputs, within the rounding of their type, or of `precision` if that is
/// coarser. Rounding can tip a comparison, so a rare element may differ if it agrees once the inputs move a little.
void require_same_outputs(const WeightedDesign& imported, const TensorFunction& original,
                          std::span<const Sample> samples, DType precision);

}  // namespace weft::exporting
