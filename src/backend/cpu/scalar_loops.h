#pragma once

#include "backend/cpu/simd.h"

// Plain loops, for the element types and strides that have no vector loop.
namespace weft::cpu {

/// An arithmetic or bitwise function on integers or booleans. Results wrap around.
ApplyLoop integer_apply_loop(Function function, DType type);
ApplyLoop cast_loop(DType from, DType to);

// These three give the vector loop where there is one.
ZeroSearch zero_search(DType type, const Simd& simd);
/// Gives an element for each row, or for each column.
BlockLoop fold_loop(Reduction reduction, DType type, bool along_rows, const Simd& simd);
BlockLoop copy_loop(DType type, const Simd& simd);

/// Writes the running sums or products down each column. Those of float32 are kept in float64.
BlockLoop scan_loop(Reduction reduction, DType type);
constexpr Index most_scanned_columns = 256;

/// Folds each element into the one that it is sent to, or if `starts`, overwrites that. `to` is `from`, or float64
/// for float32.
BlockLoop merge_loop(Reduction reduction, DType from, DType to, bool starts);

}  // namespace weft::cpu
