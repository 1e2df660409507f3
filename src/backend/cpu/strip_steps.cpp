#include "backend/cpu/strip_steps.h"

#include <algorithm>
#include <span>
#include <utility>

#include "backend/cpu/cache_lines.h"
#include "backend/cpu/element_loops.h"
#include "backend/cpu/idle_casts.h"
#include "backend/cpu/scalar_loops.h"

namespace weft::cpu {
namespace {

// A load waits for an earlier store to the same place in another page, so registers are not a page apart.
constexpr Index register_stride = register_bytes + 320;
constexpr Index own_cache_bytes = 1 << 20;
constexpr Strides register_strides{Strips::packed, 1};

/// Where an instruction's value is while a strip is worked on.
struct Held {
  Place place;
  Strides strides{};
  bool in_register = false;
};

class StepWriter {
 public:
  StepWriter(const MapBody& body, const Kernel& kernel, const Plan& plan, const Strips& strips, const Simd& simd)
      : body_(body),
        kernel_(kernel),
        plan_(plan),
        strips_(strips),
        simd_(simd),
        first_write_(static_cast<int>(kernel.reads.size())),
        registers_base_(first_write_ + static_cast<int>(kernel.writes.size())),
        held_(body.instructions.size()),
        last_use_(body.instructions.size()),
        writes_after_(body.instructions.size()) {}

  StripSteps write() {
    find_uses();
    if (plan_.workers > 1 && !is_long_pass()) claim_operands();
    if (strips_.streamed >= 0) fetch_reads_ahead();
    std::vector<std::vector<int>> ends_after(held_.size());
    for (int value = 0; value < std::ssize(held_); ++value) ends_after[last_use_[value]].push_back(value);
    for (int value = 0; value < std::ssize(held_); ++value) {
      if (body_.instructions[value].kind == Instruction::Kind::read) {
        read(value);
      } else if (!is_only_checked_for_finiteness(value) && is_used(value)) {
        compute(value);
      }
      for (const MapBody::Check& check : body_.checks) {
        if (check.value == value) add_check(check);
      }
      for (const int write : writes_after_[value]) add_write(write);
      for (const int ended : ends_after[value]) release(held_[ended]);
    }
    join_chains();
    if (!is_long_pass()) share_out_prefetching();
    join_sequences(result_, body_, strips_.height * strips_.width, simd_);
    return std::move(result_);
  }

 private:
  bool is_overwritten_by(const Instruction& instruction, const Access& write) const {
    return instruction.kind == Instruction::Kind::read &&
           kernel_.reads[instruction.arguments[0]].buffer == write.buffer;
  }

  void find_uses() {
    for (int value = 0; value < std::ssize(held_); ++value) {
      last_use_[value] = value;
      const Instruction& instruction = body_.instructions[value];
      for (int place = 0; place < instruction.arity(); ++place) last_use_[instruction.arguments[place]] = value;
    }
    // A write in place waits until the old elements have been used for the last time.
    for (int write = 0; write < std::ssize(kernel_.writes); ++write) {
      int when = body_.results[write].value;
      for (int value = 0; value < std::ssize(held_); ++value) {
        if (is_overwritten_by(body_.instructions[value], kernel_.writes[write]))
          when = std::max(when, last_use_[value]);
      }
      writes_after_[when].push_back(write);
    }
    for (int when = 0; when < std::ssize(held_); ++when) {
      for (const int write : writes_after_[when]) {
        int& last_use = last_use_[body_.results[write].value];
        last_use = std::max(last_use, when);
      }
    }
  }

  const Buffer& buffer_of(int operand) const {
    return plan_.buffer_of(operand < first_write_ ? kernel_.reads[operand] : kernel_.writes[operand - first_write_]);
  }

  /// Whether a write goes straight to memory, where the workers that read it next will find it.
  bool streams(int write) const {
    if (first_write_ + write == strips_.streamed) return true;
    const Buffer& buffer = buffer_of(first_write_ + write);
    return buffer.is_published && is_floating(buffer.type) && size_of(buffer.type) >= 4 &&
           !body_.results[write].reduction && strips_.strides_of(first_write_ + write).column == 1;
  }

  /// Through arrays that outgrow the workers' own caches, the processor fetches ahead better by itself. But weights
  /// that are updated lie in other workers' caches.
  bool is_long_pass() const {
    if (kernel_.is_tiled() || plan_.writes_to(kernel_, Buffer::Kind::input)) return false;
    Index most_bytes = 0;
    for (int number = 0; number < registers_base_; ++number) {
      // The processor cannot follow a transposition.
      if (strips_.strides_of(number).column > 1) return false;
      const Buffer& buffer = buffer_of(number);
      most_bytes = std::max(most_bytes, buffer.elements * static_cast<Index>(size_of(buffer.type)));
    }
    return most_bytes > own_cache_bytes * plan_.workers;
  }

  void claim_operands() {
    // More than this would leave the cache again before it is used.
    constexpr Index most_bytes = 256 << 10;
    for (int number = 0; number < registers_base_; ++number) {
      const Buffer& buffer = buffer_of(number);
      const auto size = static_cast<Index>(size_of(buffer.type));
      const Strides strides = strips_.strides_of(number);
      if ((strides.column != 1 && strides.row != 1) || strips_.height * strips_.width * size > most_bytes) continue;
      const int write = number - first_write_;
      if (write < 0) {
        if (buffer.kind == Buffer::Kind::partial) add(ClaimStep{take_lines, {number}, strides, size});
      } else if (buffer.kind != Buffer::Kind::tile && !body_.results[write].reduction && !streams(write)) {
        add(ClaimStep{claim_lines, {number}, strides, size});
      }
    }
  }

  /// Streaming stores hold the processor up, and with it its own fetching ahead.
  void fetch_reads_ahead() {
    constexpr Index distance = 4096;
    const auto fetch = [](std::byte* start, Index bytes) {
      for (Index at = 0; at < bytes; at += cache_line) {
        __builtin_prefetch(start + at, 0, 2);
        // GCC drops a function that only prefetches.
        asm volatile("");
      }
    };
    for (int number = 0; number < first_write_; ++number) {
      const Buffer& buffer = buffer_of(number);
      const auto size = static_cast<Index>(size_of(buffer.type));
      if (strips_.is_run(strips_.strides_of(number)) && buffer.elements * size > own_cache_bytes)
        add(ClaimStep{fetch, {number, distance}, strips_.strides_of(number), size});
    }
  }

  Held new_register(Strides strides = register_strides) {
    if (free_registers_.empty()) {
      free_registers_.push_back({registers_base_, result_.scratch_bytes});
      result_.scratch_bytes += register_stride;
    }
    const Place place = free_registers_.back();
    free_registers_.pop_back();
    return {place, strides, true};
  }

  void release(const Held& held) {
    // A sequence reads a single element again for each block, after its later steps have written earlier blocks.
    if (held.in_register && !Strips::is_single(held.strides)) free_registers_.push_back(held.place);
  }

  Held operand(int number) const { return {{number}, strips_.strides_of(number)}; }
  DType type_of(int value) const { return body_.instructions[value].type; }
  bool is_result(int value) const { return std::ranges::count(body_.results, value, &MapBody::Result::value) > 0; }
  bool is_used(int value) const {
    return last_use_[value] > value || is_result(value) ||
           std::ranges::count(body_.checks, value, &MapBody::Check::value) > 0;
  }

  template <class Step>
  void add(Step step) {
    result_.steps.emplace_back(std::move(step));
  }

  /// The instruction that a step computes, or −1.
  int value_of_step(std::size_t number) const {
    const auto* step = std::get_if<ApplyStep>(&result_.steps[number]);
    return step != nullptr ? step->value : -1;
  }

  void copy(int value, const Held& to) {
    add(CopyStep{copy_loop(type_of(value), simd_), to.place, held_[value].place, to.strides, held_[value].strides});
  }

  void move_to_register(int value) {
    const Held staged = new_register();
    copy(value, staged);
    release(std::exchange(held_[value], staged));
  }

  const Held& readable(int value) {
    if (!strips_.is_run(held_[value].strides) && !Strips::is_single(held_[value].strides)) move_to_register(value);
    return held_[value];
  }

  void read(int value) {
    const Instruction& instruction = body_.instructions[value];
    held_[value] = operand(instruction.arguments[0]);
    // Old elements that go elsewhere as they are, as in a swap, must not be overwritten first.
    const auto overwrites = [&](const Access& write) { return is_overwritten_by(instruction, write); };
    if (is_result(value) && std::ranges::any_of(kernel_.writes, overwrites)) move_to_register(value);
  }

  ApplyLoop loop_for(const Instruction& instruction) const {
    if (instruction.kind == Instruction::Kind::cast)
      return cast_loop(type_of(instruction.arguments[0]), instruction.type);
    if (instruction.kind == Instruction::Kind::bit_cast) return cast_loop(instruction.type, instruction.type);
    if (!is_floating(instruction.type)) return integer_apply_loop(instruction.function, instruction.type);
    return simd_.of(instruction.type).apply[static_cast<std::size_t>(instruction.function)];
  }

  void compute(int value) {
    const Instruction& instruction = body_.instructions[value];
    ApplyStep step{.loop = loop_for(instruction), .is_single = true, .value = value};
    for (int place = 0; place < instruction.arity(); ++place) {
      const Held& argument = readable(instruction.arguments[place]);
      step.from[place] = argument.place;
      if (Strips::is_single(argument.strides)) step.repeats |= 1U << place;
      step.is_single = step.is_single && Strips::is_single(argument.strides);
    }
    std::vector<int>& writes = writes_after_[value];
    const auto direct = std::ranges::find_if(writes, [&](int write) {
      return body_.results[write].value == value && !body_.results[write].reduction && !step.is_single &&
             strips_.is_run(strips_.strides_of(first_write_ + write)) && !streams(write);
    });
    if (direct != writes.end()) {
      held_[value] = operand(first_write_ + *direct);
      writes.erase(direct);
    } else {
      held_[value] = new_register(step.is_single ? Strides{0, 0} : register_strides);
    }
    step.to = step.from[upcoming_argument] = held_[value].place;
    add(step);
  }

  /// Then the check searches the argument itself, which saves a pass over every gradient.
  bool is_only_checked_for_finiteness(int value) const {
    const Instruction& instruction = body_.instructions[value];
    return instruction.kind == Instruction::Kind::apply && instruction.function == Function::is_finite &&
           last_use_[value] == value && !is_result(value);
  }

  void add_check(const MapBody::Check& check) {
    const bool is_direct = is_only_checked_for_finiteness(check.value);
    const DType type = type_of(check.value);
    const Held& held = readable(is_direct ? body_.instructions[check.value].arguments[0] : check.value);
    add(CheckStep{is_direct ? simd_.of(type).any_not_finite : zero_search(type, simd_), held.place,
                  Strips::is_single(held.strides), check.fault});
  }

  void add_write(int write) {
    const auto [value, reduction] = body_.results[write];
    const int number = first_write_ + write;
    if (const Held& from = held_[value]; streams(write) && from.strides.column == 1) {
      return add(
          CopyStep{simd_.of(type_of(value)).stream, {number}, from.place, strips_.strides_of(number), from.strides});
    }
    if (!reduction) return copy(value, operand(number));

    if (held_[value].strides.column != 1) move_to_register(value);
    const DType type = type_of(value);
    const Buffer& buffer = plan_.buffer_of(kernel_.writes[write]);
    const Held spare = new_register();
    release(spare);
    FoldStep step{.start = merge_loop(*reduction, type, buffer.type, true),
                  .merge = merge_loop(*reduction, type, buffer.type, false),
                  .to = {number},
                  .from = held_[value].place,
                  .spare = spare.place,
                  .to_strides = {strips_.rows.strides[number], strips_.columns.strides[number]},
                  .from_strides = held_[value].strides,
                  .to_partial = buffer.kind == Buffer::Kind::partial};
    const bool folds_each_row = step.to_strides.column == 0;
    if (folds_each_row || (step.to_strides.row == 0 && strips_.height > 1))
      step.within = fold_loop(*reduction, type, folds_each_row, simd_);
    if (folds_each_row) step.folded_axes |= Strips::later_columns;
    if (step.to_strides.row == 0) step.folded_axes |= Strips::later_rows;
    for (int axis = 0; axis < std::ssize(strips_.outer); ++axis) {
      if (strips_.outer[axis].strides[number] == 0) step.folded_axes |= axis_bit(axis);
    }
    add(step);
  }

  /// Whether the steps from `first` on are this chain.
  bool matches(const Chain& chain, std::size_t first) const {
    if (first + chain.length > result_.steps.size()) return false;
    std::array<int, Chain::most_links> room{};
    const std::span values(room.data(), chain.length);
    for (int number = 0; number < chain.length; ++number) values[number] = value_of_step(first + number);
    for (int number = 0; number < chain.length; ++number) {
      const Chain::Link& link = chain.links[number];
      const int value = values[number];
      if (value < 0) return false;
      const Instruction& instruction = body_.instructions[value];
      const auto& step = std::get<ApplyStep>(result_.steps[first + number]);
      if (instruction.kind != Instruction::Kind::apply || instruction.function != link.function || step.is_single ||
          !is_floating(instruction.type) || instruction.type != type_of(values[0]) ||
          (!link.is_stored && (last_use_[value] > values.back() || is_result(value)))) {
        return false;
      }
      for (int place = 0; place < instruction.arity(); ++place) {
        const auto earlier = std::ranges::find(values, instruction.arguments[place]);
        const int from_memory = (step.repeats >> place & 1U) != 0 ? Chain::single : Chain::run;
        if (link.arguments[place] != (earlier == values.end() ? from_memory : earlier - values.begin())) return false;
      }
    }
    return true;
  }

  void join_chains() {
    decltype(result_.steps) joined;
    for (std::size_t first = 0; first < result_.steps.size();) {
      const auto chain =
          std::ranges::find_if(chains, [&](const Chain& candidate) { return matches(candidate, first); });
      if (chain == chains.end()) {
        joined.push_back(result_.steps[first++]);
        continue;
      }
      ChainStep whole{simd_.of(type_of(value_of_step(first))).chain[chain - chains.begin()], {}};
      for (int link = 0; link < chain->length; ++link) {
        const auto& step = std::get<ApplyStep>(result_.steps[first++]);
        whole.places.insert(whole.places.end(), {step.to, step.from[0], step.from[1], step.from[2]});
      }
      joined.emplace_back(std::move(whole));
    }
    result_.steps = std::move(joined);
  }

  /// A step waits for memory or computes, never both, unless it fetches what a later one will need.
  void share_out_prefetching() {
    if (strips_.is_one_strip() && strips_.outer.empty()) return;
    const std::vector<Index> sizes = element_sizes(kernel_, plan_);
    std::vector<int> runs;
    for (int number = 0; number < registers_base_; ++number) {
      const bool is_in_place =
          number >= first_write_ && std::ranges::count(kernel_.reads, kernel_.writes[number - first_write_]) > 0;
      if (strips_.is_run(strips_.strides_of(number)) && !is_in_place && !buffer_of(number).is_published)
        runs.push_back(number);
    }
    for (auto any = result_.steps.rbegin(); any != result_.steps.rend() && !runs.empty(); ++any) {
      auto* step = std::get_if<ApplyStep>(&*any);
      if (step == nullptr || step->is_single) continue;
      step->from[upcoming_argument] = {runs.back(), strips_.height * strips_.width * sizes[runs.back()]};
      runs.pop_back();
    }
  }

  const MapBody& body_;
  const Kernel& kernel_;
  const Plan& plan_;
  const Strips& strips_;
  const Simd& simd_;
  int first_write_, registers_base_;
  /// These three go by instruction.
  std::vector<Held> held_;
  std::vector<int> last_use_;
  std::vector<std::vector<int>> writes_after_;
  std::vector<Place> free_registers_;
  StripSteps result_;
};

}  // namespace

StripSteps write_steps(const MapBody& body, const Kernel& kernel, const Plan& plan, const Strips& strips,
                       const Simd& simd) {
  return StepWriter(bypassing_idle_casts(body), kernel, plan, strips, simd).write();
}

}  // namespace weft::cpu
