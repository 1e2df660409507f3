#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compiler/kernel.h"
#include "ir/program.h"

namespace weft {

/// A GPU, which runs each phase as groups of threads. A group is a tiled phase's worker.
struct Grid {
  Index units = 1;
  /// A power of two.
  Index group_size = 1;
  Index local_bytes = 0;
  /// The rows to give a tile, if the program is narrow enough for any; 0 for none.
  Index tile_rows = 0;
  /// Asks a vendor's library to compute a large product, whose factors and result lie so. Gives the call's number or
  /// −1.
  std::function<int(const ir::Node&, const Kernel&, const std::array<Layout, 3>&)> offer{};
};

/// What the compiler needs to know of a device.
struct Machine {
  int workers = 1;
  /// The size of one SIMD register, and at least 16.
  Index vector_bytes = 16;
  std::optional<Grid> grid{};

  Index lanes(DType type) const { return vector_bytes / static_cast<Index>(size_of(type)); }
};

struct Buffer {
  enum class Kind : std::uint8_t {
    input,     ///< the caller's array number `binding`
    output,    ///< likewise
    constant,  ///< holds `values`
    shared,    ///< a whole array in the arena
    partial,   ///< a copy for each worker, one after another, which writes its own
    tile,      ///< one tile's rows
  };
  Kind kind;
  DType type;
  Index elements = 0;
  int binding = -1;
  std::vector<double> values{};
  /// Each element is written once, before any is read, so the writes need not wait for each other.
  bool is_written_in_parts = false;
  /// One worker writes what others read next, so it does better in memory than in the writer's cache.
  bool is_published = false;
  /// It depends on nothing but constants and fixed inputs.
  bool is_fixed = false;
  /// It is written in the preparing stage and read later, so it lies in the plan's own memory and not in the arena.
  /// A vector may be read past its end.
  bool is_kept = false;

  /// Its place in the arena, in bytes. A tile buffer that lives through a barrier has a copy for each tile,
  /// and any other a copy for each worker.
  Index offset = 0;
  Index worker_stride = 0;
  Index tile_stride = 0;
  /// On a grid, a tile buffer of the second sort lies in the group's local memory instead, at `offset`.
  bool is_local = false;
};

/// How the batch is cut. Each of the first `workers` workers takes a run of tiles.
struct Tiling {
  Index rows = 0;
  Index tile_rows = 0;
  int workers = 0;

  Index tiles() const { return divide_up(rows, tile_rows); }
  Index first_tile(int worker) const { return divide_up(tiles() * worker, workers); }
  Index last_tile_rows() const { return rows - (tiles() - 1) * tile_rows; }
};

/// The kernels between two barriers, in order.
struct Phase {
  bool tiled = false;
  std::vector<Kernel> kernels;
  /// What a last tile with fewer rows runs instead.
  std::vector<Kernel> short_tile_kernels;
};

/// A program made ready for a machine. No input is written in a phase before or with one that can raise a fault.
struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Phase> phases;
  std::vector<ir::Fault> faults;
  Tiling tiling;
  int workers = 1;
  Index arena_bytes = 0;
  Index local_bytes = 0;
  /// The first phases need run again only when one of these inputs has changed.
  int preparing_phases = 0;
  std::vector<int> prepared_from;
  Index kept_bytes = 0;
  int teams = 0;

  const Buffer& buffer_of(const Access& operand) const { return buffers[operand.buffer]; }
  int add_buffer(Buffer buffer);
  bool writes_to(const Kernel& kernel, Buffer::Kind kind) const;
  /// Whether a tiled kernel takes its rows from, or puts them in, an array of the whole batch.
  bool crosses_tile_edge(const Kernel& kernel) const;
  /// Where part number `part` starts on a whole kernel's divided loop.
  Index part_start(const Kernel& kernel, int part) const;
  /// The multiple at which parts start on a loop, so that they share no cache line.
  Index granule(const Kernel& kernel, int loop) const;
};

/// `fixed_inputs` is empty, or tells for each input whether it seldom changes between runs.
Plan make_plan(const ir::Program& program, const Machine& machine, const std::vector<bool>& fixed_inputs = {});

}  // namespace weft
