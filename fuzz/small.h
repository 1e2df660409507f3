#pragma once

#include <algorithm>

#include "weft/model/check_design.h"

namespace weft::fuzz {

/// Whether it is sound, and would run in an instant.
inline bool is_small(const CheckedGraph& graph) {
  double work = 0;
  for (const CheckedGraph::Node& node : graph.nodes) {
    work += node.flops;
    for (const auto& result : node.results) work += result ? static_cast<double>(result->shape.elements()) : 0;
  }
  return graph.faults.empty() && work < 4e6;
}

inline bool is_small(const CheckedSet& set) {
  return std::ranges::all_of(set.graphs, [](const CheckedGraph& graph) { return is_small(graph); });
}

}  // namespace weft::fuzz
