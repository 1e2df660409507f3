#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "compiler/passes.h"

namespace weft {
namespace {

constexpr Index cache_line = 64;
constexpr Index page = 4096;

/// When a buffer is in use, counted in kernels from the plan's start.
struct Life {
  int first = -1, last = -1;

  void include(int from, int to) {
    first = first < 0 ? from : std::min(first, from);
    last = std::max(last, to);
  }
};

struct Block {
  int buffer;
  Index bytes;
  Life life;
};

/// Arrays a whole number of pages apart would compete for the same few cache sets.
Index padded(Index bytes) { return bytes % page == 0 ? bytes + 3 * cache_line : bytes; }

/// Gives each block the lowest offset that is free for its life, and returns the bytes used.
Index place(std::vector<Block> blocks, Plan& plan) {
  std::ranges::stable_sort(blocks, {}, [](const Block& block) { return block.life.first; });
  std::map<Index, Index> gaps{{0, std::numeric_limits<Index>::max()}};  // start to end
  std::multimap<int, std::pair<Index, Index>> taken;                    // by the last use
  Index size = 0;
  for (const Block& block : blocks) {
    for (; !taken.empty() && taken.begin()->first < block.life.first; taken.erase(taken.begin())) {
      auto [start, end] = taken.begin()->second;
      if (const auto next = gaps.extract(end)) end = next.mapped();
      const auto after = gaps.lower_bound(start);
      if (after != gaps.begin() && std::prev(after)->second == start) start = std::prev(after)->first;
      gaps[start] = end;
    }
    const auto gap =
        std::ranges::find_if(gaps, [&](const auto& range) { return range.second - range.first >= block.bytes; });
    const auto [start, end] = *gap;
    gaps.erase(gap);
    if (start + block.bytes < end) gaps[start + block.bytes] = end;
    taken.emplace(block.life.last, std::pair{start, start + block.bytes});
    plan.buffers[block.buffer].offset = start;
    size = std::max(size, start + block.bytes);
  }
  return size;
}

}  // namespace

void lay_out_arena(const Machine& machine, Plan& plan) {
  // Within a phase, workers run at their own pace and tiles repeat its kernels. So a buffer that they share
  // lives for whole phases, and one of a worker's own only from kernel to kernel.
  std::vector<Life> own_lives(plan.buffers.size());
  std::vector<Life> shared_lives(plan.buffers.size());
  std::vector<Life> phases_used(plan.buffers.size());
  int now = 0;
  for (const Phase& phase : plan.phases) {
    const int start = now;
    const int end = now + static_cast<int>(phase.kernels.size()) - 1;
    const bool in_step = plan.workers == 1 && !phase.tiled && !machine.grid;
    for (const Kernel& kernel : phase.kernels) {
      for (const auto* operands : {&kernel.reads, &kernel.writes}) {
        for (const Access& operand : *operands) {
          own_lives[operand.buffer].include(now, now);
          shared_lives[operand.buffer].include(in_step ? now : start, in_step ? now : end);
          phases_used[operand.buffer].include(start, start);
        }
      }
      ++now;
    }
  }

  std::vector<Block> shared;
  std::vector<Block> own;
  for (int number = 0; number < std::ssize(plan.buffers); ++number) {
    Buffer& buffer = plan.buffers[number];
    if (buffer.kind < Buffer::Kind::shared || own_lives[number].first < 0) continue;
    Index bytes = buffer.elements * static_cast<Index>(size_of(buffer.type));
    if (buffer.is_kept) {
      buffer.offset = std::exchange(plan.kept_bytes, plan.kept_bytes + bytes);
      continue;
    }
    if (buffer.kind == Buffer::Kind::tile && phases_used[number].first == phases_used[number].last) {
      own.push_back({number, padded(bytes), own_lives[number]});
      continue;
    }
    if (buffer.kind == Buffer::Kind::tile) {
      buffer.tile_stride = bytes;
      bytes *= plan.tiling.tiles();
    } else if (buffer.kind == Buffer::Kind::partial) {
      buffer.worker_stride = bytes;
      bytes *= plan.workers;
    }
    // A GPU fetches memory in aligned runs of up to this length.
    shared.push_back({number, machine.grid ? round_up(bytes, 256) : padded(bytes), shared_lives[number]});
  }
  const Index shared_bytes = round_up(place(shared, plan), page);
  if (machine.grid) {
    plan.arena_bytes = shared_bytes;
    plan.local_bytes = place(own, plan);
    for (const Block& block : own) plan.buffers[block.buffer].is_local = true;
    return;
  }
  const Index own_bytes = round_up(place(own, plan), page);
  for (const Block& block : own) {
    plan.buffers[block.buffer].offset += shared_bytes;
    plan.buffers[block.buffer].worker_stride = own_bytes;
  }
  plan.arena_bytes = shared_bytes + own_bytes * plan.workers;
}

}  // namespace weft
