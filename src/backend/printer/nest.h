#pragma once

#include <functional>
#include <optional>
#include <span>

#include "backend/printer/source.h"
#include "compiler/plan.h"

namespace weft::printer {

/// The arrays that a kernel takes beside the program's own bindings, which count from 0.
constexpr int arena_array = -1;
constexpr int fault_array = -2;
inline int array_of(const Buffer& buffer) { return buffer.binding >= 0 ? buffer.binding : arena_array; }
/// What the fault flag, an int32, holds until a check lowers it to its own number.
constexpr int no_fault = 0x7fffffff;

/// An offset into each of a kernel's reads, then its writes, then for a numbered kernel, its numbers.
using Offsets = std::vector<Text>;

/// One kernel's loops and arrays, in a source's terms. A tile's code must have `tile`, `tile_rows` and `continues`.
class Nest {
 public:
  /// Declares a pointer for each operand. A serial source has them as parameters.
  Nest(Source& source, const Kernel& kernel, const Plan& plan);

  Source& source() const { return source_; }
  const Kernel& kernel() const { return kernel_; }
  /// The operand's place in `Offsets`.
  std::size_t write(std::size_t number = 0) const { return kernel_.reads.size() + number; }
  const Buffer& buffer_of(std::size_t operand) const;
  DType type_of(std::size_t operand) const { return buffer_of(operand).type; }
  const Text& pointer(std::size_t operand) const { return pointers_[operand]; }

  /// The offsets at the first turn of every loop.
  Offsets origin() const { return Offsets(lists_, "0"); }
  Offsets moved(Offsets offsets, int loop, const Text& turn) const;
  /// Opens a `for` statement for each of these loops, and gives the offsets inside them.
  Offsets open_loops(std::span<const int> loops, Offsets offsets) const;
  /// From now on `locate` gives these offsets for the batch, whose loops are open.
  void stand_at(Offsets offsets) { batch_ = std::move(offsets); }

  Text turns(LoopRole role) const;
  /// The offsets at the turn with this row-major number, among the loops in a role.
  Offsets locate(LoopRole role, const Text& turn) const;
  /// Prints `body` inside the loops over the terms, for the turns `first`, `first + step` and so on.
  void for_each_term(const Text& first, const Text& step, const std::function<void(const Offsets&)>& body) const;

  Text load(std::size_t operand, const Text& offset) const;
  void store(std::size_t operand, const Text& offset, const Text& value) const;
  /// Stores the total of one part's terms, or folds it into that of the group's earlier tiles.
  void store_total(std::size_t operand, const Text& offset, const Text& part, Reduction reduction,
                   const Text& total) const;
  void raise(int fault) const;

 private:
  struct Loop {
    LoopRole role;
    Text extent;
    Offsets strides;
  };
  Text pointer_to(const Access& operand, bool writes) const;
  void advance(Offsets& offsets, const Loop& loop, const Text& turn) const;

  Source& source_;
  const Kernel& kernel_;
  const Plan& plan_;
  std::size_t lists_;
  std::vector<Loop> loops_;
  /// For a constant, its value instead.
  std::vector<Text> pointers_;
  std::optional<Offsets> batch_;
};

/// The numbers of a kernel's loops in a role, outermost first.
std::vector<int> loops_in(const Kernel& kernel, LoopRole role);

Offsets plus(Offsets a, const Offsets& b);

}  // namespace weft::printer
