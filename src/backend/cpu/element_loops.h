#pragma once

#include "backend/cpu/simd.h"

// Element-wise loops for all the types. Their results are the same on every instruction set, so they use the best.
namespace weft::cpu {

/// An arithmetic or bitwise function on integers or booleans. Results wrap around.
ApplyLoop integer_apply_loop(Function function, DType type);
ApplyLoop cast_loop(DType from, DType to);
ZeroSearch zero_search(DType type, const Simd& simd);

}  // namespace weft::cpu
