#pragma once

#include <string_view>
#include <unordered_map>

#include "weft/model/graph.h"

namespace weft {

/// Tells whether a weight's name is that of a node in a graph or its bodies. The graph must outlive it.
class WeightOwners {
 public:
  explicit WeightOwners(const Graph& graph);

  bool claim(std::string_view weight) const;

 private:
  void add(const Graph& graph);

  /// By node: whether its weights' own names may be paths, as "out_proj.weight" is.
  std::unordered_map<std::string_view, bool> has_paths_;
};

}  // namespace weft
