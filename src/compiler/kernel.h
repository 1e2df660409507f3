#pragma once

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "core/origin.h"
#include "ir/primitive.h"

namespace weft {

/// An operand as a kernel sees it: a place in a buffer and a stride for each of the kernel's loops, in elements.
struct Access {
  int buffer = 0;
  Index offset = 0;
  std::vector<Index> strides;
  bool operator==(const Access&) const = default;
};

/// One value of a fused expression. Its arguments are earlier instructions, or for `read`, the number of a read.
struct Instruction {
  enum class Kind : std::uint8_t { read, cast, bit_cast, apply };
  Kind kind;
  DType type;
  std::array<int, 3> arguments{};
  Function function{};

  /// How many of the arguments are instructions.
  int arity() const { return kind == Kind::apply ? arity_of(function) : static_cast<int>(kind != Kind::read); }
};

/// A fused element-wise expression. It also does all copies, casts and reductions.
struct MapBody {
  /// What goes to one write. A reduction folds it along the loops where the write's stride is zero, and may
  /// add up float32 values in a float64 buffer.
  struct Result {
    int value;
    std::optional<Reduction> reduction;
  };
  /// Raises the plan's fault with this number where the value is zero.
  struct Check {
    int value;
    int fault;
  };
  std::vector<Instruction> instructions;
  std::vector<Result> results;
  std::vector<Check> checks;
};

/// write = Σ reads[0]·reads[1], over the loops where the write's stride is zero.
/// Matrix products and all three forms of convolution differ only in their strides.
struct ProductBody {
  /// Adds reads[2] to each sum.
  bool adds = false;
  /// Then applies `relu`.
  bool rectifies = false;
  /// Or instead, keeps each sum only where reads[2] is positive: `relu_gradient`.
  bool gates = false;
  /// Adds to what the write holds, whose positions may overlap.
  bool accumulates = false;
  /// See `ir::Contract`. It is never set with any of the above.
  bool is_whole = false;
  /// The number that `Grid::offer` gave it, if a vendor's library computes it; or −1.
  int library_call = -1;
};

struct WindowBody {
  /// One axis of a window, in the larger array.
  struct Slide {
    Index count, stride;
  };
  enum class Kind : std::uint8_t {
    sum,          ///< a second read, if any, lies like the first, and a tap counts only where that holds its number
    maximum,      ///< a second write, if any, takes the chosen tap's number
    choice,       ///< that number alone
    take_chosen,  ///< the tap that reads[1] names
    spread,       ///< writes reads[0] to every tap
    send_chosen   ///< writes reads[0] to the tap that reads[1] names, and zero to the others
  };
  Kind kind;
  std::vector<Slide> slides;
  /// The offsets of all a window's elements, in row-major order.
  std::vector<Index> taps;
  /// The last two kinds add to what the write holds, because their windows overlap.
  bool accumulates = false;

  WindowBody(Kind what, const ir::Window& window, const Layout& large);

  /// Whether the larger array is the write, and not the first read.
  bool spreads() const { return kind == Kind::spread || kind == Kind::send_chosen; }
};

/// A copy in which reads[1] holds indices, each of which moves the source (a gather) or the write (a scatter, which
/// folds) by `stride`. One outside 0 to `size` − 1 raises `fault`.
struct IndexedBody {
  bool scatters;
  Index size, stride;
  int fault;
  Reduction reduction = Reduction::sum;
  /// A scatter of single elements may overwrite instead.
  bool overwrites = false;
};

/// At each turn of the loops, writes the running totals of a line of `length` elements, which lie these strides apart.
struct ScanBody {
  Reduction reduction;
  Index length, read_stride, write_stride;
};

/// At each turn of the loops, writes the positions that sort a line, which lies as a scan's does.
struct SortBody {
  bool descending;
  Index length, read_stride, write_stride;
  /// A grid sorts in passes. Each merges `ways` sorted runs of this length, whose positions lie side by side in
  /// reads[1] unless they are single elements.
  Index run = 1;
  static constexpr Index ways = 8;
};

/// Writes each element's number, or if there is a read, the random number that its state gives that element.
struct NumberedBody {
  /// How far the number moves along each loop.
  std::vector<Index> steps;
  /// If not 0, the read is a key instead, and the write is the number's place among this many, shuffled.
  Index shuffled = 0;
};

/// How a GPU's threads divide a kernel. An item is one result, or a block of a product's results.
struct Threading {
  /// The threads of one group that share an item's terms, and whether they are neighbours.
  Index lanes = 1;
  bool lanes_are_adjacent = false;
  /// The groups that share an item's terms. Each part writes to its own copy of the results, in one buffer.
  Index parts = 1;
  Index block_rows = 1, block_columns = 1;
  /// The threads that share a scatter's item. Each takes the indices with one remainder, so none collide.
  /// A sort has one for each element of its line.
  Index buckets = 1;
};

/// What a loop is to a kernel. A product's rows move only its first factor, and its columns only its second.
enum class LoopRole : std::uint8_t { batch, row, column, term };

/// The stage of the kernels that run only when a fixed input has changed.
constexpr int preparing_stage = -2;

/// A nest of loops over strided arrays. Workers and tiles each take a range of one loop.
struct Kernel {
  std::vector<Index> extents;
  std::vector<Access> reads, writes;
  std::variant<MapBody, ProductBody, WindowBody, IndexedBody, ScanBody, SortBody, NumberedBody> body;

  /// Odd stages run tile by tile, and even ones on whole arrays.
  int stage = 0;
  /// The loops whose ranges write to separate places.
  AxisSet divisible = 0;
  /// The loop over a tile's rows, or the one that `parts` workers divide; −1 if neither.
  int divided = -1;
  int parts = 1;
  /// The worker that runs a kernel of one part.
  int owner = 0;
  /// Neighbouring kernels of one team do one job, with no barrier among them. One that is not divisible has its owner
  /// from the start, and may use what that owner's earlier ones wrote. −1 for none.
  int team = -1;
  Threading threading;
  Origin origin = nullptr;

  bool is_tiled() const { return stage % 2 == 1; }
  /// The number of times that the innermost body runs.
  double iterations() const;
  bool can_fault() const;
  /// Whether it is a product that adds to what its write holds.
  bool accumulates() const;
  /// Whether it only moves its one read's elements to its one write.
  bool is_copy() const;
  /// See `ProductBody`.
  int library_call() const;
  /// The write that folds the terms, or null if there are none.
  const Access* folded_write() const;
  LoopRole role_of(int loop) const;
  /// The product of the extents of the loops in this role.
  Index turns(LoopRole role) const;
};

/// Copies the one read to the one write, converting between the types.
MapBody copy_body(DType from, DType to);

/// Makes a kernel of one read and one write fold `parts` copies of the read, which lie `stride` apart.
Kernel folding_parts(Kernel kernel, Index parts, Index stride, Reduction reduction, DType type);

}  // namespace weft
