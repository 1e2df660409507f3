#pragma once

#include <vector>

#include "compiler/plan.h"

namespace weft {

/// How many operands of all the kernels each buffer is.
inline std::vector<int> count_buffer_uses(const std::vector<Kernel>& kernels, const Plan& plan) {
  std::vector<int> uses(plan.buffers.size());
  for (const Kernel& kernel : kernels) {
    for (const Access& read : kernel.reads) ++uses[read.buffer];
    for (const Access& write : kernel.writes) ++uses[write.buffer];
  }
  return uses;
}

}  // namespace weft
