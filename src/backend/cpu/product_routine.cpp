#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "backend/cpu/cache_lines.h"
#include "backend/cpu/one_row_routine.h"
#include "backend/cpu/paired_routine.h"
#include "backend/cpu/product_frame.h"
#include "backend/cpu/whole_routine.h"

// Cuts a product into blocks that suit the caches. Rows, columns and terms are tables of offsets, so a convolution
// in any layout is a matrix product that needs no unfolded copy of its input.
namespace weft::cpu {
namespace {

using Form = ProductForm;

constexpr Index first_level_bytes = 16 << 10;
constexpr Index second_level_bytes = 256 << 10;
// Long enough to repay storing the sums, while six such runs of `a` leave most of the first level to `b`.
constexpr Index row_run_bytes = 1536;
// Packed rows of `a` go in groups that read whole cache lines of it.
constexpr Index packed_tiles = 16;

bool has_large_factor(const Kernel& kernel, const Plan& plan) {
  return std::ranges::any_of(std::span(kernel.reads).first(2), [&](const Access& factor) {
    const Buffer& buffer = plan.buffer_of(factor);
    return buffer.elements * static_cast<Index>(size_of(buffer.type)) > 4 * first_level_bytes;
  });
}

/// Whether the array that is added has one element for each row, as a bias has inside a tile.
bool adds_by_row(const ProductBody& body, const Form& form) {
  const auto moves = [](const Axis& axis) { return axis.extent > 1 && axis.strides[Form::extra] != 0; };
  return body.adds && form.is_outer() && !moves(form.across) && std::ranges::none_of(form.columns, moves);
}

/// The terms that are summed in registers in one go.
struct TermBlock {
  /// As the operands have them, and as the inner loop reads them after any packing.
  std::vector<Segment> sources, segments;
  Index steps = 0;
};

class ProductRoutine final : public Routine {
 public:
  ProductRoutine(const ProductBody& body, const Kernel& kernel, const Plan& plan, const Simd& simd)
      : size_(element_sizes(kernel, plan)[0]),
        loops_(simd.of(plan.buffer_of(kernel.reads[0]).type)),
        form_(choose_product_form(kernel, loops_.lanes)),
        frame_(body, kernel, plan, form_, loops_.lanes),
        adds_by_row_(adds_by_row(body, form_)),
        claims_results_(plan.workers > 1 && !plan.writes_to(kernel, Buffer::Kind::tile)),
        fetches_ahead_(!kernel.is_tiled() && has_large_factor(kernel, plan)),
        rows_(lines_of(form_.rows, Form::a)) {
    const Index row_count = std::ssize(rows_);
    row_tiles_ = divide_up(row_count, form_.is_outer() ? most_outer_rows : dot_rows(simd.registers));
    short_tile_rows_ = row_count / row_tiles_;
    long_tiles_ = row_count % row_tiles_;
    width_ = form_.is_outer() ? outer_vectors(static_cast<int>(tallest_tile()), simd.registers) : dot_columns;
    list_columns();
    list_terms();
    choose_blocks(simd, plan.buffer_of(kernel.reads[form_.swapped ? 0 : 1]).is_kept);
  }

  Index scratch_bytes() const override { return packed_b_bytes() + tiles_per_pack_ * packed_tile_elements() * size_; }
  std::size_t table_bytes() const override {
    return 2 * (rows_.size() + columns_.size()) * sizeof(Line) + segment_count_ * 2 * sizeof(Segment);
  }

  void run(const Call& call) const override {
    frame_.run(call,
               [&](const ProductFrame::Addresses& at, bool accumulates) { multiply(at, call.scratch, accumulates); });
  }

 private:
  void list_columns() {
    columns_ = form_.is_outer() ? vectors_of(form_.columns, form_.across, Form::b, loops_.lanes)
                                : lines_of(form_.columns, Form::b);
    if (form_.kind != Form::Kind::lanewise) return;
    for (Line& column : columns_) column.lanes = loops_.lanes;
  }

  /// One axis of terms becomes the inner loop, and each position of the others a segment.
  void list_terms() {
    const Index lanes = loops_.lanes;
    std::vector<Axis> axes = form_.terms;
    std::ranges::stable_sort(axes, std::greater{}, [](const Axis& axis) { return axis.strides[Form::b]; });
    const Index vectors = form_.is_dot() ? form_.across.extent / lanes : 1;
    const Index rest = form_.is_dot() ? form_.across.extent % lanes : 0;
    // The longest makes the fewest segments. But a dot product streams both operands, so it takes the nearest that is
    // long enough, and a `b` that has to be transposed is packed fastest along its own runs.
    constexpr Index long_enough = 8;
    const bool transposes = form_.is_outer() && form_.across.strides[Form::b] > 1;
    auto chosen = std::ranges::max_element(axes, {}, &Axis::extent);
    for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
      if (axis->extent >= long_enough && (!form_.is_outer() || (transposes && axis->strides[Form::b] == 1)))
        chosen = axis;
    }
    const bool steps_across =
        form_.is_dot() && (chosen == axes.end() || vectors >= std::min(chosen->extent, long_enough));
    Axis inner = by_vectors(form_.across, vectors, lanes);
    if (!steps_across) {
      if (chosen != axes.end()) std::rotate(chosen, chosen + 1, axes.end());
      inner = take_innermost(axes, Form::operand_count);
    }
    a_step_ = inner.strides[Form::a];
    b_step_ = inner.strides[Form::b];

    std::vector<Segment> segments;
    const std::vector<Line> in_a = lines_of(axes, Form::a);
    const std::vector<Line> in_b = lines_of(axes, Form::b);
    for (std::size_t outer = 0; outer < in_a.size(); ++outer) {
      const auto add = [&](Index vector, Index steps, Index used) {
        if (steps > 0 && used > 0)
          segments.push_back({in_a[outer].operand + vector * lanes, in_b[outer].operand + vector * lanes, steps, used});
      };
      for (Index vector = 0; vector < (steps_across ? 1 : vectors); ++vector) add(vector, inner.extent, lanes);
      add(vectors, steps_across ? 1 : inner.extent, rest);
    }
    cut_into_blocks(segments);
  }

  void cut_into_blocks(const std::vector<Segment>& segments) {
    Index total = 0;
    for (const Segment& segment : segments) total += segment.steps;
    // What the inner loop reads again and again of its few rows of `a` has to stay in the first-level cache.
    const Index most =
        form_.is_outer() ? row_run_bytes / size_ : first_level_bytes / (tallest_tile() * loops_.lanes * size_);
    block_steps_ = divide_up(total, divide_up(total, most));
    blocks_.emplace_back();
    for (Segment segment : segments) {
      while (segment.steps > 0) {
        if (blocks_.back().steps == block_steps_) blocks_.emplace_back();
        TermBlock& block = blocks_.back();
        const Index steps = std::min(segment.steps, block_steps_ - block.steps);
        block.sources.push_back({segment.a, segment.b, steps, segment.lanes});
        block.steps += steps;
        segment = {segment.a + steps * a_step_, segment.b + steps * b_step_, segment.steps - steps, segment.lanes};
        ++segment_count_;
      }
    }
  }

  void choose_blocks(const Simd& simd, bool b_has_spare_lanes) {
    const Index lanes = loops_.lanes;
    const Index column_bytes = block_steps_ * lanes * size_;
    // Either `a` is small and passes by a block of `b` in the first-level cache, or it is read once for a large block.
    const bool small_a = form_.is_outer() && std::ssize(rows_) * block_steps_ * size_ <= second_level_bytes / 2;
    const Index budget = small_a ? first_level_bytes : second_level_bytes;
    const Index panels = divide_up(std::ssize(columns_), width_);
    const Index most_panels = std::max<Index>(budget / (column_bytes * width_), 1);
    block_columns_ = divide_up(panels, divide_up(panels, most_panels)) * width_;

    if (form_.is_outer()) {
      // Steps that are far apart crowd into a few cache sets, and defeat the prefetcher.
      const bool scattered = b_step_ > 2 * width_ * lanes && block_steps_ * b_step_ * size_ > first_level_bytes;
      const bool reads_in_place = form_.across.extent % lanes == 0 || b_has_spare_lanes || simd.has_masks;
      packs_b_ = form_.across.strides[Form::b] != 1 || !reads_in_place || (scattered && row_tiles_ >= 4);
      // A small `a` is packed once for all columns, if they are many. A large one goes a group of tiles at a time.
      has_adjacent_rows_ = form_.rows.size() == 1 && form_.rows[0].strides[Form::a] == 1;
      if (small_a && a_step_ > most_outer_rows && panels >= 32) tiles_per_pack_ = row_tiles_;
      if (!small_a && has_adjacent_rows_ && a_step_ * size_ >= 256 && panels > 1) tiles_per_pack_ = packed_tiles;
      packs_a_ = tiles_per_pack_ > 0;
    }
    for (TermBlock& block : blocks_) {
      std::ranges::stable_partition(block.sources, [&](const Segment& segment) { return segment.lanes == lanes; });
      Index step = 0;
      for (const Segment& source : block.sources) {
        block.segments.push_back({packs_a_ ? step * most_outer_rows : source.a,
                                  packs_b_ ? step * width_ * lanes : source.b, source.steps, source.lanes});
        step += source.steps;
      }
      if (packs_a_ && packs_b_) block.segments = {{0, 0, block.steps, lanes}};
    }
    read_rows_ = rows_;
    for (Index tile = 0; packs_a_ && tile < row_tiles_; ++tile) {
      for (Index row = first_row(tile); row < first_row(tile + 1); ++row) {
        read_rows_[row].operand = tile % tiles_per_pack_ * packed_tile_elements() + row - first_row(tile);
      }
    }
    read_columns_ = columns_;
    for (Index column = 0; packs_b_ && column < std::ssize(columns_); ++column) {
      const Index in_block = column % block_columns_;
      read_columns_[column].operand = (in_block / width_ * block_steps_ * width_ + in_block % width_) * lanes;
    }
  }

  Index packed_b_bytes() const { return packs_b_ ? block_columns_ * block_steps_ * loops_.lanes * size_ : 0; }
  Index packed_tile_elements() const { return block_steps_ * most_outer_rows; }
  Index tallest_tile() const { return divide_up(std::ssize(rows_), row_tiles_); }
  /// Tiles differ by one row at most, so that none is too short to be efficient.
  Index first_row(Index tile) const { return tile * short_tile_rows_ + std::min(tile, long_tiles_); }

  void pack_b(std::byte* packed, const std::byte* b, const TermBlock& block, Index first, Index end) const {
    const Index lanes = loops_.lanes;
    const Index lane_stride = form_.across.strides[Form::b];
    const Strides to_strides{width_ * lanes, 1};
    for (Index column = first; column < end;) {
      const Line& start = columns_[column];
      std::byte* to = packed + read_columns_[column].operand * size_;
      // Vectors that follow each other in `b` and in a panel go in one copy.
      Index count = start.lanes;
      for (++column; column < end && (column - first) % width_ != 0 && count % lanes == 0 &&
                     columns_[column].operand == start.operand + count * lane_stride;
           ++column) {
        count += columns_[column].lanes;
      }
      if (count % lanes != 0) {
        constexpr double zero = 0;
        loops_.copy({to + count / lanes * lanes * size_,
                     to_strides,
                     reinterpret_cast<const std::byte*>(&zero),
                     {0, 0},
                     block.steps,
                     lanes});
      }
      for (const Segment& source : block.sources) {
        loops_.copy(
            {to, to_strides, b + (start.operand + source.b) * size_, {b_step_, lane_stride}, source.steps, count});
        to += source.steps * to_strides.row * size_;
      }
    }
  }

  template <class T>
  void pack_a(std::byte* to, const std::byte* a, const TermBlock& block, Index first_tile) const {
    T* packed = reinterpret_cast<T*>(to);
    const Index end_tile = std::min(first_tile + tiles_per_pack_, row_tiles_);
    for (const Segment& source : block.sources) {
      const T* from = reinterpret_cast<const T*>(a) + source.a;
      // A short tile would copy a row of the next, which the very last does not have.
      const Index end_in_groups =
          has_adjacent_rows_ && tiles_per_pack_ <= packed_tiles ? std::min(end_tile, row_tiles_ - 1) : first_tile;
      if (end_in_groups > first_tile) pack_adjacent_rows(packed, from, source.steps, first_tile, end_in_groups);
      for (Index row = first_row(end_in_groups); row < first_row(end_tile); ++row) {
        T* own = packed + read_rows_[row].operand;
        const T* given = from + rows_[row].operand;
        for (Index step = 0; step < source.steps; ++step) own[step * most_outer_rows] = given[step * a_step_];
      }
      packed += source.steps * most_outer_rows;
    }
  }

  template <class T>
  void pack_adjacent_rows(T* packed, const T* from, Index steps, Index first_tile, Index end_tile) const {
    const Index tile_elements = packed_tile_elements();
    std::array<Index, packed_tiles> starts{};
    for (Index tile = first_tile; tile < end_tile; ++tile) starts[tile - first_tile] = first_row(tile);
    for (Index step = 0; step < steps; ++step, from += a_step_, packed += most_outer_rows) {
      // The steps are too far apart for the processor to see the next one coming.
      for (Index ahead = 0; ahead < packed_tiles * most_outer_rows; ahead += 64 / sizeof(T)) {
        hwy::Prefetch(from + starts[0] + 8 * a_step_ + ahead);
      }
      for (Index tile = 0; tile < end_tile - first_tile; ++tile) {
        std::memcpy(packed + tile * tile_elements, from + starts[tile], most_outer_rows * sizeof(T));
      }
    }
  }

  /// What `pack_b` reads for a block of terms and of columns, if that is evenly spaced runs from afar.
  Upcoming upcoming_b(const std::byte* b, const TermBlock& block, Index first) const {
    if (!fetches_ahead_ || !packs_b_ || block.sources.size() > 1 || !form_.columns.empty()) return {};
    const Index lane_stride = form_.across.strides[Form::b];
    const Index count = std::min(block_columns_ * loops_.lanes, form_.across.extent - first * loops_.lanes);
    const std::byte* start = b + (columns_[first].operand + block.sources[0].b) * size_;
    if (lane_stride == 1) return {start, block.steps, b_step_ * size_, count * size_};
    return b_step_ == 1 ? Upcoming{start, count, lane_stride * size_, block.steps * size_} : Upcoming{};
  }

  Upcoming upcoming_a(const std::byte* a, const TermBlock& block, Index tile) const {
    if (!fetches_ahead_ || a_step_ != 1 || block.sources.size() > 1 || form_.rows.size() != 1) return {};
    return {a + (rows_[first_row(tile)].operand + block.sources[0].a) * size_, short_tile_rows_ + 1,
            form_.rows[0].strides[Form::a] * size_, std::min(block.steps * size_, 4 * cache_line)};
  }

  /// The tiles must be of one height.
  void take_tiles(ProductTask& task, const ProductLoop* loops, Index first, Index end) const {
    if (first == end) return;
    task.rows = &read_rows_[first_row(first)];
    task.tile_count = end - first;
    loops[first < long_tiles_ ? short_tile_rows_ : short_tile_rows_ - 1](task);
  }

  void multiply(const ProductFrame::Addresses& at, std::byte* scratch, bool accumulates) const {
    std::byte* packed_a = scratch + packed_b_bytes();
    const Index extra_stride = form_.across.strides[Form::extra];
    const Index result_stride =
        form_.is_dot() ? Index{form_.has_adjacent_columns()} : form_.across.strides[Form::result];
    ProductTask task{.a = packs_a_ ? packed_a : at[Form::a],
                     .b = packs_b_ ? scratch : at[Form::b],
                     .result = at[Form::result],
                     .extra = at[Form::extra],
                     .a_step = packs_a_ ? most_outer_rows : a_step_,
                     .b_step = packs_b_ ? width_ * loops_.lanes : b_step_,
                     .result_stride = result_stride,
                     .extra_stride = extra_stride,
                     .claims_results = claims_results_,
                     .has_adjacent_lanes = result_stride == 1 && frame_.reads_extra_by_vectors(extra_stride)};
    const ProductLoop* loops = form_.is_outer() ? loops_.outer.data()
                               : form_.is_dot() ? loops_.dot.data()
                                                : loops_.lanewise.data();
    for (const TermBlock& block : blocks_) {
      task.segments = block.segments.data();
      task.segment_count = std::ssize(block.segments);
      task.finish = frame_.finish(&block == blocks_.data(), &block == &blocks_.back(), accumulates);
      task.starts_from_extra = adds_by_row_ && std::exchange(task.finish.adds, false);
      for (Index first = 0; first < std::ssize(columns_); first += block_columns_) {
        task.columns = &read_columns_[first];
        task.column_count = std::min(block_columns_, std::ssize(columns_) - first);
        if (packs_b_) pack_b(scratch, at[Form::b], block, first, first + task.column_count);
        if (!packs_a_ && !fetches_ahead_) {
          take_tiles(task, loops, 0, long_tiles_);
          take_tiles(task, loops, long_tiles_, row_tiles_);
          continue;
        }
        Upcoming next_b;
        if (first + block_columns_ < std::ssize(columns_)) {
          next_b = upcoming_b(at[Form::b], block, first + block_columns_);
        } else if (&block != &blocks_.back()) {
          next_b = upcoming_b(at[Form::b], *(&block + 1), 0);
        }
        const Index runs_per_tile = next_b.runs > 0 ? divide_up(next_b.runs, row_tiles_) : 0;
        for (Index tile = 0; tile < row_tiles_; ++tile) {
          next_b.fetch(runs_per_tile);
          if (first == 0 && tile + 1 < row_tiles_) upcoming_a(at[Form::a], block, tile + 1).fetch(most_outer_rows);
          if (packs_a_ && tile % tiles_per_pack_ == 0 && (first == 0 || tiles_per_pack_ < row_tiles_)) {
            size_ == 4 ? pack_a<float>(packed_a, at[Form::a], block, tile)
                       : pack_a<double>(packed_a, at[Form::a], block, tile);
          }
          take_tiles(task, loops, tile, tile + 1);
        }
      }
    }
  }

  Index size_;
  const FloatLoops& loops_;
  Form form_;
  ProductFrame frame_;
  bool adds_by_row_, claims_results_, fetches_ahead_;
  /// As the operands have them, and as the inner loop reads them after any packing.
  std::vector<Line> rows_, columns_, read_rows_, read_columns_;
  std::vector<TermBlock> blocks_;
  Index row_tiles_, short_tile_rows_, long_tiles_;
  /// How many columns, or vectors of them, the inner loop takes at once: a panel.
  Index width_;
  Index a_step_ = 0, b_step_ = 0;
  Index block_steps_ = 0, block_columns_ = 0;
  std::size_t segment_count_ = 0;
  Index tiles_per_pack_ = 0;
  bool packs_a_ = false, packs_b_ = false, has_adjacent_rows_ = false;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const ProductBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& simd) {
  if (auto one_row = make_one_row_routine(body, kernel, plan, simd)) return one_row;
  if (auto whole = make_whole_routine(body, kernel, plan, simd)) return whole;
  if (auto paired = make_paired_routine(body, kernel, plan, simd)) return paired;
  return std::make_unique<ProductRoutine>(body, kernel, plan, simd);
}

}  // namespace weft::cpu
