#pragma once

#include "compiler/values.h"

namespace weft {

/// Turns pooling and its gradient into kernels. `reads` are the node's operands.
class PoolLowering {
 public:
  PoolLowering(const ir::Program& program, const Placements& placements, const Machine& machine, Values& values)
      : program_(program), placements_(placements), machine_(machine), values_(values) {}

  /// `choice` is the `PoolChoice` to find in the same pass, or −1.
  void pool(ir::NodeId id, const std::vector<Value>& reads, ir::NodeId choice);
  void choose(ir::NodeId id, const std::vector<Value>& reads);
  /// Leaves the node undefined, since a later stage may compute it again.
  Value unpool(ir::NodeId id, std::vector<Value> reads, int stage);

 private:
  const ir::Program& program_;
  const Placements& placements_;
  const Machine& machine_;
  Values& values_;
};

/// Leaves divisible only the loops over the batch and the channels, for a write whose windows may overlap.
void keep_windows_together(Kernel& kernel, const std::vector<Loop>& loops);

}  // namespace weft
