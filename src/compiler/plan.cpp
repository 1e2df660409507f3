#include "compiler/plan.h"

#include <algorithm>

#include "compiler/passes.h"
#include "compiler/shortcuts.h"

namespace weft {

int Plan::add_buffer(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<int>(buffers.size()) - 1;
}

bool Plan::writes_to(const Kernel& kernel, Buffer::Kind kind) const {
  return std::ranges::any_of(kernel.writes, [&](const Access& write) { return buffer_of(write).kind == kind; });
}

bool Plan::crosses_tile_edge(const Kernel& kernel) const {
  const auto has_all_rows = [&](const Access& operand) {
    return buffer_of(operand).kind != Buffer::Kind::tile && operand.strides[kernel.divided] != 0;
  };
  return kernel.is_tiled() &&
         (std::ranges::any_of(kernel.reads, has_all_rows) || std::ranges::any_of(kernel.writes, has_all_rows));
}

Index Plan::granule(const Kernel& kernel, int loop) const {
  const bool unit_stride =
      std::ranges::any_of(kernel.writes, [&](const Access& write) { return write.strides[loop] == 1; });
  return unit_stride && !writes_to(kernel, Buffer::Kind::partial) ? 16 : 1;
}

Index Plan::part_start(const Kernel& kernel, int part) const {
  const Index extent = kernel.extents[kernel.divided];
  const Index step = granule(kernel, kernel.divided);
  return std::min(extent, divide_up(extent, step) * part / kernel.parts * step);
}

Plan make_plan(const ir::Program& program, const Machine& machine, const std::vector<bool>& fixed_inputs) {
  Shortcuts all{.folds_scales = true, .transforms = true};
  return make_plan(program, machine, fixed_inputs, all);
}

Plan make_plan(const ir::Program& program, const Machine& machine, const std::vector<bool>& fixed_inputs,
               Shortcuts& shortcuts) {
  // Sums go first, because terms that two of them share would be merged, and then belong to neither.
  const std::optional<ir::Program> joined = join_sums(program);
  ir::Program simple = simplify(joined ? *joined : program, /*takes_chosen=*/!machine.grid);
  const std::optional<ir::Program> folded = shortcuts.folds_scales ? fold_scales(simple, fixed_inputs) : std::nullopt;
  if (folded) simple = simplify(*folded);
  shortcuts.folds_scales = folded.has_value();
  Plan plan;
  std::vector<Kernel> kernels = lower(simple, place_nodes(simple, machine), machine, plan);
  if (!machine.grid) {
    find_fixed_buffers(kernels, fixed_inputs, plan);
    kernels = pack_weights(std::move(kernels), machine, plan);
    const std::size_t untransformed = kernels.size();
    if (shortcuts.transforms) kernels = transform_convolutions(std::move(kernels), machine, plan);
    shortcuts.transforms = kernels.size() != untransformed;
    add_in_place(kernels, plan);
    prepare_once(kernels, plan);
  }
  fuse_maps(kernels, machine, plan);
  if (!machine.grid) drop_tile_copies(kernels, plan);
  kernels = machine.grid ? assign_threads(split_lines(std::move(kernels), plan), *machine.grid, plan)
                         : slice_rows(slice_large_tiles(std::move(kernels), plan), plan);
  schedule_phases(std::move(kernels), machine, plan);
  lay_out_arena(machine, plan);
  // A group's loops just end early.
  if (!machine.grid) add_short_tile(machine, plan);
  return plan;
}

}  // namespace weft
