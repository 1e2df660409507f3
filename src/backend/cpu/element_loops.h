#pragma once

#include "backend/cpu/scalar_loops.h"

// Element-wise loops for all the types. Their results are the same on every instruction set, so they use the best.
namespace weft::cpu {

/// An arithmetic or bitwise function on integers or booleans. Results wrap around.
ApplyLoop integer_apply_loop(Function function, DType type);
ApplyLoop cast_loop(DType from, DType to);
ZeroSearch zero_search(DType type, const Simd& simd);

/// Sets a bit for each of up to 64 indices that lies in a task's range. Gives false if one lies outside its table.
bool mark_in_range(const PickTask& task, const Index* indices, Index count, std::uint64_t& marks);

}  // namespace weft::cpu
