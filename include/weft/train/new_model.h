#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "weft/data/dataset.h"
#include "weft/train/normalization.h"

namespace weft {

struct ModelOptions {
  /// By default the loss of the model that goes on. For a new one, float targets mean mse, and integers mean
  /// cross-entropy, or binary cross-entropy if the network has a single output.
  std::optional<Loss> loss{};
  /// By default the type of the graph's input.
  std::optional<DType> dtype{};
  /// Restarts the calling thread's generator for the initial weights.
  std::uint64_t seed = 0;
  /// Whether the data's `scale` is put in front of a graph with no preprocessing. By default it is, unless the graph is
  /// trained and takes bytes, or begins by shrinking its input at least 16 times.
  std::optional<bool> scale_pixels{};
  /// By default none, but a new model of 16-bit volumes is fitted to its data. `continued_model` keeps the model's own.
  std::optional<Normalization> normalization{};
  /// Whether training mirrors half of the pictures, and by how many pixels it moves them at most. If neither is set, a
  /// model keeps what it had.
  bool flip = false;
  std::optional<Index> shift{};
  /// Hears of each choice that a user should know, as a sentence.
  std::function<void(const std::string&)> on_note{};
};

/// Words for a sensible network: convolutional for rows with channels and large enough sides, and dense otherwise.
std::string default_layers(const Dataset& data, const ModelOptions& options = {});

/// An untrained model for this data, with its preprocessing and class names.
/// Rows are flattened if the layers fit the targets only then.
Model new_model(std::string_view layers, const Dataset& data, const ModelOptions& options = {});
/// A graph that has preprocessing of its own gets no more.
Model new_model(Graph graph, const Dataset& data, const ModelOptions& options = {});

/// A model of a graph that was trained elsewhere, such as an imported one, that takes any number of this data's rows.
/// The data need not have targets.
Model pretrained_model(const Graph& graph, const State& weights, const Dataset& data, const ModelOptions& options = {});

/// A copy of `model`'s weights and preprocessing, to be trained on this data. If the data has another number of
/// classes, or other names for them, the last layer is replaced.
Model continued_model(const Model& model, const Dataset& data, const ModelOptions& options = {});

}  // namespace weft
