#include <algorithm>
#include <set>
#include <utility>

#include "compiler/passes.h"

namespace weft {
namespace {

// Bounds the work of fusing, and the strips that a kernel keeps in the first-level cache.
constexpr std::size_t most_instructions = 64;
// OpenCL promises room for only 64 arrays with their offsets among a kernel's arguments.
constexpr std::size_t most_grid_arrays = 60;

/// One kernel that does `first` and then `second`, taking what `first` wrote from its values.
Kernel joined(Kernel first, const Kernel& second) {
  auto& body = std::get<MapBody>(first.body);
  const auto& appended = std::get<MapBody>(second.body);
  const auto append = [&](const Instruction& instruction) {
    body.instructions.push_back(instruction);
    return static_cast<int>(body.instructions.size()) - 1;
  };
  const auto value_of = [&](const Access& read, DType type) {
    if (const auto write = std::ranges::find(first.writes, read); write != first.writes.end()) {
      return body.results[write - first.writes.begin()].value;
    }
    const auto known = std::ranges::find_if(body.instructions, [&](const Instruction& instruction) {
      return instruction.kind == Instruction::Kind::read && first.reads[instruction.arguments[0]] == read;
    });
    if (known != body.instructions.end()) return static_cast<int>(known - body.instructions.begin());
    first.reads.push_back(read);
    return append({Instruction::Kind::read, type, {static_cast<int>(first.reads.size()) - 1}});
  };
  std::vector<int> renamed;
  for (Instruction instruction : appended.instructions) {
    for (int place = 0; place < instruction.arity(); ++place)
      instruction.arguments[place] = renamed[instruction.arguments[place]];
    const bool reads = instruction.kind == Instruction::Kind::read;
    renamed.push_back(reads ? value_of(second.reads[instruction.arguments[0]], instruction.type) : append(instruction));
  }
  for (const MapBody::Result& result : appended.results)
    body.results.push_back({renamed[result.value], result.reduction});
  for (const MapBody::Check& check : appended.checks) body.checks.push_back({renamed[check.value], check.fault});
  first.writes.insert(first.writes.end(), second.writes.begin(), second.writes.end());
  first.divisible &= second.divisible;
  return first;
}

/// Keeps the wanted writes of a map, and the instructions and reads that they or its checks need.
void prune(Kernel& kernel, const auto& is_wanted) {
  const MapBody old = std::move(std::get<MapBody>(kernel.body));
  const std::vector<Access> reads = std::exchange(kernel.reads, {});
  const std::vector<Access> writes = std::exchange(kernel.writes, {});
  MapBody body{.instructions = {}, .results = {}, .checks = old.checks};
  std::vector<bool> needed(old.instructions.size());
  for (std::size_t number = 0; number < writes.size(); ++number) {
    if (!is_wanted(writes[number])) continue;
    kernel.writes.push_back(writes[number]);
    body.results.push_back(old.results[number]);
    needed[old.results[number].value] = true;
  }
  for (const MapBody::Check& check : body.checks) needed[check.value] = true;
  for (auto value = std::ssize(needed) - 1; value >= 0; --value) {
    const Instruction& instruction = old.instructions[value];
    for (int place = 0; needed[value] && place < instruction.arity(); ++place)
      needed[instruction.arguments[place]] = true;
  }
  std::vector<int> renamed(needed.size());
  for (std::size_t value = 0; value < needed.size(); ++value) {
    if (!needed[value]) continue;
    Instruction instruction = old.instructions[value];
    for (int place = 0; place < instruction.arity(); ++place)
      instruction.arguments[place] = renamed[instruction.arguments[place]];
    if (instruction.kind == Instruction::Kind::read) {
      kernel.reads.push_back(reads[instruction.arguments[0]]);
      instruction.arguments[0] = static_cast<int>(kernel.reads.size()) - 1;
    }
    renamed[value] = static_cast<int>(body.instructions.size());
    body.instructions.push_back(instruction);
  }
  for (MapBody::Result& result : body.results) result.value = renamed[result.value];
  for (MapBody::Check& check : body.checks) check.value = renamed[check.value];
  kernel.body = std::move(body);
}

void drop_unread_writes(std::vector<Kernel>& kernels, const Plan& plan) {
  std::vector<bool> is_read(plan.buffers.size());
  const auto is_wanted = [&](const Access& write) {
    return is_read[write.buffer] || plan.buffer_of(write).binding >= 0;
  };
  for (auto kernel = kernels.rbegin(); kernel != kernels.rend(); ++kernel) {
    if (std::holds_alternative<MapBody>(kernel->body)) prune(*kernel, is_wanted);
    if (std::ranges::none_of(kernel->writes, is_wanted) && !kernel->can_fault()) *kernel = {};
    for (const Access& read : kernel->reads) is_read[read.buffer] = true;
  }
  std::erase_if(kernels, [](const Kernel& kernel) { return kernel.writes.empty() && !kernel.can_fault(); });
}

class Fuser {
 public:
  Fuser(std::vector<Kernel>& kernels, const Machine& machine, const Plan& plan)
      : kernels_(kernels),
        on_grid_(machine.grid.has_value()),
        plan_(plan),
        readers_(plan.buffers.size()),
        writers_(plan.buffers.size()) {}

  void run() {
    for (int position = 0; position < std::ssize(kernels_); ++position) {
      enter(position);
      if (kernels_[position].can_fault()) last_check_ = position;
      if (!std::holds_alternative<MapBody>(kernels_[position].body)) continue;
      for (int at = position; at >= 0;) at = fuse_with_earlier(at);
    }
  }

 private:
  /// Returns where the fused kernel stands, or −1 if there was none to fuse with.
  int fuse_with_earlier(int position) {
    std::set<int, std::greater<>> candidates;
    const auto consider_last = [&](const std::set<int>& users) {
      if (const auto next = users.lower_bound(position); next != users.begin()) candidates.insert(*std::prev(next));
    };
    for (const Access& read : kernels_[position].reads) {
      consider_last(writers_[read.buffer]);
      // Two readers of one tile save a pass over it. Whole arrays are left apart, so that they can run side by side.
      if (plan_.buffer_of(read).kind == Buffer::Kind::tile) consider_last(readers_[read.buffer]);
    }
    // So do two parts of one array that are made of the same elements, as a rotation's are.
    for (const Access& write : kernels_[position].writes) {
      const auto next = writers_[write.buffer].lower_bound(position);
      if (!on_grid_ && plan_.buffer_of(write).is_written_in_parts && next != writers_[write.buffer].begin() &&
          std::ranges::is_permutation(kernels_[*std::prev(next)].reads, kernels_[position].reads)) {
        candidates.insert(*std::prev(next));
      }
    }
    for (const int earlier : candidates) {
      if (!fit_together(kernels_[earlier], kernels_[position]) || holds_up_readers(earlier, position)) continue;
      const bool follows_checks = earlier > last_check_ || !plan_.writes_to(kernels_[position], Buffer::Kind::input);
      const bool rises = follows_checks && can_move(position, earlier, position);
      if (!rises && !can_move(earlier, earlier, position)) continue;
      const int place = rises ? earlier : position;
      Kernel first = leave(earlier);
      kernels_[place] = joined(std::move(first), leave(position));
      enter(place);
      return place;
    }
    return -1;
  }

  bool fit_together(const Kernel& first, const Kernel& second) const {
    const auto* body = std::get_if<MapBody>(&first.body);
    if (body == nullptr || first.stage != second.stage || first.extents != second.extents ||
        first.divided != second.divided ||
        body->instructions.size() + std::get<MapBody>(second.body).instructions.size() > most_instructions) {
      return false;
    }
    // What follows a check may be an assignment, which has to wait for every check.
    if (!first.is_tiled() && first.can_fault() && !second.can_fault()) return false;
    if (!(on_grid_ ? suit_one_grid(first, second) : suit_the_same_workers(first, second))) return false;
    // A shared buffer must be met element by element, in the same order.
    for (std::size_t number = 0; number < first.writes.size(); ++number) {
      const Access& write = first.writes[number];
      const auto clashes = [&](const Access& read) {
        return read.buffer == write.buffer && (read != write || body->results[number].reduction);
      };
      const bool is_written_again = !plan_.buffer_of(write).is_written_in_parts &&
                                    std::ranges::count(second.writes, write.buffer, &Access::buffer) > 0;
      if (std::ranges::any_of(second.reads, clashes) || is_written_again) return false;
    }
    return std::ranges::none_of(second.writes, [&](const Access& write) {
      return std::ranges::any_of(first.reads,
                                 [&](const Access& read) { return read.buffer == write.buffer && read != write; });
    });
  }

  bool suit_the_same_workers(const Kernel& first, const Kernel& second) const {
    // Those that cross the edge run on a short tile's exact rows, and the others on whole vectors.
    if (first.is_tiled()) return !plan_.crosses_tile_edge(first) && !plan_.crosses_tile_edge(second);
    return plan_.workers == 1 || (first.divisible & second.divisible) != 0 || first.divisible == second.divisible;
  }

  /// A thread has one set of totals, so all a kernel's reductions run along the same loops.
  static bool suit_one_grid(const Kernel& first, const Kernel& second) {
    const std::size_t arrays = first.reads.size() + first.writes.size() + second.reads.size() + second.writes.size();
    return arrays <= most_grid_arrays &&
           (first.folded_write() == nullptr || second.folded_write() == nullptr || first.divisible == second.divisible);
  }

  /// An assignment waits for the checks. On a grid, all that reads a kernel fused with it would need a later launch.
  bool holds_up_readers(int earlier, int position) const {
    if (!on_grid_ || last_check_ < 0 || !plan_.writes_to(kernels_[position], Buffer::Kind::input)) return false;
    return std::ranges::any_of(kernels_[earlier].writes, [&](const Access& write) {
      return any_between(readers_[write.buffer], earlier, position);
    });
  }

  static bool any_between(const std::set<int>& users, int low, int high) {
    const auto next = users.upper_bound(low);
    return next != users.end() && *next < high;
  }

  /// Whether a kernel is independent of all those strictly between two positions.
  bool can_move(int position, int low, int high) const {
    const auto is_written = [&](const Access& operand) { return any_between(writers_[operand.buffer], low, high); };
    const auto is_read = [&](const Access& operand) { return any_between(readers_[operand.buffer], low, high); };
    const auto is_overwritten = [&](const Access& write) {
      return !plan_.buffer_of(write).is_written_in_parts && is_written(write);
    };
    const Kernel& kernel = kernels_[position];
    return std::ranges::none_of(kernel.reads, is_written) && std::ranges::none_of(kernel.writes, is_overwritten) &&
           std::ranges::none_of(kernel.writes, is_read);
  }

  void enter(int position) {
    for (const Access& read : kernels_[position].reads) readers_[read.buffer].insert(position);
    for (const Access& write : kernels_[position].writes) writers_[write.buffer].insert(position);
    if (kernels_[position].accumulates()) readers_[kernels_[position].writes[0].buffer].insert(position);
  }

  /// Takes a kernel out, leaving one that does nothing.
  Kernel leave(int position) {
    for (const Access& read : kernels_[position].reads) readers_[read.buffer].erase(position);
    for (const Access& write : kernels_[position].writes) writers_[write.buffer].erase(position);
    return std::exchange(kernels_[position], {});
  }

  std::vector<Kernel>& kernels_;
  bool on_grid_;
  const Plan& plan_;
  /// For each buffer, the positions of the kernels so far that use it.
  std::vector<std::set<int>> readers_, writers_;
  int last_check_ = -1;
};

}  // namespace

void fuse_maps(std::vector<Kernel>& kernels, const Machine& machine, const Plan& plan) {
  drop_unread_writes(kernels, plan);
  Fuser(kernels, machine, plan).run();
  drop_unread_writes(kernels, plan);
}

}  // namespace weft
