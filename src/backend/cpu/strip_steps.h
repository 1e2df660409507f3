#pragma once

#include <array>
#include <variant>
#include <vector>

#include "backend/cpu/strips.h"

namespace weft::cpu {

/// `operands[base] + offset`. The registers' base follows the kernel's operands.
struct Place {
  int base = 0;
  Index offset = 0;
};

struct ApplyStep {
  ApplyLoop loop;
  Place to;
  /// The arguments, then a run of the next strip to fetch meanwhile.
  std::array<Place, upcoming_argument + 1> from;
  unsigned repeats;
  /// Every argument is one element for the whole strip, and so is the result.
  bool is_single;
  /// The instruction that it computes.
  int value;
};

/// Neighbouring steps as one sequence. What its blocks leave of a strip goes through them one by one.
struct SequenceStep {
  static constexpr std::size_t most_links = 16;
  struct Link {
    ApplyStep step;
    int form;
    /// Whether the held argument comes from memory, and whether the result goes there.
    bool starts, is_stored = true;
  };
  SequenceLoop loop;
  /// The number of elements in a block.
  Index block;
  std::vector<Link> links;
};

struct ChainStep {
  ChainLoop loop;
  /// For each link, its result and its three arguments.
  std::vector<Place> places;
};

struct CopyStep {
  BlockLoop loop;
  Place to, from;
  Strides to_strides, from_strides;
};

struct FoldStep {
  /// The fold within a strip, if one is needed, which goes into `spare`.
  BlockLoop within = nullptr;
  /// How that goes into the write, the first time that its elements are reached and later.
  BlockLoop start, merge;
  Place to, from, spare;
  Strides to_strides, from_strides;
  /// The outer axes, and the strips' rows and columns, along which the write stands still.
  AxisSet folded_axes = 0;
  bool to_partial;
};

/// Brings an operand's cache lines from the other workers or from memory, all at once.
struct ClaimStep {
  void (*claim)(std::byte* start, Index bytes);
  Place place;
  Strides strides;
  Index element_size;
};

struct CheckStep {
  ZeroSearch finds_fault;
  Place from;
  bool is_single;
  int fault;
};

/// What the interpreter does to each strip.
struct StripSteps {
  std::vector<std::variant<ApplyStep, SequenceStep, ChainStep, CopyStep, FoldStep, ClaimStep, CheckStep>> steps;
  Index scratch_bytes = 0;
};

/// An operand that is not one run over the strip is first copied into a register, so that every function needs only a
/// loop over runs.
StripSteps write_steps(const MapBody& body, const Kernel& kernel, const Plan& plan, const Strips& strips,
                       const Simd& simd);

/// Joins steps into sequences, where a strip of `elements` fills a block and that saves trips through memory.
void join_sequences(StripSteps& steps, const MapBody& body, Index elements, const Simd& simd);

}  // namespace weft::cpu
