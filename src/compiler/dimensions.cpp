#include "compiler/dimensions.h"

#include <algorithm>

namespace weft {

std::vector<Dimension> dimensions_of(const Kernel& kernel, const Access& operand, AxisSet ignored) {
  std::vector<Dimension> dimensions;
  for (int loop = 0; loop < std::ssize(kernel.extents); ++loop) {
    const Index stride = operand.strides[loop];
    if (stride == 0 || contains(ignored, loop)) continue;
    auto shared = std::ranges::find(dimensions, stride, &Dimension::stride);
    if (shared == dimensions.end()) shared = dimensions.insert(shared, {stride, 1, 0});
    shared->size += kernel.extents[loop] - 1;
    shared->loops |= axis_bit(loop);
  }
  std::ranges::stable_sort(dimensions, std::greater{}, &Dimension::stride);
  return dimensions;
}

Index elements_met(const Kernel& kernel, const Access& operand) {
  Index elements = 1;
  for (const Dimension& dimension : dimensions_of(kernel, operand)) elements *= dimension.size;
  return elements;
}

std::vector<Index> loop_strides(const std::vector<Dimension>& dimensions, const std::vector<Index>& strides,
                                std::size_t loops) {
  std::vector<Index> found(loops);
  for (std::size_t loop = 0; loop < loops; ++loop) {
    for (std::size_t number = 0; number < dimensions.size(); ++number) {
      if (contains(dimensions[number].loops, static_cast<int>(loop))) found[loop] = strides[number];
    }
  }
  return found;
}

Kernel range_of(Kernel kernel, int loop, Index first, Index count) {
  kernel.extents[loop] = count;
  for (auto* operands : {&kernel.reads, &kernel.writes}) {
    for (Access& operand : *operands) operand.offset += first * operand.strides[loop];
  }
  return kernel;
}

}  // namespace weft
