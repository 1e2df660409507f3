#pragma once

#include "backend/cpu/simd.h"

// Plain loops, for the element types and strides that have no vector loop.
namespace weft::cpu {

// These two give the vector loop where there is one.
/// Gives an element for each row, or for each column.
BlockLoop fold_loop(Reduction reduction, DType type, bool along_rows, const Simd& simd);
BlockLoop copy_loop(DType type, const Simd& simd);

/// A gather or a scatter of single elements. The table is the source of one, and the destination of the other.
struct PickTask {
  std::byte* to;
  const std::byte* from;
  const Index* indices;
  Index table_stride, other_stride, index_stride;
  Index count, size;
  /// A scatter passes over the indices outside this range.
  Index first = 0, end = size;
};
/// Stops and gives false at an index outside 0 to `size` − 1.
using PickLoop = bool (*)(const PickTask&);
PickLoop gather_loop(DType type);
/// Takes a run of this many four-byte elements at each index. Null unless that is from 2 to 8.
PickLoop short_run_gather_loop(Index length);
PickLoop scatter_loop(Reduction reduction, DType type);
PickLoop overwriting_loop(DType type);

/// Writes the running sums or products down each column. Those of float32 are kept in float64.
BlockLoop scan_loop(Reduction reduction, DType type);
constexpr Index most_scanned_columns = 256;

/// Folds each element into the one that it is sent to, or if `starts`, overwrites that. `to` is `from`, or float64
/// for float32.
BlockLoop merge_loop(Reduction reduction, DType from, DType to, bool starts);

}  // namespace weft::cpu
