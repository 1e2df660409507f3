#include <hwy/cache_control.h>

#include <algorithm>

#include "backend/cpu/nest.h"
#include "backend/cpu/routine.h"
#include "backend/cpu/scalar_loops.h"

namespace weft::cpu {
namespace {

enum : std::uint8_t { source, indices, destination, operand_count };

/// Takes out the innermost axis that moves through the indices, or that does not.
Axis take_axis(std::vector<Axis>& axes, bool indexed) {
  const auto found = std::find_if(axes.rbegin(), axes.rend(),
                                  [&](const Axis& axis) { return (axis.strides[indices] != 0) == indexed; });
  if (found == axes.rend()) return {1, std::vector<Index>(operand_count)};
  std::rotate(axes.rbegin(), found, found + 1);
  return take_innermost(axes, operand_count);
}

/// Gathers and scatters a slice for each index.
class IndexedRoutine final : public Routine {
 public:
  IndexedRoutine(const IndexedBody& body, const Kernel& kernel, const Plan& plan, const Simd& simd) : body_(body) {
    const DType type = plan.buffer_of(kernel.reads[source]).type;
    size_ = static_cast<Index>(size_of(type));
    std::vector<Axis> axes = nest_of(kernel, source);
    slice_ = take_axis(axes, false);
    picks_ = take_axis(axes, true);
    lookahead_ = std::min<Index>((slice_.extent - 1) * size_, 96);
    // Where a slice is not a run in the table, its elements are as far apart as the picks, so those go innermost.
    const bool is_scattered = slice_.strides[body.scatters ? destination : source] != 1 && body.stride == 1;
    if (slice_.extent == 1 || (is_scattered && picks_.extent >= std::min<Index>(slice_.extent, 16))) {
      finds_runs_ = slice_.extent >= 4 && picks_.strides[body.scatters ? source : destination] == 1;
      singly_ = body.overwrites ? overwriting_loop(type)
                : body.scatters ? scatter_loop(body.reduction, type)
                                : gather_loop(type);
    }
    if (kernel.divided >= 0 && kernel.writes[0].strides[kernel.divided] == 0) ranges_ = kernel.parts;
    const bool copies_runs = !body.scatters && slice_.strides[source] == 1 && slice_.strides[destination] == 1;
    if (const PickLoop loop = short_run_gather_loop(slice_.extent);
        singly_ == nullptr && copies_runs && size_ == 4 && loop != nullptr) {
      singly_ = loop;
      slice_.extent = 1;
    }
    walk_ = Walk(std::move(axes), element_sizes(kernel, plan));
    block_ = body.scatters ? merge_loop(body.reduction, type, type, false) : copy_loop(type, simd);
    if (!body.scatters && size_ >= 4 && picks_.strides[destination] == 1 && slice_.strides[source] == 1) {
      transpose_ = simd.of(type).transpose;
    }
  }

  void run(const Call& call) const override {
    if (singly_ != nullptr) return move_elements(call);
    std::byte** at = call.operands;
    walk_.run(at, [&](AxisSet /*moved*/) {
      constexpr Index group = 64;
      std::array<std::byte*, group> picked;
      const int table = body_.scatters ? destination : source;
      for (Index first = 0; first < picks_.extent; first += group) {
        const Index count = std::min(group, picks_.extent - first);
        for (Index pick = 0; pick < count; ++pick) {
          const Index index = reinterpret_cast<const Index*>(at[indices])[(first + pick) * picks_.strides[indices]];
          if (index < 0 || index >= body_.size) return call.fault->raise(body_.fault);
          picked[pick] = at[table] + index * body_.stride * size_;
          hwy::Prefetch(picked[pick]);
          hwy::Prefetch(picked[pick] + lookahead_);
        }
        const int other = body_.scatters ? source : destination;
        const Index stride = picks_.strides[other] * size_;
        std::byte* slices = at[other] + first * stride;
        if (transpose_ != nullptr) {
          transpose_(slices, slice_.strides[destination], picked.data(), count, slice_.extent);
          continue;
        }
        for (Index pick = 0; pick < count; ++pick, slices += stride) {
          block_({body_.scatters ? picked[pick] : slices,
                  {0, slice_.strides[destination]},
                  body_.scatters ? slices : picked[pick],
                  {0, slice_.strides[source]},
                  1,
                  slice_.extent});
        }
      }
    });
  }

 private:
  /// Indices that count upwards, as a window's do, move as blocks.
  void move_elements(const Call& call) const {
    constexpr Index shortest_run = 8;
    walk_.run(call.operands, [&](AxisSet /*moved*/) {
      const auto index = [&](Index pick) {
        return reinterpret_cast<const Index*>(call.operands[indices])[pick * picks_.strides[indices]];
      };
      Index done = 0;
      for (Index first = 0, end = 1; finds_runs_ && first < picks_.extent; first = end++) {
        const Index start = index(first);
        if (start < 0 || start >= body_.size) continue;
        const Index most = std::min(picks_.extent, first + body_.size - start);
        while (end < most && index(end) == start + end - first) ++end;
        if (end - first < shortest_run) continue;
        move_singly(call, done, first);
        block_({address(call, destination, body_.scatters ? start : first),
                {slice_.strides[destination], 1},
                address(call, source, body_.scatters ? first : start),
                {slice_.strides[source], 1},
                slice_.extent,
                end - first});
        done = end;
      }
      move_singly(call, done, picks_.extent);
    });
  }

  std::byte* address(const Call& call, int operand, Index element) const {
    return call.operands[operand] + element * size_;
  }

  void move_singly(const Call& call, Index first, Index end) const {
    const Index range = ranges_ > 1 ? call.origin : 0;
    for (Index element = 0; element < slice_.extent && first < end; ++element) {
      const auto start = [&](int operand) {
        return element * slice_.strides[operand] + first * picks_.strides[operand];
      };
      const PickTask task{address(call, destination, start(destination)),
                          address(call, source, start(source)),
                          reinterpret_cast<const Index*>(call.operands[indices]) + start(indices),
                          body_.stride,
                          picks_.strides[body_.scatters ? source : destination],
                          picks_.strides[indices],
                          end - first,
                          body_.size,
                          body_.size * range / ranges_,
                          body_.size * (range + 1) / ranges_};
      if (!singly_(task)) call.fault->raise(body_.fault);
    }
  }

  IndexedBody body_;
  Index size_;
  /// Into a slice's second cache line, if it has one.
  Index lookahead_;
  Walk walk_;
  Axis slice_, picks_;
  BlockLoop block_;
  PickLoop singly_ = nullptr;
  bool finds_runs_ = false;
  /// Among how many workers a scatter's table is divided.
  Index ranges_ = 1;
  /// Set where the picked slices go side by side, as the rows of a tile do.
  TransposeLoop transpose_ = nullptr;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const IndexedBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& simd) {
  return std::make_unique<IndexedRoutine>(body, kernel, plan, simd);
}

}  // namespace weft::cpu
