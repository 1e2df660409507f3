#pragma once

#include "ir/program.h"

namespace weft::header {

/// Rewrites the 3 × 3 convolutions that repay it by Winograd's minimal filtering, F(2 × 2, 3 × 3), which takes 16
/// products for four results instead of 36 (Lavin and Gray, 2016). The filters' share of the work can then be folded.
/// If it rewrites any, the first `arguments` inputs are checked for infinities.
ir::Program with_minimal_filtering(const ir::Program& program, Index arguments);

}  // namespace weft::header
