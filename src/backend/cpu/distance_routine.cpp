#include "backend/cpu/distance_routine.h"

#include <algorithm>

#include "backend/cpu/cache_lines.h"
#include "backend/cpu/strips.h"

namespace weft::cpu {
namespace {

constexpr std::size_t distance_write = 2;

/// Whether the body is Σ (x − y)² of its two reads, in either spelling.
bool sums_squared_differences(const MapBody& body) {
  const std::vector<Instruction>& code = body.instructions;
  const auto applies = [&](std::size_t value, Function function, int first, int second) {
    const std::array<int, 3>& given = code[value].arguments;
    return code[value].kind == Instruction::Kind::apply && code[value].function == function &&
           std::minmax(given[0], given[1]) == std::minmax(first, second);
  };
  if (code.size() < 3 || code[1].kind != Instruction::Kind::read || !body.checks.empty() || body.results.size() != 1 ||
      body.results[0].reduction != Reduction::sum || body.results[0].value != std::ssize(code) - 1) {
    return false;
  }
  return (code.size() == 3 && applies(2, Function::squared_difference, 0, 1)) ||
         (code.size() == 4 && applies(2, Function::subtract, 0, 1) && applies(3, Function::multiply, 2, 2));
}

/// The read that moves along the result's columns is transposed, a panel at a time, and every row goes over the panel.
class DistanceRoutine final : public Routine {
 public:
  struct Axes {
    std::vector<Axis> outer;
    Axis rows, columns, terms;
    /// The read that moves along the columns. The other moves along the rows.
    std::size_t across;
  };

  DistanceRoutine(Axes axes, const Buffer& result, const FloatLoops& loops)
      : axes_(std::move(axes)),
        loops_(loops),
        size_(static_cast<Index>(size_of(result.type))),
        streams_(result.elements * size_ > cached_result_bytes),
        walk_(axes_.outer, {size_, size_, size_}) {
    constexpr Index panel_bytes = 128 << 10;
    const Index group = 256 / size_;
    width_ = round_up(std::clamp<Index>(panel_bytes / size_ / axes_.terms.extent, 1, axes_.columns.extent), group);
    // An odd number of cache lines, so that the terms meet different sets of the cache.
    pitch_ = width_ + cache_line / size_;
  }

  Index scratch_bytes() const override { return axes_.terms.extent * pitch_ * size_; }

  void run(const Call& call) const override {
    const Axis& columns = axes_.columns;
    const Axis& terms = axes_.terms;
    const std::size_t across = axes_.across;
    std::byte** at = call.operands;
    // Stale bytes in the spare lanes could be subnormal numbers, which are slow.
    std::fill_n(call.scratch, scratch_bytes(), std::byte{0});
    walk_.run(at, [&](AxisSet /*moved*/) {
      for (Index left = 0; left < columns.extent; left += width_) {
        const Index width = std::min(width_, columns.extent - left);
        loops_.copy({call.scratch,
                     {pitch_, 1},
                     at[across] + left * columns.strides[across] * size_,
                     {terms.strides[across], columns.strides[across]},
                     terms.extent,
                     width});
        loops_.distances({.a = at[1 - across],
                          .a_strides = {axes_.rows.strides[1 - across], terms.strides[1 - across]},
                          .b = call.scratch,
                          .result = at[distance_write] + left * size_,
                          .b_stride = pitch_,
                          .result_stride = axes_.rows.strides[distance_write],
                          .rows = axes_.rows.extent,
                          .columns = width,
                          .terms = terms.extent,
                          .streams = streams_});
      }
    });
  }

 private:
  Axes axes_;
  const FloatLoops& loops_;
  Index size_;
  bool streams_;
  Walk walk_;
  Index width_, pitch_;
};

}  // namespace

std::unique_ptr<Routine> make_distance_routine(const MapBody& body, const Kernel& kernel, const Plan& plan,
                                               const Simd& simd) {
  if (kernel.reads.size() != 2 || !sums_squared_differences(body)) return nullptr;
  const Buffer& result = plan.buffer_of(kernel.writes[0]);
  if (result.type < DType::float32 || result.type != body.instructions[0].type || result.kind == Buffer::Kind::partial)
    return nullptr;
  std::vector<Axis> axes = nest_of(kernel, distance_write);
  // Those along which the write stands still come first.
  if (axes.size() < 3 || axes[0].strides[distance_write] != 0 || axes[1].strides[distance_write] == 0) return nullptr;
  const Axis terms = axes.front();
  axes.erase(axes.begin());
  const Axis columns = take_innermost(axes, distance_write + 1);
  const std::size_t across = columns.strides[0] == 0 ? 1 : 0;
  const auto found = std::ranges::find_if(axes, [&](const Axis& axis) { return axis.strides[across] == 0; });
  // More terms would need a wider total, and a panel that outgrows the cache.
  constexpr Index most_terms = 4096;
  if (columns.strides[distance_write] != 1 || columns.strides[1 - across] != 0 || found == axes.end() ||
      terms.extent > most_terms) {
    return nullptr;
  }
  const Axis rows = std::move(*found);
  axes.erase(found);
  return std::make_unique<DistanceRoutine>(DistanceRoutine::Axes{axes, rows, columns, terms, across}, result,
                                           simd.of(result.type));
}

}  // namespace weft::cpu
