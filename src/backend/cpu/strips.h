#pragma once

#include <vector>

#include "backend/cpu/nest.h"
#include "backend/cpu/simd.h"

namespace weft::cpu {

/// How many bytes of one value a strip holds. A few such registers fit the first-level cache.
constexpr Index register_bytes = 4096;
/// A larger result would leave the caches before it is read, so it had better not enter them.
constexpr Index cached_result_bytes = Index{32} << 20;

/// A map kernel's two innermost loops, cut into strips.
struct Strips {
  Strips(const MapBody& body, const Kernel& kernel, const Plan& plan);

  /// A row stride that stands for the strip's width, which is how a register's rows lie.
  static constexpr Index packed = -1;
  /// Beside the outer axes, the bits that tell whether a strip is past the first row or column.
  static constexpr AxisSet later_rows = axis_bit(30);
  static constexpr AxisSet later_columns = axis_bit(31);

  Strides strides_of(int operand) const;
  /// Whether an array has one element for a whole strip, or one run of them.
  static bool is_single(Strides strides) { return strides.row == 0 && strides.column == 0; }
  bool is_run(Strides strides) const;
  bool is_one_strip() const { return height == rows.extent && width == columns.extent; }

  std::vector<Axis> outer;
  Axis rows, columns;
  Index height, width;
  /// The operand of a write that goes past the caches, in strips that start on its cache lines; or −1.
  int streamed = -1;
};

}  // namespace weft::cpu
