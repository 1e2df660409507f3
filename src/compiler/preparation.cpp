#include <algorithm>

#include "compiler/dimensions.h"
#include "compiler/passes.h"

// Weights seldom change between predictions, so what depends on them alone is computed once and kept.
namespace weft {
namespace {

bool reads_only_fixed(const Kernel& kernel, const Plan& plan) {
  return std::ranges::all_of(kernel.reads, [&](const Access& read) { return plan.buffer_of(read).is_fixed; });
}

bool fills(const Kernel& kernel, const Plan& plan) {
  return kernel.is_copy() && plan.buffer_of(kernel.reads[0]).kind == Buffer::Kind::constant;
}

/// One that gives more than it reads would take more memory than keeping its result is worth. But a table of positions
/// takes many steps, after which every worker reads it.
bool could_be_kept(const Kernel& kernel, const Plan& plan) {
  constexpr Index most_positions = 1 << 20;
  const bool counts = std::holds_alternative<NumberedBody>(kernel.body) && kernel.reads.empty();
  if (!(counts || std::holds_alternative<MapBody>(kernel.body)) || kernel.is_tiled() || kernel.can_fault() ||
      !reads_only_fixed(kernel, plan)) {
    return false;
  }
  const Buffer& result = plan.buffer_of(kernel.writes[0]);
  const auto is_as_large = [&](const Access& read) {
    return elements_met(kernel, read) >= elements_met(kernel, kernel.writes[0]);
  };
  const bool is_table = is_integer(result.type) && result.elements <= most_positions && !fills(kernel, plan);
  return is_table || std::ranges::any_of(kernel.reads, is_as_large);
}

}  // namespace

void find_fixed_buffers(const std::vector<Kernel>& kernels, const std::vector<bool>& fixed_inputs, Plan& plan) {
  if (fixed_inputs.empty()) return;
  std::vector<int> writers(plan.buffers.size());
  for (const Kernel& kernel : kernels) {
    for (const Access& write : kernel.writes) ++writers[write.buffer];
  }
  for (Buffer& buffer : plan.buffers) {
    buffer.is_fixed =
        buffer.kind == Buffer::Kind::constant || (buffer.kind == Buffer::Kind::input && fixed_inputs[buffer.binding]);
  }
  for (const Kernel& kernel : kernels) {
    if (!could_be_kept(kernel, plan)) continue;
    Buffer& result = plan.buffers[kernel.writes[0].buffer];
    // One that is written in parts, as a recurrent layer's reordered gates are, is fixed if they all are.
    result.is_fixed = result.kind == Buffer::Kind::shared && --writers[kernel.writes[0].buffer] == 0;
  }
}

void prepare_once(std::vector<Kernel>& kernels, Plan& plan) {
  // Only what the rest of the work needs. A result of fixed arrays alone is computed by each call that asks for it.
  std::vector<bool> is_needed(plan.buffers.size());
  for (auto kernel = kernels.rbegin(); kernel != kernels.rend(); ++kernel) {
    const bool prepares =
        !kernel->writes.empty() && plan.buffer_of(kernel->writes[0]).is_fixed && is_needed[kernel->writes[0].buffer];
    if (prepares) kernel->stage = preparing_stage;
    if (!prepares && reads_only_fixed(*kernel, plan)) continue;
    for (const Access& read : kernel->reads) is_needed[read.buffer] = true;
  }
  for (const Kernel& kernel : kernels) {
    for (const Access& read : kernel.reads) {
      Buffer& buffer = plan.buffers[read.buffer];
      if (kernel.stage != preparing_stage) {
        buffer.is_kept = buffer.kind == Buffer::Kind::shared && buffer.is_fixed && is_needed[read.buffer];
      } else if (buffer.kind == Buffer::Kind::input) {
        plan.prepared_from.push_back(buffer.binding);
      }
    }
  }
  std::ranges::stable_sort(kernels, {}, &Kernel::stage);
}

}  // namespace weft
