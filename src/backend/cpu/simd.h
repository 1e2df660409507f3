#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "backend/cpu/chains.h"
#include "backend/cpu/turns.h"
#include "compiler/kernel.h"

// The inner loops that each instruction set compiles for itself, and what they take. All that decides which loop runs
// on what is ordinary code in the routines. Strides and offsets count elements. No loop touches memory beyond its
// elements, so any array will do, wherever it ends.
namespace weft::cpu {

/// An element-wise function over a run. An argument whose bit is set in `repeats` is one element for the whole run.
using ApplyLoop = void (*)(std::byte* result, const std::byte* const* arguments, unsigned repeats, Index count);
/// After the three arguments comes a run that the loop may fetch into the cache meanwhile. It need not exist.
constexpr int upcoming_argument = 3;

/// A chain over a run. `places` has four addresses for each link: its result's, and its arguments'.
using ChainLoop = void (*)(std::byte* const* places, Index count);
/// Takes each block of a run through all the turns. `count` is a multiple of `sequence_vectors` vectors.
using SequenceLoop = void (*)(const Turn* first, const Turn* end, Index count);
using ZeroSearch = bool (*)(const std::byte* values, Index count);

struct Strides {
  Index row, column;
};

/// Copies or folds a block of elements.
struct BlockTask {
  std::byte* to;
  Strides to_strides;
  const std::byte* from;
  Strides from_strides;
  Index rows, columns;
};
using BlockLoop = void (*)(const BlockTask&);

/// to[column·stride + row] = rows[row][column]
using TransposeLoop = void (*)(std::byte* to, Index stride, const std::byte* const* rows, Index row_count,
                               Index columns);

/// A row of a product's result, or a column or vector of columns: its place in the operand that it reads, in the
/// result and in the array that is added or gates.
struct Line {
  Index operand, result, extra;
  /// How many of a vector's lanes are columns.
  Index lanes;
};

/// A run of a product's terms: where it starts in each operand, how many steps it takes, and for a dot product how
/// many lanes of each step are terms.
struct Segment {
  Index a, b, steps, lanes;
};

/// Tiles of a few rows of a product, against a list of columns.
struct ProductTask {
  const std::byte* a;
  const std::byte* b;
  std::byte* result;
  const std::byte* extra;
  const Line* rows;
  Index tile_count;
  const Line* columns;
  Index column_count;
  const Segment* segments;
  Index segment_count;
  Index a_step, b_step;
  /// From one lane of a vector to the next. In the dot form, 1 if the columns lie side by side.
  Index result_stride, extra_stride;
  ProductBody finish;
  /// Whether the results may lie in another core's cache, or in none.
  bool claims_results;
  /// Whether a vector's lanes lie side by side in the result, and in any extra array that they move through.
  bool has_adjacent_lanes;
  /// In the outer form: whether each row's sums start from its element of the extra array.
  bool starts_from_extra;
};
using ProductLoop = void (*)(const ProductTask&);

/// Six rows leave the general registers enough for the addresses of four vectors.
constexpr int most_outer_rows = 6;
constexpr int most_dot_rows = 6;
constexpr int dot_columns = 4;

/// A dot product keeps each row's sums and its vector in registers, beside one vector of the other operand.
constexpr int dot_rows(int registers) { return (registers - 1) / (dot_columns + 1); }

/// How many vectors of columns an outer product keeps in registers, beside one of each and a broadcast element.
constexpr int outer_vectors(int rows, int registers) { return std::min(4, (registers - 1) / (rows + 1)); }

/// A product with paired terms reads each factor from panels, which hold a block of terms of sixteen rows or columns.
constexpr Index panel_lines = 16;
/// Of each three terms, two share a multiplication.
constexpr Index paired_step = 3;

/// Each line is divided by a power of two, so that the factors of a product are of like size.
struct alignas(64) PanelHead {
  /// What each line was divided by, or 0 for a line of zeros.
  std::array<float, panel_lines> units;
  /// Minus the sum of the products within each line's own pairs. NaN for a line that is too large, or not finite.
  std::array<float, panel_lines> excess;
};

struct PanelTask {
  /// The terms follow it.
  PanelHead* to;
  const float* from;
  Strides from_strides;
  Index terms, lines;
};

/// A panel of rows against one of columns.
struct PairedTask {
  const PanelHead* a;
  const PanelHead* b;
  Index steps, row_count;
  bool checks_each_line;
  /// Each step fetches the line at one of these offsets into the cache.
  const float* upcoming;
  const Index* upcoming_offsets;
  /// Where and how the sums are finished.
  ProductTask results;
};

struct PairedLoops {
  void (*pack)(const PanelTask&);
  void (*multiply)(const PairedTask&);
  /// Two tasks with the same rows. It is set where loads are too few for `multiply` to beat a plain product.
  void (*multiply_two)(const PairedTask&, const PairedTask&) = nullptr;
  /// The most terms in a panel. One fills most of the first-level cache.
  Index most_terms = 0;
  /// Whether sums are taken again if those of one row or column are tiny, and not only if all in a block are.
  bool checks_each_line = true;
};

/// Some rows of a product of small whole numbers, against all its columns. A row's terms lie side by side.
struct WholeTask {
  const float* a;
  const float* b;
  float* result;
  std::span<const Line> rows, columns;
  Index terms, b_step;
  std::int32_t* packed_panel;
  std::int16_t* packed_rows;
};
using WholeLoop = void (*)(const WholeTask&);
/// How many vectors of columns make its panel.
constexpr int whole_vectors = 4;

/// result[column] = Σ row[term]·weights[term][column], for a few vectors of columns.
struct OneRowPanel {
  Index terms, row_stride, weights_stride;
  /// How many lanes of the last vector are columns. The weights can be read to its end.
  Index last_lanes;
  bool rectifies;
};

/// Enough sums in flight for any processor, and half of AVX2's registers.
constexpr int most_one_row_vectors = 8;

/// `bias` may be null.
using OneRowLoop = void (*)(const OneRowPanel& panel, const std::byte* row, const std::byte* weights,
                            const std::byte* bias, std::byte* result);

/// A block of windows. Along a row the arrays are contiguous.
struct WindowTask {
  std::byte* large;
  std::byte* small;
  /// May be null.
  std::byte* choice;
  Index large_stride, small_stride, choice_stride;
  Index rows, columns;
  const WindowBody* body;
  /// Whether a row's windows start at every other element of the larger array instead, which is then only read.
  bool skips_cells = false;
};

/// result[row][column] = Σ (a[row][term] − b[term][column])². The rows of `b` can be read up to a whole 256 bytes.
struct DistanceTask {
  const std::byte* a;
  Strides a_strides;
  const std::byte* b;
  std::byte* result;
  Index b_stride, result_stride;
  Index rows, columns, terms;
  /// Whether the result may go past the caches.
  bool streams;
};

struct FloatLoops {
  Index lanes;
  /// Null for the functions of integers.
  std::array<ApplyLoop, function_count> apply;
  std::array<ChainLoop, chains.size()> chain;
  /// Null where the elements' type or the instruction set would gain too little.
  SequenceLoop sequence;
  void (*distances)(const DistanceTask&);
  ZeroSearch any_zero, any_not_finite;
  /// By reduction. `from` has contiguous rows; one writes an element for each row and the other for each column.
  std::array<BlockLoop, 4> fold_rows, fold_columns;
  /// These two move bits, so they serve all types of this size.
  BlockLoop copy;
  TransposeLoop transpose;
  /// Copies contiguous rows past the caches. Other threads see them after a barrier.
  BlockLoop stream;
  /// Makes the random numbers of the elements from `first` on. `words` has room for six more than `count`.
  void (*uniform)(std::byte* result, Index first, Index count, const std::uint64_t* state, std::uint32_t* words);
  /// By the number of rows, less one. The outer form broadcasts an element of `a` against vectors of columns in `b`,
  /// and the dot form has its vectors along the terms. The lanewise form has a separate product in each lane.
  std::array<ProductLoop, most_outer_rows> outer;
  std::array<ProductLoop, most_dot_rows> dot, lanewise;
  /// By the number of vectors, less one.
  std::array<OneRowLoop, most_one_row_vectors> one_row;
  void (*window)(const WindowTask&);
};

struct Simd {
  const char* name;
  Index vector_bytes;
  int registers;
  /// Whether part of a vector is as cheap to read as all of it.
  bool has_masks;
  FloatLoops float32, float64;
  /// Writes the places of the numbers from `first` on, in the order of `size` that `key` picks.
  void (*shuffle)(Index* places, std::uint32_t first, std::uint32_t count, std::uint32_t key, Index size);
  /// Null unless the processor gains by them.
  PairedLoops paired;
  WholeLoop whole;

  const FloatLoops& of(DType type) const { return size_of(type) == 4 ? float32 : float64; }
};

/// The loops for the best instruction set that Highway finds, or has been told to use.
const Simd& best_simd();

}  // namespace weft::cpu
