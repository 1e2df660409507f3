#include <algorithm>
#include <bit>
#include <span>
#include <unordered_map>

#include "compiler/cost.h"
#include "compiler/passes.h"

namespace weft {
namespace {

constexpr int several_workers = -1;

/// A point in a whole stage: a phase, and the one worker that has had a hand in it, if only one has.
struct Moment {
  int phase = -1;
  int worker = several_workers;

  void include(const Moment& other) {
    if (other.phase > phase) *this = other;
    if (other.phase == phase && other.worker != worker) worker = several_workers;
  }
};

void divide(Kernel& kernel, double cycles, const Plan& plan) {
  if (plan.writes_to(kernel, Buffer::Kind::partial)) {
    kernel.divided = std::countr_zero(kernel.divisible);
    kernel.parts = plan.workers;
    return;
  }
  const auto parts = static_cast<Index>(std::clamp<double>(cycles / cycles_per_part, 1, plan.workers));
  const Access& leading = kernel.writes.empty() ? kernel.reads[0] : kernel.writes[0];
  const bool is_product = std::holds_alternative<ProductBody>(kernel.body);
  std::pair<double, Index> best;
  for (int loop = 0; parts > 1 && loop < std::ssize(kernel.extents); ++loop) {
    const Index granules = divide_up(kernel.extents[loop], plan.granule(kernel, loop));
    if (!contains(kernel.divisible, loop) || granules < 2) continue;
    // Among loops that divide evenly enough, a product takes its longest, so that each part reads the least.
    // The others take the outermost, so that each part is one run of memory.
    const double evenness = static_cast<double>(granules) / static_cast<double>(round_up(granules, parts));
    const std::pair merit{std::min(evenness, 0.9), is_product ? kernel.extents[loop] : leading.strides[loop]};
    if (merit <= best) continue;
    best = merit;
    kernel.divided = loop;
    kernel.parts = static_cast<int>(std::min(parts, granules));
  }
}

/// Puts each kernel of a whole stage in the earliest phase that it can run in.
void schedule_whole(std::span<Kernel> kernels, const Machine& machine, Plan& plan) {
  std::unordered_map<int, Moment> written, used;
  std::vector<Phase> phases;
  std::vector<std::vector<double>> loads;
  int last_check = -1;
  for (Kernel& kernel : kernels) {
    const double cycles = cycles_of(kernel, plan, machine);
    if (!machine.grid) divide(kernel, cycles, plan);
    Moment after;
    for (const Access& read : kernel.reads) after.include(written[read.buffer]);
    for (const Access& write : kernel.writes) {
      if (!plan.buffer_of(write).is_written_in_parts) after.include(used[write.buffer]);
    }
    if (plan.writes_to(kernel, Buffer::Kind::input)) after.include({last_check, several_workers});

    // A small kernel needs no barrier if it stays with the one worker that it waits for.
    const bool follows = !machine.grid && kernel.parts == 1 && after.worker != several_workers;
    const int phase = follows ? after.phase : after.phase + 1;
    if (phase == std::ssize(phases)) {
      phases.emplace_back();
      loads.emplace_back(plan.workers);
    }
    std::vector<double>& load = loads[phase];
    if (kernel.parts == 1) {
      kernel.owner = follows ? after.worker : static_cast<int>(std::ranges::min_element(load) - load.begin());
      load[kernel.owner] += cycles + cycles_per_call;
    }

    const Moment now{phase, kernel.parts == 1 ? kernel.owner : several_workers};
    for (const Access& read : kernel.reads) used[read.buffer].include(now);
    for (const Access& write : kernel.writes) {
      used[write.buffer].include(now);
      written[write.buffer].include(now);
    }
    if (kernel.can_fault()) last_check = std::max(last_check, phase);
    phases[phase].kernels.push_back(std::move(kernel));
  }
  std::ranges::move(phases, std::back_inserter(plan.phases));
}

}  // namespace

void schedule_phases(std::vector<Kernel> kernels, const Machine& machine, Plan& plan) {
  for (auto first = kernels.begin(); first != kernels.end();) {
    const auto last =
        std::find_if(first, kernels.end(), [&](const Kernel& kernel) { return kernel.stage != first->stage; });
    if (first->is_tiled()) {
      plan.phases.push_back({true, {std::make_move_iterator(first), std::make_move_iterator(last)}, {}});
    } else {
      schedule_whole({first, last}, machine, plan);
    }
    first = last;
  }
}

}  // namespace weft
