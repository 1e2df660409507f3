#include <algorithm>
#include <numeric>

#include "backend/cpu/element_loops.h"
#include "backend/cpu/nest.h"
#include "backend/cpu/routine.h"
#include "backend/cpu/scalar_loops.h"

namespace weft::cpu {
namespace {

enum : std::uint8_t { numbering, numbered_write, numbered_operands };
constexpr Index block_elements = 4096;
constexpr Index block_bytes = block_elements * sizeof(Index);

/// Makes a block of values in the order of their numbers, and copies it to where the layout wants them.
class NumberedRoutine final : public Routine {
 public:
  NumberedRoutine(const NumberedBody& body, Kernel kernel, const Plan& plan, const Simd& simd)
      : origin_step_(kernel.divided < 0 ? 0 : body.steps[kernel.divided]),
        shuffled_(body.shuffled),
        shuffle_(simd.shuffle) {
    const DType type = plan.buffer_of(kernel.writes[0]).type;
    size_ = static_cast<Index>(size_of(type));
    copy_ = copy_loop(type, simd);
    if (kernel.reads.empty()) {
      cast_ = cast_loop(DType::int64, type);
    } else if (shuffled_ == 0) {
      uniform_ = simd.of(type).uniform;
    }
    kernel.reads = {{.strides = body.steps}};
    outer_ = nest_of(kernel, numbering);
    columns_ = {1, {1, 1}};
    if (!outer_.empty() && outer_.back().strides[numbering] == 1) columns_ = take_innermost(outer_, numbered_operands);
    rows_ = take_innermost(outer_, numbered_operands);
    width_ = std::min(columns_.extent, block_elements / std::min<Index>(rows_.extent, 16));
  }

  Index scratch_bytes() const override { return 2 * block_bytes; }

  void run(const Call& call) const override {
    fill(call, call.operands[cast_ != nullptr ? 0 : 1], call.origin * origin_step_, 0);
  }

 private:
  void fill(const Call& call, std::byte* to, Index number, std::size_t depth) const {
    if (depth == outer_.size()) return fill_plane(call, to, number);
    const Axis& axis = outer_[depth];
    for (Index turn = 0; turn < axis.extent; ++turn) {
      fill(call, to + turn * axis.strides[numbered_write] * size_, number + turn * axis.strides[numbering], depth + 1);
    }
  }

  void fill_plane(const Call& call, std::byte* to, Index number) const {
    const Index height = block_elements / width_;
    const Strides to_strides{rows_.strides[numbered_write], columns_.strides[numbered_write]};
    const Index row_step = rows_.strides[numbering];
    for (Index row = 0; row < rows_.extent; row += height) {
      for (Index column = 0; column < columns_.extent; column += width_) {
        const Index rows = std::min(height, rows_.extent - row);
        const Index columns = std::min(width_, columns_.extent - column);
        const Index rows_per_run = row_step == columns ? rows : 1;
        for (Index done = 0; done < rows; done += rows_per_run) {
          make(call, call.scratch + done * columns * size_, number + (row + done) * row_step + column,
               rows_per_run * columns);
        }
        copy_({to + (row * to_strides.row + column * to_strides.column) * size_,
               to_strides,
               call.scratch,
               {columns, 1},
               rows,
               columns});
      }
    }
  }

  void make(const Call& call, std::byte* to, Index first, Index count) const {
    std::byte* numbers = call.scratch + block_bytes;
    if (uniform_ != nullptr) {
      const auto* state = reinterpret_cast<const std::uint64_t*>(call.operands[0]);
      return uniform_(to, first, count, state, reinterpret_cast<std::uint32_t*>(numbers));
    }
    if (shuffled_ > 0) {
      const auto key = *reinterpret_cast<const std::uint32_t*>(call.operands[0]);
      return shuffle_(reinterpret_cast<Index*>(to), first, count, key, shuffled_);
    }
    std::iota(reinterpret_cast<Index*>(numbers), reinterpret_cast<Index*>(numbers) + count, first);
    cast_(to, &numbers, 0, count);
  }

  Index origin_step_, shuffled_, size_, width_;
  decltype(Simd::shuffle) shuffle_;
  std::vector<Axis> outer_;
  Axis rows_, columns_;
  BlockLoop copy_;
  ApplyLoop cast_ = nullptr;
  decltype(FloatLoops::uniform) uniform_ = nullptr;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const NumberedBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& simd) {
  return std::make_unique<NumberedRoutine>(body, kernel, plan, simd);
}

}  // namespace weft::cpu
