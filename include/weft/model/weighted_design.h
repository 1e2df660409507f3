#pragma once

#include <filesystem>

#include "weft/model/design.h"
#include "weft/nn/state.h"

namespace weft {

/// A design with its nodes' weights, or with none if they start at random.
///
/// Node "0" of a graph takes the first of "SET/GRAPH/0.weight", "GRAPH/0.weight" and "0.weight" that exists. So a name
/// needs its graph's only where several graphs have a node of that id and should not share its weights.
struct WeightedDesign {
  Design design;
  State weights{};

  /// The weights of one graph's nodes, under the names that `Network` takes.
  State weights_of(const DesignSet& set, const Graph& graph) const;
  /// Throws a list of the weights that name no node of any graph.
  void require_weights_used() const;
};

/// Reads a `.weft` file and the weights that it names, which must lie inside its folder.
WeightedDesign load_design(const std::filesystem::path& path);

/// Saves NAME.weft, and any weights beside it as NAME.weights.safetensors. A failure leaves earlier files as they were.
void save_design(const std::filesystem::path& path, const WeightedDesign& weighted);

}  // namespace weft
