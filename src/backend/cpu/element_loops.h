#pragma once

#include "backend/cpu/scalar_loops.h"

// Element-wise loops for all the types. Their results are the same on every instruction set, so they use the best.
namespace weft::cpu {

/// An arithmetic or bitwise function on integers or booleans. Results wrap around.
ApplyLoop integer_apply_loop(Function function, DType type);
ApplyLoop cast_loop(DType from, DType to);
ZeroSearch zero_search(DType type, const Simd& simd);

constexpr int listed_pick_bits = 10;
constexpr Index listed_picks = Index{1} << listed_pick_bits;

/// Of the next `listed_picks` indices from `start` on, lists those in a task's range. An entry is the index, followed
/// by the bits of its distance from `start`. Gives their count, or −1 if one lies outside the table.
Index list_in_range(const PickTask& task, Index start, Index* list);

}  // namespace weft::cpu
