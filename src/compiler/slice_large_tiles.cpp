#include <algorithm>
#include <map>
#include <span>

#include "compiler/buffer_uses.h"
#include "compiler/passes.h"
#include "compiler/slices.h"

// Even one tile of a wide image outgrows the cache. But normalization, activations and pooling treat its channels
// apart, so a run of them can take a few channels through all its kernels before the next few.
namespace weft {
namespace {

constexpr Index large_tile_bytes = 256 << 10;
constexpr Index slice_bytes = 48 << 10;
// Each slice is a kernel of its own, so this bounds the size of a plan.
constexpr Index most_slices = 32;

class Slicer {
 public:
  Slicer(const std::vector<Kernel>& kernels, Plan& plan) : plan_(plan), uses_(count_buffer_uses(kernels, plan)) {}

  std::size_t operator()(std::span<const Kernel> rest, std::vector<Kernel>& result) {
    const std::vector<int> loops = loops_of_run(rest);
    if (loops.size() < 2) return 0;
    add_slices(rest.first(loops.size()), loops, result);
    return loops.size();
  }

 private:
  Index bytes_of(const Access& operand) const {
    return plan_.buffer_of(operand).elements * static_cast<Index>(size_of(plan_.buffer_of(operand).type));
  }

  bool is_large_tile(const Access& operand) const {
    return plan_.buffer_of(operand).kind == Buffer::Kind::tile && bytes_of(operand) >= large_tile_bytes;
  }

  /// Whether the loop's turns cut the operand's whole buffer into equal parts, and keep to one each.
  bool cuts(const Kernel& kernel, int loop, const Access& operand) const {
    return turn_length(kernel, loop, operand) * kernel.extents[loop] == plan_.buffer_of(operand).elements;
  }

  /// The loop that cuts all of a kernel's large tiles and keeps its writes apart, or −1.
  int outermost_loop(const Kernel& kernel) const {
    if (!kernel.is_tiled() ||
        !(std::holds_alternative<MapBody>(kernel.body) || std::holds_alternative<WindowBody>(kernel.body)))
      return -1;
    for (int loop = 0; loop < std::ssize(kernel.extents); ++loop) {
      bool has_large_tile = false;
      bool suits = loop != kernel.divided &&
                   std::ranges::all_of(kernel.writes, [&](const Access& write) { return write.strides[loop] != 0; });
      for_each_operand(kernel, [&](const Access& operand) {
        has_large_tile = has_large_tile || is_large_tile(operand);
        suits = suits && (!is_large_tile(operand) || cuts(kernel, loop, operand));
      });
      if (suits && has_large_tile) return loop;
    }
    return -1;
  }

  /// The loop to slice in each kernel of the longest run that starts these kernels.
  std::vector<int> loops_of_run(std::span<const Kernel> kernels) const {
    std::vector<int> loops;
    std::map<int, bool> is_cut_by_writers;
    for (const Kernel& kernel : kernels) {
      const int loop = outermost_loop(kernel);
      if (loop < 0 || kernel.stage != kernels[0].stage ||
          (!loops.empty() && kernel.extents[loop] != kernels[0].extents[loops[0]]))
        break;
      // A slice may use what an earlier kernel of the run wrote only if the same slice wrote it.
      bool follows = true;
      for_each_operand(kernel, [&](const Access& operand) {
        const auto written = is_cut_by_writers.find(operand.buffer);
        follows = follows && (written == is_cut_by_writers.end() || (written->second && cuts(kernel, loop, operand)));
      });
      if (!follows) break;
      for (const Access& write : kernel.writes) is_cut_by_writers[write.buffer] = cuts(kernel, loop, write);
      loops.push_back(loop);
    }
    return loops;
  }

  void add_slices(std::span<const Kernel> kernels, const std::vector<int>& loops, std::vector<Kernel>& result) {
    const Index extent = kernels[0].extents[loops[0]];
    Index largest = 0;
    std::map<int, int> uses_here;
    for (const Kernel& kernel : kernels) {
      for_each_operand(kernel, [&](const Access& operand) {
        if (!is_large_tile(operand)) return;
        largest = std::max(largest, bytes_of(operand));
        ++uses_here[operand.buffer];
      });
    }
    const Index step = std::max(slice_bytes * extent / largest, divide_up(extent, most_slices));
    for (Index start = 0; start < extent; start += step) {
      // A tile that only this run uses shrinks to one slice.
      std::map<int, int> shrunk;
      for (std::size_t number = 0; number < kernels.size(); ++number) {
        const int loop = loops[number];
        for_each_operand(kernels[number], [&](const Access& operand) {
          if (!is_large_tile(operand) || uses_here[operand.buffer] < uses_[operand.buffer] ||
              shrunk.contains(operand.buffer))
            return;
          shrunk[operand.buffer] = plan_.add_buffer(
              {Buffer::Kind::tile, plan_.buffer_of(operand).type, round_up(step * operand.strides[loop], 64)});
        });
        result.push_back(slice_of(kernels[number], loop, start, std::min(step, extent - start), shrunk));
      }
    }
  }

  Plan& plan_;
  std::vector<int> uses_;
};

}  // namespace

std::vector<Kernel> slice_large_tiles(std::vector<Kernel> kernels, Plan& plan) {
  Slicer slicer(kernels, plan);
  return with_runs_sliced(std::move(kernels), std::move(slicer));
}

}  // namespace weft
