#include <hwy/cache_control.h>

#include <algorithm>

#include "backend/cpu/cache_lines.h"
#include "backend/cpu/distance_routine.h"
#include "backend/cpu/routine.h"
#include "backend/cpu/strip_steps.h"

// The interpreter for fused expressions: it takes each strip through the steps, one vector loop at a time.
namespace weft::cpu {
namespace {

/// One strip, and how each kind of step runs on it.
struct Strip {
  const Call& call;
  Index rows, columns;
  /// The axes on which it is past the start.
  AxisSet moved;

  std::byte* at(Place place) const { return call.operands[place.base] + place.offset; }
  Strides real(Strides strides) const {
    return {strides.row == Strips::packed ? columns : strides.row, strides.column};
  }
  Index count(bool is_single) const { return is_single ? 1 : rows * columns; }

  void operator()(const ApplyStep& step) const {
    const std::array<const std::byte*, 4> arguments{at(step.from[0]), at(step.from[1]), at(step.from[2]),
                                                    at(step.from[3])};
    step.loop(at(step.to), arguments.data(), step.repeats, count(step.is_single));
  }

  void operator()(const SequenceStep& sequence) const {
    std::array<Turn, SequenceStep::most_links> turns;
    Turn* turn = turns.data();
    for (const auto& [step, form, starts, is_stored] : sequence.links) {
      std::byte* result = at(step.to);
      const std::byte* upcoming = at(step.from[upcoming_argument]);
      *turn++ = {form,
                 starts ? at(step.from[turn_forms[form].held]) : nullptr,
                 is_stored ? result : nullptr,
                 upcoming != result ? upcoming : nullptr,
                 {at(step.from[0]), at(step.from[1]), at(step.from[2])}};
    }
    // A block is a power of two.
    const Index rest = rows * columns & (sequence.block - 1);
    const Index done = rows * columns - rest;
    sequence.loop(turns.data(), turn, done);
    if (rest == 0) return;
    for (const SequenceStep::Link& link : sequence.links) {
      const ApplyStep& step = link.step;
      std::array<const std::byte*, 4> arguments;
      for (unsigned place = 0; place < arguments.size(); ++place)
        arguments[place] = at(step.from[place]) + ((step.repeats >> place & 1U) == 0 ? done * sizeof(float) : 0);
      step.loop(at(step.to) + done * sizeof(float), arguments.data(), step.repeats, rest);
    }
  }

  void operator()(const ChainStep& step) const {
    std::array<std::byte*, std::size_t{4} * Chain::most_links> places;
    std::ranges::transform(step.places, places.begin(), [&](Place place) { return at(place); });
    step.loop(places.data(), rows * columns);
  }

  void operator()(const CopyStep& step) const {
    step.loop({at(step.to), real(step.to_strides), at(step.from), real(step.from_strides), rows, columns});
  }

  void operator()(const FoldStep& step) const {
    BlockTask task{at(step.spare), step.to_strides, at(step.from), real(step.from_strides), rows, columns};
    if (step.within != nullptr) {
      step.within(task);
      // What is left is one run: an element for each column, or for each row.
      const bool kept_columns = step.to_strides.column != 0;
      const Index stride = kept_columns ? step.to_strides.column : step.to_strides.row;
      task = {task.to, {0, stride}, task.to, {0, 1}, 1, kept_columns ? columns : rows};
      if (stride == 0 && rows > 1) {
        step.within(task);
        task.columns = 1;
      }
    }
    task.to = at(step.to);
    const bool starts = (moved & step.folded_axes) == 0 && !(step.to_partial && call.continues);
    (starts ? step.start : step.merge)(task);
  }

  void operator()(const ClaimStep& step) const {
    const bool by_rows = step.strides.column == 1;
    const Index stride = (by_rows ? step.strides.row : step.strides.column) * step.element_size;
    const Index bytes = (by_rows ? columns : rows) * step.element_size;
    const Index runs = by_rows ? rows : columns;
    if (stride == bytes) return step.claim(at(step.place), runs * bytes);
    for (Index run = 0; run < runs; ++run) step.claim(at(step.place) + run * stride, bytes);
  }

  void operator()(const CheckStep& step) const {
    if (step.finds_fault(at(step.from), count(step.is_single))) call.fault->raise(step.fault);
  }
};

class MapRoutine final : public Routine {
 public:
  MapRoutine(const MapBody& body, const Kernel& kernel, const Plan& plan, const Simd& simd)
      : sizes_(element_sizes(kernel, plan)),
        strips_(body, kernel, plan),
        steps_(write_steps(body, kernel, plan, strips_, simd)),
        walk_(strips_.outer, sizes_) {}

  Index scratch_bytes() const override { return steps_.scratch_bytes; }

  void run(const Call& call) const override {
    call.operands[sizes_.size()] = call.scratch;
    if (strips_.is_one_strip()) {
      return walk_.run(call.operands, [&](AxisSet moved) { run_steps({call, strips_.height, strips_.width, moved}); });
    }
    walk_.run(call.operands, [&](AxisSet moved) { run_plane(call, moved); });
    if (strips_.streamed >= 0) hwy::FlushStream();
  }

 private:
  void run_plane(const Call& call, AxisSet moved) const {
    const Index height = strips_.height;
    Index row = 0;
    for (; row < strips_.rows.extent; row += height) {
      Index column = 0;
      for (Index width = first_width(call); column < strips_.columns.extent; width = strips_.width) {
        run_steps({call, std::min(height, strips_.rows.extent - row), std::min(width, strips_.columns.extent - column),
                   moved | (row > 0 ? Strips::later_rows : 0) | (column > 0 ? Strips::later_columns : 0)});
        advance(call, strips_.columns, width);
        column += width;
      }
      advance(call, strips_.columns, -column);
      advance(call, strips_.rows, height);
    }
    advance(call, strips_.rows, -row);
  }

  /// A cache line that two strips share could not be streamed.
  Index first_width(const Call& call) const {
    if (strips_.streamed < 0) return strips_.width;
    const auto past_line =
        static_cast<Index>(reinterpret_cast<std::uintptr_t>(call.operands[strips_.streamed]) % cache_line);
    return strips_.width - past_line / sizes_[strips_.streamed];
  }

  void run_steps(const Strip& strip) const {
    for (const auto& step : steps_.steps) std::visit(strip, step);
  }

  void advance(const Call& call, const Axis& axis, Index turns) const {
    for (std::size_t operand = 0; operand < sizes_.size(); ++operand)
      call.operands[operand] += turns * axis.strides[operand] * sizes_[operand];
  }

  std::vector<Index> sizes_;
  Strips strips_;
  StripSteps steps_;
  Walk walk_;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const MapBody& body, const Kernel& kernel, const Plan& plan, const Simd& simd) {
  if (auto distances = make_distance_routine(body, kernel, plan, simd)) return distances;
  return std::make_unique<MapRoutine>(body, kernel, plan, simd);
}

}  // namespace weft::cpu
