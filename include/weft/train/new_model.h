#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "weft/data/dataset.h"

namespace weft {

struct ModelOptions {
  /// By default the loss of the model that goes on. For a new one, float targets mean mse, and integers mean
  /// cross-entropy, or binary cross-entropy if the network has a single output.
  std::optional<Loss> loss{};
  /// By default the type of the graph's input.
  std::optional<DType> dtype{};
  /// Restarts the calling thread's generator for the initial weights.
  std::uint64_t seed = 0;
};

/// Words for a sensible network: convolutional for rows with channels and large enough sides, and dense otherwise.
std::string default_layers(const Dataset& data, const ModelOptions& options = {});

/// An untrained model for this data, with its preprocessing and class names.
/// Rows are flattened if the layers fit the targets only then.
Model new_model(std::string_view layers, const Dataset& data, const ModelOptions& options = {});
/// A graph that has preprocessing of its own gets no more.
Model new_model(Graph graph, const Dataset& data, const ModelOptions& options = {});

/// A copy of `model`'s weights and preprocessing, to be trained on this data.
Model continued_model(const Model& model, const Dataset& data, const ModelOptions& options = {});

}  // namespace weft
