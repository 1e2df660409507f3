#pragma once

#include <algorithm>
#include <map>
#include <span>

#include "compiler/kernel.h"

// What the passes share that take a few turns of one loop through a run of kernels before the next few.
namespace weft {

template <class AnyKernel, class Visit>
void for_each_operand(AnyKernel& kernel, Visit visit) {
  for (auto& read : kernel.reads) visit(read);
  for (auto& write : kernel.writes) visit(write);
}

/// How far a loop moves through one of the kernel's operands, if each turn keeps to its own run of that length; or else
/// 0.
inline Index turn_length(const Kernel& kernel, int loop, const Access& operand) {
  Index reach = operand.offset;
  for (int other = 0; other < std::ssize(kernel.extents); ++other) {
    if (other != loop) reach += (kernel.extents[other] - 1) * std::max<Index>(operand.strides[other], 0);
  }
  if (const auto* window = std::get_if<WindowBody>(&kernel.body)) {
    if (&operand == (window->spreads() ? kernel.writes.data() : kernel.reads.data()))
      reach += std::ranges::max(window->taps);
  }
  return reach < operand.strides[loop] ? operand.strides[loop] : 0;
}

/// A kernel over `turns` of one loop, from `start`. `shrunk` maps buffers to the small ones that hold this slice alone.
inline Kernel slice_of(Kernel kernel, int loop, Index start, Index turns, const std::map<int, int>& shrunk) {
  kernel.extents[loop] = turns;
  for_each_operand(kernel, [&](Access& operand) {
    if (const auto small = shrunk.find(operand.buffer); small != shrunk.end()) {
      operand.buffer = small->second;
    } else {
      operand.offset += start * operand.strides[loop];
    }
  });
  return kernel;
}

/// `slice_run(rest, result)` appends the slices of a run that starts `rest`, and gives its length, or 0 if there is
/// none.
template <class SliceRun>
std::vector<Kernel> with_runs_sliced(std::vector<Kernel> kernels, SliceRun slice_run) {
  std::vector<Kernel> result;
  for (std::span<Kernel> rest(kernels); !rest.empty();) {
    const std::size_t length = slice_run(rest, result);
    if (length == 0) result.push_back(std::move(rest.front()));
    rest = rest.subspan(std::max<std::size_t>(length, 1));
  }
  return result;
}

}  // namespace weft
