#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <variant>

#include "core/axes.h"
#include "core/layout.h"
#include "ir/function.h"
#include "weft/dtype.h"

/// The primitives. Each holds the attributes that its operands and its result's shape and type do not tell.
namespace weft::ir {

/// The caller's array number `binding`.
struct Input {
  int binding;
  Shape strides;
  bool operator==(const Input&) const = default;
};

struct Constant {
  double value;
  bool operator==(const Constant& other) const {
    return std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(other.value);
  }
};

/// Each element's row-major number.
struct Iota {
  bool operator==(const Iota&) const = default;
};

/// (state): uniform in [0, 1), from Philox keyed by state[0] and counting from state[1] and the element's number.
struct Random {
  bool operator==(const Random&) const = default;
};

/// (uint32 key): each element's number, in the order that `ir/shuffle.h` gives the key.
struct Shuffle {
  bool operator==(const Shuffle&) const = default;
};

/// The operands broadcast, and all have the result's type.
struct Map {
  Function function;
  bool operator==(const Map&) const = default;
};

/// (x): a copy, in the result's type.
struct Cast {
  bool operator==(const Cast&) const = default;
};

/// (x): the same bits, in the result's type, which is as wide.
struct BitCast {
  bool operator==(const BitCast&) const = default;
};

/// (x): the reduced axes stay, with size 1.
struct Reduce {
  Reduction reduction;
  AxisSet axes;
  bool operator==(const Reduce&) const = default;
};

/// (x): the sum or product of each element with those before it on the axis, or with those after it.
struct Scan {
  Reduction reduction;
  int axis;
  bool reverse;
  bool operator==(const Scan&) const = default;
};

/// (x): the int64 positions that put each line along the axis in order. Ties keep theirs, and NaN counts as largest.
struct SortOrder {
  int axis;
  bool descending;
  bool operator==(const SortOrder&) const = default;
};

/// (a, b): sums a·b over the labels that the result lacks. Each axis has a label.
struct Contract {
  Shape a, b, result;
  /// The factors are whole numbers, which in float32 fit 16 bits, and no sum of their products rounds.
  bool is_whole = false;
  bool operator==(const Contract&) const = default;
};

/// A window that slides over the axes after the second, with no padding.
struct Window {
  Shape size, stride, dilation;
  bool operator==(const Window&) const = default;
};

/// One of the three arrays of y = x ⋆ filters, from the other two, which come in this order. Finding x or the filters
/// from y is the transposed operation, which is the gradient.
struct Convolve {
  enum class Finds : std::uint8_t { x, filters, y };
  Finds finds;
  Window window;
  Index groups;
  bool operator==(const Convolve&) const = default;
};

/// (x): each window's sum or maximum.
struct Pool {
  Reduction reduction;
  Window window;
  bool operator==(const Pool&) const = default;
};

/// (x): the row-major number, within each window, of its first maximum. It has x's type, so it fills the same lanes.
struct PoolChoice {
  Window window;
  bool operator==(const PoolChoice&) const = default;
};

/// (y) adds each element to its whole window; (y, choice) adds it at the chosen place alone.
struct Unpool {
  Window window;
  bool operator==(const Unpool&) const = default;
};

struct Reshape {
  bool operator==(const Reshape&) const = default;
};

struct Permute {
  Shape order;
  bool operator==(const Permute&) const = default;
};

struct Slice {
  int axis;
  Index start, step;
  bool operator==(const Slice&) const = default;
};

struct Broadcast {
  bool operator==(const Broadcast&) const = default;
};

/// (x): `value` everywhere, but for x's elements at `before + position·step`.
struct Pad {
  Shape before, step;
  double value;
  bool operator==(const Pad&) const = default;
};

struct Concatenate {
  int axis;
  bool operator==(const Concatenate&) const = default;
};

/// (x, int64 indices)
struct Gather {
  int axis;
  bool operator==(const Gather&) const = default;
};

/// (slices, int64 indices): folds each slice into the reduction's identity, where `Gather` would take it from.
struct Scatter {
  int axis;
  Reduction reduction = Reduction::sum;
  /// Instead, each replaces what is there, in order. Both operands are then vectors.
  bool overwrites = false;
  bool operator==(const Scatter&) const = default;
};

/// What a failed check throws.
struct Fault {
  std::string message;
  bool non_finite = false;
  bool operator==(const Fault&) const = default;
};

/// (condition): stops the program, before any `Assign`, if an element is zero. It has no result.
struct Require {
  Fault fault;
  bool operator==(const Require&) const = default;
};

/// (an `Input`, values): overwrites the input, after all else has read it. The values broadcast. It has no result.
struct Assign {
  bool operator==(const Assign&) const = default;
};

using Primitive = std::variant<Input, Constant, Iota, Random, Shuffle, Map, Cast, BitCast, Reduce, Scan, SortOrder,
                               Contract, Convolve, Pool, PoolChoice, Unpool, Reshape, Permute, Slice, Broadcast, Pad,
                               Concatenate, Gather, Scatter, Require, Assign>;

template <class... Kinds>
bool is(const Primitive& primitive) {
  return (std::holds_alternative<Kinds>(primitive) || ...);
}

inline bool is_view(const Primitive& primitive) { return is<Reshape, Permute, Slice, Broadcast>(primitive); }
inline bool is_effect(const Primitive& primitive) { return is<Require, Assign>(primitive); }
inline bool is_product(const Primitive& primitive) { return is<Contract, Convolve>(primitive); }
bool is_whole_product(const Primitive& primitive);
bool is_map(const Primitive& primitive, Function function);

/// Where a view's elements lie, given its operand's; nothing for a reshape that has to copy.
std::optional<Layout> layout_of_view(const Primitive& view, const Layout& operand, const Shape& shape);

/// Equal primitives have equal hashes.
std::uint64_t hash_of(const Primitive& primitive);

}  // namespace weft::ir
