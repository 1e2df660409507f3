#include <algorithm>
#include <map>

#include "compiler/passes.h"

// A residual block's last convolution adds to a copy of the shortcut. Where nothing else needs the shortcut any more,
// it adds to the shortcut itself.
namespace weft {

void add_in_place(std::vector<Kernel>& kernels, Plan& plan) {
  std::vector<int> first_use(plan.buffers.size(), -1);
  std::vector<int> last_use(plan.buffers.size(), -1);
  std::vector<bool> is_added_to(plan.buffers.size());
  for (int position = 0; position < std::ssize(kernels); ++position) {
    const Kernel& kernel = kernels[position];
    if (kernel.accumulates()) is_added_to[kernel.writes[0].buffer] = true;
    for (const auto* operands : {&kernel.reads, &kernel.writes}) {
      for (const Access& operand : *operands) {
        if (first_use[operand.buffer] < 0) first_use[operand.buffer] = position;
        last_use[operand.buffer] = position;
      }
    }
  }
  const auto is_needless_copy = [&](int position) {
    const Kernel& kernel = kernels[position];
    if (!kernel.is_copy()) return false;
    const Access& from = kernel.reads[0];
    const Access& to = kernel.writes[0];
    const Buffer& source = plan.buffer_of(from);
    return is_added_to[to.buffer] && first_use[to.buffer] == position && last_use[from.buffer] == position &&
           (source.kind == Buffer::Kind::shared || source.kind == Buffer::Kind::tile) && !source.is_fixed &&
           source.kind == plan.buffer_of(to).kind && source.elements == plan.buffer_of(to).elements &&
           from.offset == to.offset && from.strides == to.strides;
  };

  std::map<int, int> renamed;
  std::vector<Kernel> kept;
  for (int position = 0; position < std::ssize(kernels); ++position) {
    const bool is_dropped = is_needless_copy(position);
    Kernel& kernel = kernels[position];
    for (auto* operands : {&kernel.reads, &kernel.writes}) {
      for (Access& operand : *operands) {
        if (const auto found = renamed.find(operand.buffer); found != renamed.end()) operand.buffer = found->second;
      }
    }
    if (!is_dropped) {
      kept.push_back(std::move(kernel));
      continue;
    }
    renamed[kernel.writes[0].buffer] = kernel.reads[0].buffer;
    // Its other parts are now written a second time.
    if (plan.buffer_of(kernel.writes[0]).is_written_in_parts)
      plan.buffers[kernel.reads[0].buffer].is_written_in_parts = false;
  }
  kernels = std::move(kept);
}

}  // namespace weft
