#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "compiler/buffer_uses.h"
#include "compiler/passes.h"
#include "compiler/slices.h"

namespace weft {
namespace {

// For each worker. Smaller arrays stay in the last-level cache, from which a pass fetches while it computes.
constexpr Index large_array_bytes = 4 << 20;
// But the steps that make a gather's positions, or take its results, are too quick to hide any fetching.
constexpr Index large_gather_bytes = 512 << 10;
constexpr Index row_slice_bytes = 64 << 10;
// Each slice is a kernel of its own, so this bounds the size of a plan.
constexpr Index most_row_slices = 256;

bool is_gather(const Kernel& kernel) {
  const auto* indexed = std::get_if<IndexedBody>(&kernel.body);
  return indexed != nullptr && !indexed->scatters;
}

/// Neighbouring kernels that each have a loop over the same rows.
struct RowRun {
  struct Array {
    /// 0 if its users disagree.
    Index row_length = 0;
    int uses = 0;
    bool is_written = false;
  };
  Index rows = 0;
  std::vector<int> loops;
  std::map<int, Array> arrays;
};

class RowSlicer {
 public:
  RowSlicer(const std::vector<Kernel>& kernels, Plan& plan) : plan_(plan), uses_(count_buffer_uses(kernels, plan)) {
    for (const Kernel& kernel : kernels) {
      if (is_gather(kernel)) gathered_.insert(kernel.writes[0].buffer);
    }
  }

  std::size_t operator()(std::span<const Kernel> rest, std::vector<Kernel>& result) {
    const RowRun run = run_from(rest);
    if (!run.loops.empty()) add_slices(rest, run, result);
    return run.loops.size();
  }

 private:
  Index size_in(int buffer) const { return static_cast<Index>(size_of(plan_.buffers[buffer].type)); }
  bool is_large(int number) const {
    const Buffer& buffer = plan_.buffers[number];
    const bool serves_gather = buffer.kind == Buffer::Kind::shared && !buffer.is_kept &&
                               (buffer.type == DType::int64 || gathered_.contains(number));
    return buffer.elements * size_in(number) > (serves_gather ? large_gather_bytes : large_array_bytes) * plan_.workers;
  }

  bool could_join(const Kernel& kernel) const {
    return (std::holds_alternative<MapBody>(kernel.body) || is_gather(kernel)) && !kernel.is_tiled() &&
           kernel.stage != preparing_stage && kernel.team < 0 && !plan_.writes_to(kernel, Buffer::Kind::input) &&
           !plan_.writes_to(kernel, Buffer::Kind::partial);
  }

  /// Adds a kernel to the run, unless a slice would then meet what another slice writes, or cut across a large array.
  bool extend(RowRun& run, const Kernel& kernel, int loop) const {
    const Index rows = kernel.extents[loop];
    if (!contains(kernel.divisible, loop) || rows < Index{4} * plan_.workers || (run.rows > 0 && rows != run.rows))
      return false;
    RowRun longer = run;
    for (const auto* operands : {&kernel.reads, &kernel.writes}) {
      for (const Access& operand : *operands) {
        RowRun::Array& array = longer.arrays[operand.buffer];
        const bool is_table = is_gather(kernel) && &operand == kernel.reads.data();
        const Index length = is_table ? 0 : turn_length(kernel, loop, operand);
        array.row_length = array.uses++ == 0 || length == array.row_length ? length : 0;
        array.is_written = array.is_written || operands == &kernel.writes;
        if (array.row_length == 0 && (array.is_written || (!is_table && is_large(operand.buffer)))) return false;
      }
    }
    longer.rows = rows;
    longer.loops.push_back(loop);
    run = std::move(longer);
    return true;
  }

  /// The run that starts these kernels, up to the last that meets a large array again. Empty if none does.
  RowRun run_from(std::span<const Kernel> kernels) const {
    constexpr std::size_t most_kernels = 12;
    const auto is_large_operand = [&](const Access& operand) { return is_large(operand.buffer); };
    RowRun run;
    RowRun useful;
    if (std::ranges::none_of(kernels[0].reads, is_large_operand) &&
        std::ranges::none_of(kernels[0].writes, is_large_operand)) {
      return useful;
    }
    for (const Kernel& kernel : kernels.first(std::min(kernels.size(), most_kernels))) {
      if (!could_join(kernel) || kernel.stage != kernels[0].stage) break;
      const bool reuses = std::ranges::any_of(
          kernel.reads, [&](const Access& read) { return is_large(read.buffer) && run.arrays.contains(read.buffer); });
      int loop = 0;
      while (loop < std::ssize(kernel.extents) && !extend(run, kernel, loop)) ++loop;
      if (loop == std::ssize(kernel.extents)) break;
      if (reuses) useful = run;
    }
    return useful;
  }

  void add_slices(std::span<const Kernel> kernels, const RowRun& run, std::vector<Kernel>& result) {
    Index row_bytes = 1;
    for (const auto& [buffer, array] : run.arrays) row_bytes = std::max(row_bytes, array.row_length * size_in(buffer));
    const Index step = std::max(row_slice_bytes / row_bytes, divide_up(run.rows, most_row_slices));
    const int team = plan_.teams++;
    for (int worker = 0; worker < plan_.workers; ++worker) {
      // An array that only this run uses shrinks to one slice for each worker.
      std::map<int, int> shrunk;
      for (const auto& [number, array] : run.arrays) {
        const Buffer& buffer = plan_.buffers[number];
        if (array.is_written && array.uses == uses_[number] && buffer.kind == Buffer::Kind::shared)
          shrunk[number] = plan_.add_buffer({buffer.kind, buffer.type, round_up(step * array.row_length, 64)});
      }
      const Index end = run.rows * (worker + 1) / plan_.workers;
      for (Index start = run.rows * worker / plan_.workers; start < end; start += step) {
        for (std::size_t number = 0; number < run.loops.size(); ++number) {
          Kernel& slice = result.emplace_back(
              slice_of(kernels[number], run.loops[number], start, std::min(step, end - start), shrunk));
          slice.divisible = 0;
          slice.team = team;
          slice.owner = worker;
        }
      }
    }
  }

  Plan& plan_;
  std::vector<int> uses_;
  std::set<int> gathered_;
};

}  // namespace

std::vector<Kernel> slice_rows(std::vector<Kernel> kernels, Plan& plan) {
  RowSlicer slicer(kernels, plan);
  return with_runs_sliced(std::move(kernels), std::move(slicer));
}

}  // namespace weft
