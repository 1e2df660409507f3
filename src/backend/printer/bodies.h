#pragma once

#include "backend/printer/nest.h"

// The code that one thread runs for one item of each kind of kernel.
namespace weft::printer {

/// Which share of a kernel a thread has. See `Threading`.
struct Share {
  Text item;
  Text part = "0", parts = "1";
  Text lane = "0", lanes = "1";
  /// Where the item's first lane stands in the group, and how far apart its lanes are.
  Text first_thread, lane_stride;
  Index group_size = 0;

  Text first_term() const { return plus(times(part, lanes), lane); }
  Text term_step() const { return times(parts, lanes); }
};

/// How many items a kernel has, on full tiles; and the same as an expression.
Index items_of(const Kernel& kernel);
Text items_of(const Nest& nest);

/// With several lanes, a thread leaves its totals in local memory, and `finish` takes them up after a barrier.
void print_body(const Nest& nest, const Share& share, const MapBody& body);
void print_body(const Nest& nest, const Share& share, const ProductBody& body);
void print_body(const Nest& nest, const Share& share, const WindowBody& body);
void print_body(const Nest& nest, const Share& share, const IndexedBody& body);
void print_body(const Nest& nest, const Share& share, const ScanBody& body);
void print_body(const Nest& nest, const Share& share, const SortBody& body);
void print_body(const Nest& nest, const Share& share, const NumberedBody& body);

/// The numbers of a map's results that are reductions.
std::vector<std::size_t> reductions_of(const MapBody& body);
/// One turn of a map's loops. Each reduction folds into the variable that `totals` names at its number.
void print_turn(const Nest& nest, const MapBody& body, const Offsets& at, std::span<const Text> totals);
/// A whole map for one thread, with several running totals side by side so that they fill vectors. Prints nothing, and
/// gives false, if it has no reduction or no loop that suits.
bool print_in_lanes(const Nest& nest, const MapBody& body);

/// Applies a product's epilogue to one sum, and stores it.
void store_sum(const Nest& nest, const ProductBody& body, const Offsets& at, const Text& part, Text sum);

void finish(const Nest& nest, const Share& share, const MapBody& body);
void finish(const Nest& nest, const Share& share, const ProductBody& body);

}  // namespace weft::printer
