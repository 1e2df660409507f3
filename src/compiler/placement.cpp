#include "compiler/placement.h"

#include <algorithm>
#include <cmath>

#include "compiler/cost.h"
#include "compiler/epilogues.h"
#include "compiler/row_axis.h"

namespace weft {
namespace {

using namespace ir;
using Kind = Placement::Kind;

// A tile's activations and the weights that it reads should fit the second-level cache together.
constexpr double cache_bytes = 512 << 10;
constexpr double tile_bytes = 192 << 10;
// However large a row is, fewer than this would use half of each cache line.
constexpr double fewest_tile_rows = 16;
// Counted once for each product that reads them, so about 25,000 parameters in training.
constexpr double narrow_weight_bytes = 192 << 10;

double bytes_of(const Node& node) { return static_cast<double>(node.shape.elements() * size_of(node.type)); }

Kind natural_kind(const Program& program, NodeId id, const Placements& placements) {
  const Placement& placement = placements[id];
  const Primitive& primitive = program[id].primitive;
  if (placement.row_loop < 0 || iterations_of(placement.loops) == 0 || program[id].shape.elements() == 0 ||
      is<Input, Constant, Iota, Scan, SortOrder, Scatter, Assign>(primitive)) {
    return Kind::whole;
  }
  if (is_view(primitive)) return placements.is_in_tile(program, id, 0) ? Kind::rows : Kind::whole;
  if (placement.row_axis() >= 0) return Kind::rows;
  return has_overlapping_windows(primitive) ? Kind::whole : Kind::row_sum;
}

/// The bytes of the operands that every tile of a product reads in full.
double weight_bytes(const Program& program, NodeId id, const Placement& placement) {
  double bytes = 0;
  for (std::size_t place = 0; place < 2; ++place) {
    if (!placement.loops[placement.row_loop].operands[place].moves())
      bytes += bytes_of(program[program[id].operands[place]]);
  }
  return bytes;
}

struct Footprint {
  /// What one row leaves in memory. Element-wise results mostly fuse away, so they do not count.
  double row_bytes = 1;
  double weight_bytes = 0;
};

Footprint footprint_of(const Program& program, const Placements& placements, Index rows) {
  Footprint footprint;
  for (NodeId id = 0; id < program.size(); ++id) {
    const Primitive& primitive = program[id].primitive;
    if (placements[id].row_axis() < 0) continue;
    if (is_product(primitive) || is<Pool, PoolChoice, Unpool, Gather, Input>(primitive)) {
      footprint.row_bytes += bytes_of(program[id]) / static_cast<double>(rows);
    }
    if (is_product(primitive)) footprint.weight_bytes += weight_bytes(program, id, placements[id]);
  }
  return footprint;
}

Tiling choose_tiling(Index rows, Index lanes, int workers, const Footprint& footprint) {
  // Every tile reads all the weights, so large ones call for more rows than the cache alone would.
  const double wanted = std::max({std::min(tile_bytes / footprint.row_bytes, 512.),
                                  std::min(footprint.weight_bytes / footprint.row_bytes, 128.), fewest_tile_rows});
  // Near that size, take the one that leaves the busiest worker the least: rows, padding and a start for each tile.
  Tiling best;
  double least = 0;
  for (Index size = lanes; size == lanes || static_cast<double>(size) <= 1.5 * wanted; size += lanes) {
    Tiling tiling{rows, size};
    tiling.workers = static_cast<int>(std::min<Index>(workers, tiling.tiles()));
    const double excess = std::max(0., static_cast<double>(size) - wanted);
    // Products take two vectors of rows at a time.
    const double odd_vector = size % (2 * lanes) == 0 ? 0 : 0.2 * static_cast<double>(lanes);
    const double load = static_cast<double>(tiling.first_tile(1)) *
                        (static_cast<double>(size) + 0.1 * wanted + 0.15 * excess + odd_vector);
    if (size == lanes || load < least) {
      best = tiling;
      least = load;
    }
  }
  return best;
}

/// Whether a product does better on the whole batch, with its columns divided among the workers.
bool outgrows_tile(const Program& program, NodeId id, const Placements& placements, const Footprint& footprint) {
  const Placement& placement = placements[id];
  const Tiling& tiling = placements.tiling;
  if (!is_product(program[id].primitive) || placement.kind == Kind::whole || tiling.tiles() == 1) return false;
  const auto tile_rows = static_cast<double>(tiling.tile_rows);
  if (placement.kind == Kind::rows) {
    return tile_rows < 32 &&
           weight_bytes(program, id, placement) > std::max(cache_bytes, footprint.row_bytes * tile_rows) &&
           is<Contract>(program[id].primitive);
  }
  // Each tile reads and writes all of a partial gradient, which is worth it if enough terms go into each element.
  const double terms_per_row =
      iterations_of(placement.loops) / static_cast<double>(program[id].shape.elements() * tiling.rows);
  const double terms = terms_per_row * tile_rows;
  const double bytes = bytes_of(program[id]);
  // The workers' copies are also added up, once for all of a worker's tiles.
  const bool many_tiles = terms >= 64 && terms * static_cast<double>(tiling.first_tile(1)) >= 256;
  return (terms < 256 && bytes > cache_bytes / (many_tiles ? 2 : 8)) || (terms < 32 && bytes > cache_bytes / 32);
}

bool repays_tiling(const Program& program, const Tiling& tiling, Index lanes, int workers, double cycles) {
  if (tiling.rows * 2 <= lanes) return false;
  // Few rows leave lanes or workers idle. A long step then gains by dividing each kernel instead, for all its barriers.
  const double busy =
      static_cast<double>(tiling.rows) / static_cast<double>(tiling.first_tile(1) * tiling.tile_rows * workers);
  if (busy < 0.6 && cycles / workers > busy * cycles_to_divide_every_kernel) return false;
  // A matrix product on its own has nothing to keep in the cache for the next node.
  const auto computes = [](const Node& node) {
    return !is_view(node.primitive) && !is<Input, Constant>(node.primitive);
  };
  return std::ranges::count_if(program.nodes, computes) > 1 || !is<Contract>(program.nodes.back().primitive);
}

/// Arrays then keep their row-major order.
void forget_rows(Placements& placements) {
  for (Placement& placement : placements.nodes) placement.row_loop = -1;
}

/// Whether the only layers are convolutions, of which none takes what another gave. Turning their arrays round, and
/// back, then costs more than a part of a vector of rows can repay.
bool has_lone_convolutions(const Program& program) {
  std::vector<bool> follows_one;
  for (const Node& node : program.nodes) {
    const bool follows = std::ranges::any_of(node.operands, [&](NodeId operand) { return follows_one[operand]; });
    const auto* convolve = std::get_if<Convolve>(&node.primitive);
    if (is<Contract, Pool, PoolChoice, Unpool>(node.primitive) ||
        (convolve != nullptr && (follows || convolve->finds != Convolve::Finds::y))) {
      return false;
    }
    follows_one.push_back(follows || convolve != nullptr);
  }
  return true;
}

/// Whether all layers are products of integers, whose factors cost more to turn round than tiles repay.
bool multiplies_only_integers(const Program& program) {
  return std::ranges::all_of(program.nodes, [](const Node& node) {
    return is_whole_product(node.primitive) || !is<Contract, Convolve, Pool, PoolChoice, Unpool>(node.primitive);
  });
}

void tile_for_workers(const Program& program, const RowAxis& row_axis, const Machine& machine, double cycles,
                      Placements& placements) {
  if (multiplies_only_integers(program)) return forget_rows(placements);
  const Index lanes = machine.lanes(row_axis.type);
  const Footprint footprint = footprint_of(program, placements, row_axis.rows);
  const Tiling tiling = choose_tiling(row_axis.rows, lanes, placements.workers, footprint);
  if (!repays_tiling(program, tiling, lanes, placements.workers, cycles)) {
    // Rows that end in part of a vector fill the lanes only beside an image's width.
    const auto slides = [](const Node& node) { return is<Convolve, Pool, PoolChoice, Unpool>(node.primitive); };
    if (row_axis.rows % lanes != 0 && std::ranges::none_of(program.nodes, slides)) forget_rows(placements);
    if (row_axis.rows < lanes && has_lone_convolutions(program)) forget_rows(placements);
    return;
  }
  placements.tiling = tiling;
  // Other workers could only update weights that would then have to travel back.
  if (tiling.tiles() == 1) placements.workers = 1;
  for (NodeId id = 0; id < program.size(); ++id) {
    placements.nodes[id].kind = natural_kind(program, id, placements);
    if (outgrows_tile(program, id, placements, footprint)) placements.nodes[id].kind = Kind::whole;
  }
}

/// A group takes a tile only if the activations have a chance of fitting its local memory, and the weights its cache.
void tile_for_groups(const Program& program, Index rows, const Grid& grid, Placements& placements) {
  const Footprint footprint = footprint_of(program, placements, rows);
  Tiling tiling{rows, std::min(rows, grid.tile_rows)};
  const bool is_narrow =
      footprint.row_bytes * static_cast<double>(tiling.tile_rows) <= 2. * static_cast<double>(grid.local_bytes) &&
      footprint.weight_bytes <= narrow_weight_bytes;
  if (!is_narrow || std::ranges::count_if(program.nodes, is_product, &Node::primitive) < 2) {
    return forget_rows(placements);
  }
  placements.workers = tiling.workers = static_cast<int>(std::min(tiling.tiles(), 4 * grid.units));
  placements.tiling = tiling;
  for (NodeId id = 0; id < program.size(); ++id) {
    // A window's gradient is spread out along all its axes but the first.
    const bool is_cut_across = has_overlapping_windows(program[id].primitive) && placements[id].row_axis() != 0;
    placements.nodes[id].kind = is_cut_across ? Kind::whole : natural_kind(program, id, placements);
  }
}

/// Whether most of the products' work is in many that are too small to divide, as in a recurrent layer on a few rows.
/// Sharing the others would gain less than it costs to move their arrays between cores.
bool is_run_of_small_products(const Program& program, const Placements& placements, const Machine& machine) {
  constexpr int many = 16;
  int count = 0;
  double surplus = 0;
  for (NodeId id = 0; id < program.size(); ++id) {
    if (!is_product(program[id].primitive)) continue;
    const double cycles = cycles_of(program[id], iterations_of(placements[id].loops), machine);
    const bool is_small = cycles < 2 * cycles_per_part;
    count += static_cast<int>(is_small);
    surplus += is_small ? cycles : -cycles;
  }
  return count >= many && surplus > 0;
}

/// Its weights change in every step, so they would travel between the cores along with each layer's results.
bool is_short_training_step(const Program& program, double cycles) {
  return cycles < cycles_to_divide_every_kernel &&
         std::ranges::count_if(program.nodes, is_product, &Node::primitive) > 2 &&
         std::ranges::any_of(program.nodes, [](const Node& node) { return is<Assign>(node.primitive); });
}

/// Tiled nodes go as early as they can, so that stages are few. Whole ones go as late as they can, so that an
/// optimizer's work gathers at the end, where it fuses with the assignments.
void assign_stages(const Program& program, Placements& placements) {
  const auto whole_stage_after = [&](NodeId id) { return placements[id].stage + placements[id].stage % 2; };
  for (NodeId id = 0; id < program.size(); ++id) {
    Placement& placement = placements.nodes[id];
    const int parity = placement.kind == Kind::whole ? 0 : 1;
    placement.stage = parity;
    for (std::size_t place = 0; place < program[id].operands.size(); ++place) {
      const NodeId operand = program[id].operands[place];
      const bool in_tile = parity == 1 && placements.is_in_tile(program, id, place);
      placement.stage =
          std::max(placement.stage, in_tile ? placements[operand].stage : whole_stage_after(operand) + parity);
    }
    placements.last_stage = std::max(placements.last_stage, whole_stage_after(id));
  }

  const auto need = [&](NodeId id, int stage) {
    int& needed = placements.nodes[id].needed_whole;
    needed = needed < 0 ? stage : std::min(needed, stage);
  };
  for (const NodeId output : program.outputs) need(output, placements.last_stage);
  for (NodeId id = program.size() - 1; id >= 0; --id) {
    Placement& placement = placements.nodes[id];
    const bool whole = placement.kind == Kind::whole;
    if (whole) placement.stage = is_effect(program[id].primitive) ? placements.last_stage : placement.needed_whole;
    for (std::size_t place = 0; place < program[id].operands.size(); ++place) {
      if (whole || !placements.is_in_tile(program, id, place)) {
        need(program[id].operands[place], placement.stage - placement.stage % 2);
      }
    }
  }
}

}  // namespace

bool Placements::is_in_tile(const Program& program, NodeId id, std::size_t place) const {
  const Placement& operand = nodes[program[id].operands[place]];
  return operand.kind == Kind::rows && nodes[id].loops[nodes[id].row_loop].operands[place].axis == operand.row_axis();
}

Placements place_nodes(const Program& program, const Machine& machine) {
  std::vector<std::vector<Loop>> loops;
  double cycles = 0;
  for (NodeId id = 0; id < program.size(); ++id) {
    loops.push_back(loops_of(program, id));
    cycles += cycles_of(program[id], iterations_of(loops.back()), machine);
  }
  for (const NodeId output : program.outputs) {
    // A view costs nothing until it has to be copied to the caller's array.
    const Node& node = program[output];
    if (is_view(node.primitive) || is<Input>(node.primitive))
      cycles += cycles_of({Cast{}, {}, node.shape, node.type}, static_cast<double>(node.shape.elements()), machine);
  }
  Placements placements;
  placements.workers = static_cast<int>(std::clamp<double>(cycles / cycles_per_worker, 1, machine.workers));

  const RowAxis row_axis = find_row_axis(program, loops);
  // Rows go in the vector lanes, in tiles or not, if they fill half of them.
  const bool has_rows = machine.grid ? row_axis.rows > 1 && machine.grid->tile_rows > 0
                                     : row_axis.rows * 2 >= machine.lanes(row_axis.type);
  for (NodeId id = 0; id < program.size(); ++id) {
    placements.nodes.push_back({.loops = std::move(loops[id]), .row_loop = has_rows ? row_axis.loop_of[id] : -1});
  }
  if (has_rows && machine.grid) {
    tile_for_groups(program, row_axis.rows, *machine.grid, placements);
  } else if (has_rows) {
    tile_for_workers(program, row_axis, machine, cycles, placements);
  }
  if (!machine.grid && placements.tiling.rows == 0 &&
      (is_short_training_step(program, cycles) || is_run_of_small_products(program, placements, machine)))
    placements.workers = 1;
  assign_stages(program, placements);
  return placements;
}

}  // namespace weft
