#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "backend/cpu/nest.h"
#include "backend/cpu/routine.h"
#include "backend/cpu/scalar_loops.h"
#include "core/element.h"

// Scans and sorts: the kernels that take a whole line at each turn of their loops.
namespace weft::cpu {
namespace {

enum : std::uint8_t { line_read, line_write, line_operands };

class ScanRoutine final : public Routine {
 public:
  ScanRoutine(const ScanBody& body, const Kernel& kernel, const Plan& plan) : body_(body) {
    const DType type = plan.buffer_of(kernel.writes[0]).type;
    size_ = static_cast<Index>(size_of(type));
    loop_ = scan_loop(body.reduction, type);
    std::vector<Axis> axes = nest_of(kernel, line_write);
    lines_ = take_innermost(axes, line_operands);
    walk_ = Walk(std::move(axes), element_sizes(kernel, plan));
    // Lines that lie side by side share their cache lines. Of the others, a few hide the latency of each step.
    together_ = lines_.strides[line_write] < std::abs(body.write_stride) ? most_scanned_columns : 4;
  }

  void run(const Call& call) const override {
    std::byte** at = call.operands;
    walk_.run(at, [&](AxisSet /*moved*/) {
      for (Index first = 0; first < lines_.extent; first += together_) {
        const auto start = [&](int operand) { return at[operand] + first * lines_.strides[operand] * size_; };
        loop_({start(line_write),
               {body_.write_stride, lines_.strides[line_write]},
               start(line_read),
               {body_.read_stride, lines_.strides[line_read]},
               body_.length,
               std::min(together_, lines_.extent - first)});
      }
    });
  }

 private:
  ScanBody body_;
  Index size_, together_;
  BlockLoop loop_;
  Axis lines_;
  Walk walk_;
};

/// An unsigned number that has the element's place in the order, so that one sort serves all types.
template <class T>
std::uint64_t key_of(T element) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::uint64_t>(element) ^ (std::is_signed_v<T> ? sign : 0);
  } else {
    const auto value = convert<double>(element);
    if (std::isnan(value)) return ~std::uint64_t{0};
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return value < 0 ? ~bits : bits | sign;
  }
}

/// The position breaks ties, so a sort that allocates nothing is stable.
struct SortEntry {
  std::uint64_t key;
  Index position;
  auto operator<=>(const SortEntry&) const = default;
};

void replace_last_in_order(std::span<SortEntry> heap, SortEntry entry) {
  std::ranges::pop_heap(heap);
  heap.back() = entry;
  std::ranges::push_heap(heap);
}

/// Fills `entries` with those of a line that come first, in no order.
template <class T, bool descending>
void choose_entries(std::span<SortEntry> entries, const std::byte* start, Index length, Index stride) {
  const T* line = reinterpret_cast<const T*>(start);
  const auto entry_at = [&](Index position) {
    const std::uint64_t key = key_of(line[position * stride]);
    return SortEntry{descending ? ~key : key, position};
  };
  const auto number_at = [&](Index position) {
    return convert<std::conditional_t<std::is_same_v<T, Half>, float, T>>(line[position * stride]);
  };
  Index position = 0;
  for (; position < std::ssize(entries); ++position) entries[position] = entry_at(position);
  if (position == length) return;
  std::ranges::make_heap(entries);
  for (; position < length; ++position) {
    // Most elements lose to the last one chosen, which takes no key to see. A NaN on either side ends the search.
    const auto bar = number_at(entries.front().position);
    while (descending ? number_at(position) <= bar : number_at(position) >= bar) {
      if (++position == length) return;
    }
    if (const SortEntry entry = entry_at(position); entry < entries.front()) replace_last_in_order(entries, entry);
  }
}

class SortRoutine final : public Routine {
 public:
  SortRoutine(const SortBody& body, Kernel kernel, const Plan& plan) : body_(body), wanted_(body.length) {
    // A loop that cannot be divided runs along the places that are wanted, if those are not all.
    for (int loop = 0; loop < std::ssize(kernel.extents); ++loop) {
      if (!contains(kernel.divisible, loop)) wanted_ = std::exchange(kernel.extents[loop], 1);
    }
    walk_ = Walk(nest_of(kernel, line_write), element_sizes(kernel, plan));
    choose_ = with_element_type(plan.buffer_of(kernel.reads[line_read]).type, [&]<class T>(T /*element*/) {
      return body.descending ? choose_entries<T, true> : choose_entries<T, false>;
    });
  }

  Index scratch_bytes() const override { return wanted_ * Index{sizeof(SortEntry)}; }

  void run(const Call& call) const override {
    const std::span entries(reinterpret_cast<SortEntry*>(call.scratch), wanted_);
    walk_.run(call.operands, [&](AxisSet /*moved*/) {
      choose_(entries, call.operands[line_read], body_.length, body_.read_stride);
      std::ranges::sort(entries);
      auto* order = reinterpret_cast<Index*>(call.operands[line_write]);
      for (Index place = 0; place < wanted_; ++place) order[place * body_.write_stride] = entries[place].position;
    });
  }

 private:
  SortBody body_;
  Index wanted_;
  Walk walk_;
  void (*choose_)(std::span<SortEntry>, const std::byte*, Index, Index);
};

}  // namespace

std::unique_ptr<Routine> make_routine(const ScanBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& /*simd*/) {
  return std::make_unique<ScanRoutine>(body, kernel, plan);
}

std::unique_ptr<Routine> make_routine(const SortBody& body, const Kernel& kernel, const Plan& plan,
                                      const Simd& /*simd*/) {
  return std::make_unique<SortRoutine>(body, kernel, plan);
}

}  // namespace weft::cpu
