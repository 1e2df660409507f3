#include <algorithm>

#include "backend/cpu/nest.h"
#include "backend/cpu/routine.h"

namespace weft::cpu {
namespace {

class WindowRoutine final : public Routine {
 public:
  WindowRoutine(WindowBody body, const Kernel& kernel, const Plan& plan, const Simd& simd)
      : body_(std::move(body)), loop_(simd.of(plan.buffer_of(kernel.reads[0]).type).window) {
    using Kind = WindowBody::Kind;
    const std::size_t operands = kernel.reads.size() + kernel.writes.size();
    const bool spreads = body_.spreads();
    large_ = spreads ? operands - 1 : 0;
    const bool takes = body_.kind == Kind::take_chosen;
    small_ = spreads ? 0 : kernel.reads.size();
    has_choice_ = operands == 3 || body_.kind == Kind::choice;
    choice_ = spreads || takes ? 1 : operands - 1;

    std::vector<Axis> axes = nest_of(kernel, large_);
    const auto run_with_step = [&](Index step) {
      std::vector<Index> strides(operands, 1);
      strides[large_] = step;
      return std::ranges::find(axes, strides, &Axis::strides);
    };
    auto run = run_with_step(1);
    if (run == axes.end() && !spreads) {
      run = run_with_step(2);
      skips_cells_ = run != axes.end();
    }
    if (run != axes.end()) {
      columns_ = run->extent;
      axes.erase(run);
    }
    rows_ = take_innermost(axes, operands);
    walk_ = Walk(std::move(axes), element_sizes(kernel, plan));
  }

  void run(const Call& call) const override {
    std::byte** at = call.operands;
    walk_.run(at, [&](AxisSet /*moved*/) {
      loop_({at[large_], at[small_], has_choice_ ? at[choice_] : nullptr, rows_.strides[large_], rows_.strides[small_],
             has_choice_ ? rows_.strides[choice_] : 0, rows_.extent, columns_, &body_, skips_cells_});
    });
  }

  std::size_t table_bytes() const override { return body_.taps.size() * sizeof(Index); }

 private:
  WindowBody body_;
  void (*loop_)(const WindowTask&);
  /// Which operand is which.
  std::size_t large_, small_, choice_;
  bool has_choice_;
  bool skips_cells_ = false;
  Walk walk_;
  Axis rows_;
  Index columns_ = 1;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const WindowBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& simd) {
  return std::make_unique<WindowRoutine>(body, kernel, plan, simd);
}

}  // namespace weft::cpu
