#pragma once

#include <optional>
#include <vector>

#include "compiler/placement.h"
#include "compiler/plan.h"

// The passes from a program to a plan, in the order that `make_plan` runs them. `place_nodes` comes before `lower`.
namespace weft {

/// Drops unused and repeated nodes, and rewrites others to do less work for the same values.
/// With `takes_chosen`, a `Pool` may get a `PoolChoice` as a second operand, and then gives the chosen elements.
ir::Program simplify(const ir::Program& program, bool takes_chosen = false);

/// Moves fixed factors for each channel of a product into its fixed weights, and gathers the shifts into one bias.
/// Gives nothing if there are none.
std::optional<ir::Program> fold_scales(const ir::Program& program, const std::vector<bool>& fixed_inputs);

/// Turns a sum of padded slices into a concatenation, and a sum of like products over the rows into one product of
/// their stacked factors. Gives nothing if there is no such sum.
std::optional<ir::Program> join_sums(const ir::Program& program);

/// Gives each node a layout, a buffer in `plan` and kernels, which come back sorted by stage.
std::vector<Kernel> lower(const ir::Program& program, const Placements& placements, const Machine& machine, Plan& plan);

/// Sets each buffer's `is_fixed`.
void find_fixed_buffers(const std::vector<Kernel>& kernels, const std::vector<bool>& fixed_inputs, Plan& plan);

/// Gives each whole product a copy of its fixed weights in the order that its inner loop reads them.
std::vector<Kernel> pack_weights(std::vector<Kernel> kernels, const Machine& machine, Plan& plan);

/// Where that saves enough, turns a convolution into products that follow Winograd's rule.
std::vector<Kernel> transform_convolutions(std::vector<Kernel> kernels, const Machine& machine, Plan& plan);

/// Where a product adds to a copy of an array that nothing reads again, drops the copy.
void add_in_place(std::vector<Kernel>& kernels, Plan& plan);

/// Moves the kernels that compute fixed buffers to the preparing stage.
void prepare_once(std::vector<Kernel>& kernels, Plan& plan);

/// Joins element-wise kernels over the same loops, and drops the writes that nothing reads any more.
void fuse_maps(std::vector<Kernel>& kernels, const Machine& machine, const Plan& plan);

/// Where a tile is copied whole into part of another, puts it there from the start.
void drop_tile_copies(std::vector<Kernel>& kernels, const Plan& plan);

/// Cuts runs of kernels on tiles that outgrow the cache into slices, each of which goes through the whole run.
std::vector<Kernel> slice_large_tiles(std::vector<Kernel> kernels, Plan& plan);

/// Where element-wise kernels and reductions hand large arrays on row by row, as a softmax's do, each worker takes a
/// few rows through them all before the next few. The arrays between them then stay in its cache, and need no barrier.
std::vector<Kernel> slice_rows(std::vector<Kernel> kernels, Plan& plan);

/// For a grid instead: turns each long scan and each sort into kernels that give many threads a little work each.
std::vector<Kernel> split_lines(std::vector<Kernel> kernels, Plan& plan);

/// Then orders each kernel's loops, and divides it among threads. A sum that several groups share gets
/// a second kernel, which finishes it.
std::vector<Kernel> assign_threads(std::vector<Kernel> kernels, const Grid& grid, Plan& plan);

/// Shares the kernels out among the workers, with a barrier wherever one needs another's results.
void schedule_phases(std::vector<Kernel> kernels, const Machine& machine, Plan& plan);

/// Places the buffers, so that two share memory only if they never live at once.
void lay_out_arena(const Machine& machine, Plan& plan);

/// Writes the kernels for a last tile that the rows do not fill.
void add_short_tile(const Machine& machine, Plan& plan);

}  // namespace weft
