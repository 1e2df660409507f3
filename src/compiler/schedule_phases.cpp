#include <algorithm>
#include <bit>
#include <span>
#include <tuple>
#include <unordered_map>

#include "compiler/cost.h"
#include "compiler/dimensions.h"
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

/// The elements of a product's arrays that dividing a loop shares out. Every part reads all of the others.
Index elements_divided(const Kernel& kernel, int loop) {
  Index elements = 0;
  for (const Access& factor : std::span(kernel.reads).first(2))
    elements += factor.strides[loop] == 0 ? 0 : elements_met(kernel, factor);
  // A result that dwarfs its factors had better stay with the workers that read it next.
  return std::max(elements, elements_met(kernel, kernel.writes[0]) / 8);
}

/// A scatter of single elements has no loop to divide. Into a large table, each worker goes through all the indices and
/// takes those of its own range, which it has just filled and will read next. They divide a loop that moves nothing.
void divide_table(Kernel& kernel, Index parts, const Plan& plan) {
  constexpr Index least_bytes = 512 << 10;
  const auto* indexed = std::get_if<IndexedBody>(&kernel.body);
  if (indexed == nullptr || !indexed->scatters || kernel.divisible != 0 || parts == 1 ||
      indexed->size * static_cast<Index>(size_of(plan.buffer_of(kernel.writes[0]).type)) < least_bytes) {
    return;
  }
  kernel.divided = static_cast<int>(kernel.extents.size());
  kernel.parts = static_cast<int>(parts);
  kernel.extents.push_back(parts);
  for (Access& read : kernel.reads) read.strides.push_back(0);
  kernel.writes[0].strides.push_back(0);
}

void divide(Kernel& kernel, double worthwhile_parts, const Plan& plan) {
  if (plan.writes_to(kernel, Buffer::Kind::partial)) {
    kernel.divided = std::countr_zero(kernel.divisible);
    kernel.parts = plan.workers;
    return;
  }
  const auto parts = static_cast<Index>(std::clamp<double>(worthwhile_parts, 1, plan.workers));
  const Access& leading = kernel.writes.empty() ? kernel.reads[0] : kernel.writes[0];
  const bool is_product = std::holds_alternative<ProductBody>(kernel.body);
  std::tuple<double, Index, Index> best;
  for (int loop = 0; parts > 1 && loop < std::ssize(kernel.extents); ++loop) {
    const Index granules = divide_up(kernel.extents[loop], plan.granule(kernel, loop));
    if (!contains(kernel.divisible, loop) || granules < 2) continue;
    // Among loops that divide evenly enough, the outermost makes each part one run of memory, and the same run in the
    // next kernel. But a product takes one that lets each part read much less.
    const double evenness = static_cast<double>(granules) / static_cast<double>(round_up(granules, parts));
    const Index weight = leading.strides[loop] == std::ranges::max(leading.strides) ? 4 : 1;
    const std::tuple merit{std::min(evenness, 0.9), is_product ? weight * elements_divided(kernel, loop) : 0,
                           leading.strides[loop]};
    if (merit <= best) continue;
    best = merit;
    kernel.divided = loop;
    kernel.parts = static_cast<int>(std::min(parts, granules));
  }
  divide_table(kernel, parts, plan);
}

/// When and by whom the largest of the arrays that a kernel reads from its own stage was written.
/// Partial results come from all workers, whatever their stage.
Moment main_source(const Kernel& kernel, std::unordered_map<int, Moment>& written, const Plan& plan) {
  Moment source;
  Index most = 0;
  for (const Access& read : kernel.reads) {
    if (plan.buffer_of(read).kind == Buffer::Kind::partial) return {0, several_workers};
    const Index elements = plan.buffer_of(read).elements;
    // A kernel that reads a slice, as each step of a recurrent layer does, need not follow the rest.
    const bool reads_most = 2 * kernel.iterations() >= static_cast<double>(elements);
    if (written[read.buffer].phase < 0 || elements <= most || !reads_most) continue;
    most = elements;
    source = written[read.buffer];
  }
  return source;
}

/// What a kernel has to wait for, given when each buffer was last written and used.
Moment awaited_by(const Kernel& kernel, std::unordered_map<int, Moment>& written, std::unordered_map<int, Moment>& used,
                  int last_phase, const Plan& plan) {
  Moment after;
  for (const Access& read : kernel.reads) after.include(written[read.buffer]);
  for (const Access& write : kernel.writes) {
    if (!plan.buffer_of(write).is_written_in_parts || kernel.accumulates()) after.include(used[write.buffer]);
  }
  // In turn, so that the arrays between them take turns in the arena.
  if (kernel.stage == preparing_stage) after.include({last_phase, several_workers});
  // An array's margins could be filled at the very start, but it would hold its memory from then on.
  if (kernel.is_copy() && plan.buffer_of(kernel.reads[0]).kind == Buffer::Kind::constant &&
      plan.buffer_of(kernel.writes[0]).is_written_in_parts)
    after.include({last_phase - 1, several_workers});
  return after;
}

/// Puts each kernel of a whole stage in the earliest phase that it can run in.
void schedule_whole(std::span<Kernel> kernels, const Machine& machine, Plan& plan) {
  std::unordered_map<int, Moment> written, used;
  std::vector<Phase> phases;
  std::vector<std::vector<double>> loads;
  int last_check = -1;
  int team = -1;
  Moment after;
  for (Kernel& kernel : kernels) {
    const double cycles = cycles_of(kernel, plan, machine);
    // Element-wise work is best done where its operands were written.
    const Moment source = machine.grid ? Moment{} : main_source(kernel, written, plan);
    const bool is_spread =
        source.phase >= 0 && source.worker == several_workers && std::holds_alternative<MapBody>(kernel.body);
    if (!machine.grid) divide(kernel, cycles / (is_spread ? cycles_per_spread_part : cycles_per_part), plan);
    const int last_phase = static_cast<int>(phases.size()) - 1;
    if (kernel.team < 0 || kernel.team != team) {
      team = kernel.team;
      after = awaited_by(kernel, written, used, last_phase, plan);
      for (const Kernel& member : kernels.subspan(&kernel - kernels.data())) {
        if (team < 0 || member.team != team) break;
        after.include({awaited_by(member, written, used, last_phase, plan).phase, several_workers});
      }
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
    if (kernel.parts == 1 && (team < 0 || kernel.divisible != 0)) {
      kernel.owner = follows ? after.worker : source.worker;
      if (kernel.owner == several_workers)
        kernel.owner = static_cast<int>(std::ranges::min_element(load) - load.begin());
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

/// Whether a kernel turns a large array of bytes into floats for tiles, all of which read it, as in an integer product.
bool is_converted_factor(const Kernel& kernel, const Plan& plan) {
  constexpr Index least_elements = 1 << 16;
  return plan.tiling.workers > 1 && std::holds_alternative<MapBody>(kernel.body) && kernel.writes.size() == 1 &&
         size_of(plan.buffer_of(kernel.reads[0]).type) == 1 &&
         plan.buffer_of(kernel.writes[0]).elements >= least_elements;
}

/// Finds the weights that a worker reads and another updates, and the tiles that are collected for all workers.
void mark_published(Plan& plan) {
  // A smaller array would gain less than memory's delay costs.
  constexpr Index least_bytes = 8 << 10;
  // Two kernels that agree on this give each worker the same part of an array. All read all of it if it is 0.
  const auto cut_of = [](const Kernel& kernel, const Access& operand) {
    return kernel.divided < 0 ? -1 - kernel.owner : operand.strides[kernel.divided];
  };
  std::unordered_map<int, Index> written_cuts;
  for (const Phase& phase : plan.phases) {
    for (const Kernel& kernel : phase.kernels) {
      for (const Access& write : kernel.writes) {
        const Buffer::Kind kind = plan.buffer_of(write).kind;
        if (kind == Buffer::Kind::input ||
            (kind == Buffer::Kind::shared && (phase.tiled || is_converted_factor(kernel, plan))))
          written_cuts[write.buffer] = cut_of(kernel, write);
      }
    }
  }
  for (const Phase& phase : plan.phases) {
    for (const Kernel& kernel : phase.kernels) {
      for (const Access& read : kernel.reads) {
        Buffer& buffer = plan.buffers[read.buffer];
        const auto cut = written_cuts.find(read.buffer);
        if (cut == written_cuts.end() || cut->second == cut_of(kernel, read)) continue;
        buffer.is_published = buffer.elements * static_cast<Index>(size_of(buffer.type)) >= least_bytes;
      }
    }
  }
}

}  // namespace

void schedule_phases(std::vector<Kernel> kernels, const Machine& machine, Plan& plan) {
  for (auto first = kernels.begin(); first != kernels.end();) {
    const auto last =
        std::find_if(first, kernels.end(), [&](const Kernel& kernel) { return kernel.stage != first->stage; });
    const bool prepares = first->stage == preparing_stage;
    if (first->is_tiled()) {
      plan.phases.push_back({true, {std::make_move_iterator(first), std::make_move_iterator(last)}, {}});
    } else {
      schedule_whole({first, last}, machine, plan);
    }
    if (prepares) plan.preparing_phases = static_cast<int>(plan.phases.size());
    first = last;
  }
  if (!machine.grid && plan.workers > 1) mark_published(plan);
}

}  // namespace weft
