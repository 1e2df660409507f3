#include <algorithm>
#include <map>

#include "compiler/passes.h"

// A concatenation copies each part into a run of its own tile. The part can just as well be computed there.
namespace weft {
namespace {

/// Whether an operand meets each element of its buffer once, in the order of a packed array.
bool covers_buffer(const Kernel& kernel, const Access& operand, const Plan& plan) {
  std::map<Index, Index> extents_by_stride;
  for (std::size_t loop = 0; loop < kernel.extents.size(); ++loop) {
    if (!extents_by_stride.emplace(operand.strides[loop], kernel.extents[loop]).second) return false;
  }
  Index covered = 1;
  for (const auto& [stride, extent] : extents_by_stride) {
    if (stride != covered) return false;
    covered *= extent;
  }
  return operand.offset == 0 && covered == plan.buffer_of(operand).elements;
}

/// Whether a kernel does nothing but copy all of one tile, as it lies, into its part of another.
bool moves_whole_tile(const Kernel& kernel, const Plan& plan) {
  if (!kernel.is_copy()) return false;
  const Access& from = kernel.reads[0];
  const Access& to = kernel.writes[0];
  return plan.buffer_of(from).kind == Buffer::Kind::tile && plan.buffer_of(to).kind == Buffer::Kind::tile &&
         plan.buffer_of(to).is_written_in_parts && from.strides == to.strides && covers_buffer(kernel, from, plan);
}

}  // namespace

void drop_tile_copies(std::vector<Kernel>& kernels, const Plan& plan) {
  std::map<int, Access> homes;
  std::vector<Kernel> kept;
  for (Kernel& kernel : kernels) {
    const bool is_dropped =
        moves_whole_tile(kernel, plan) && homes.try_emplace(kernel.reads[0].buffer, kernel.writes[0]).second;
    if (!is_dropped) kept.push_back(std::move(kernel));
  }
  kernels = std::move(kept);
  const auto send_home = [&](Access& operand) {
    for (auto home = homes.find(operand.buffer); home != homes.end(); home = homes.find(operand.buffer)) {
      operand.buffer = home->second.buffer;
      operand.offset += home->second.offset;
    }
  };
  for (Kernel& kernel : kernels) {
    std::ranges::for_each(kernel.reads, send_home);
    std::ranges::for_each(kernel.writes, send_home);
  }
}

}  // namespace weft
