#pragma once

#include <bit>
#include <vector>

#include "compiler/kernel.h"

namespace weft {

/// One axis of the array that a kernel's operand meets. Loops of one stride, as a window's places and taps, share one.
struct Dimension {
  Index stride, size;
  AxisSet loops;

  int first_loop() const { return std::countr_zero(loops); }
};

/// Outermost first, without the loops in `ignored` and those that the operand stands still on.
std::vector<Dimension> dimensions_of(const Kernel& kernel, const Access& operand, AxisSet ignored = 0);

Index elements_met(const Kernel& kernel, const Access& operand);

/// Each loop's stride in an array whose dimensions lie `strides` apart.
std::vector<Index> loop_strides(const std::vector<Dimension>& dimensions, const std::vector<Index>& strides,
                                std::size_t loops);

/// The kernel that takes `count` turns of one loop, from turn `first` on.
Kernel range_of(Kernel kernel, int loop, Index first, Index count);

}  // namespace weft
