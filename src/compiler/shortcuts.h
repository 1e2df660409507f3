#pragma once

#include "compiler/plan.h"

namespace weft {

/// The rewrites that keep a program's meaning only while its numbers are finite.
struct Shortcuts {
  bool folds_scales = false;
  /// By Winograd's rule.
  bool transforms = false;
};

/// As the other, with the shortcuts that are set. It clears those that it finds no use for.
Plan make_plan(const ir::Program& program, const Machine& machine, const std::vector<bool>& fixed_inputs,
               Shortcuts& shortcuts);

}  // namespace weft
