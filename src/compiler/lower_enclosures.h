#pragma once

#include "compiler/values.h"

namespace weft {

/// Turns padding and concatenation into copies, leaving out the operands that were computed where they belong.
class EnclosureLowering {
 public:
  EnclosureLowering(const ir::Program& program, const Placements& placements, Plan& plan, Values& values)
      : program_(program), placements_(placements), plan_(plan), values_(values) {}

  void pad(ir::NodeId id, const Value& source);
  void concatenate(ir::NodeId id, const std::vector<Value>& parts, const Value& result);

 private:
  void fill_margins(ir::NodeId id, Value rest, const Shape& inside, const ir::Pad& pad);

  const ir::Program& program_;
  const Placements& placements_;
  Plan& plan_;
  Values& values_;
};

}  // namespace weft
