#pragma once

#include <map>
#include <vector>

#include "compiler/placement.h"

namespace weft {

/// Element-wise work that a product does on its sums while they are still in registers.
struct Epilogue {
  ir::NodeId product = -1;
  ProductBody body;
  /// The node, and the place among its operands, of the array that is added or gates; −1 if there is none.
  ir::NodeId reader = -1;
  std::size_t place = 0;
  /// Likewise of a second array that is added, as a residual block's shortcut is after the bias.
  ir::NodeId second_reader = -1;
  std::size_t second_place = 0;
};

/// Finds the nodes that another node's kernel computes in passing.
class Epilogues {
 public:
  Epilogues(const ir::Program& program, const Placements& placements, const Machine& machine);

  bool is_absorbed(ir::NodeId id) const { return absorbed_[id]; }
  /// The epilogue that has this node last, or null.
  const Epilogue* ending_at(ir::NodeId id) const;
  /// The `PoolChoice` that a max pooling finds in the same pass, or −1.
  ir::NodeId choice_of(ir::NodeId pool) const;
  /// The poolings that take other arrays' elements at that choice. They follow at once, while those are in the cache.
  std::vector<ir::NodeId> takers_of(ir::NodeId pool) const;

 private:
  std::vector<bool> absorbed_;
  std::map<ir::NodeId, Epilogue> epilogues_;
  std::map<ir::NodeId, ir::NodeId> choices_;
  std::map<ir::NodeId, std::vector<ir::NodeId>> takers_;
};

/// A convolution's input gradient reaches each element from several windows, so no sum is final in registers.
/// A pooling's gradient may too.
bool has_overlapping_windows(const ir::Primitive& primitive);

/// Whether a product is large enough to offer to a GPU vendor's library, which takes no epilogue.
bool suits_library(const ir::Node& node, const Placement& placement, const Machine& machine);

}  // namespace weft
