#include <algorithm>
#include <bit>
#include <span>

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
std::uint64_t key_of(const std::byte* address) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  const T element = *reinterpret_cast<const T*>(address);
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::uint64_t>(element) ^ (std::is_signed_v<T> ? sign : 0);
  } else {
    const auto value = convert<double>(element);
    if (std::isnan(value)) return ~std::uint64_t{0};
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return value < 0 ? ~bits : bits | sign;
  }
}

class SortRoutine final : public Routine {
 public:
  SortRoutine(const SortBody& body, const Kernel& kernel, const Plan& plan)
      : body_(body), walk_(nest_of(kernel, line_write), element_sizes(kernel, plan)) {
    const DType type = plan.buffer_of(kernel.reads[line_read]).type;
    read_step_ = body.read_stride * static_cast<Index>(size_of(type));
    key_of_ = with_element_type(type, []<class T>(T /*element*/) { return &key_of<T>; });
  }

  Index scratch_bytes() const override { return body_.length * Index{sizeof(Entry)}; }

  void run(const Call& call) const override {
    const std::span entries(reinterpret_cast<Entry*>(call.scratch), body_.length);
    walk_.run(call.operands, [&](AxisSet /*moved*/) {
      for (Index position = 0; position < body_.length; ++position) {
        const std::uint64_t key = key_of_(call.operands[line_read] + position * read_step_);
        entries[position] = {body_.descending ? ~key : key, position};
      }
      std::ranges::sort(entries);
      auto* order = reinterpret_cast<Index*>(call.operands[line_write]);
      for (Index place = 0; place < body_.length; ++place) order[place * body_.write_stride] = entries[place].position;
    });
  }

 private:
  /// The position breaks ties, so a sort that allocates nothing is stable.
  struct Entry {
    std::uint64_t key;
    Index position;
    auto operator<=>(const Entry&) const = default;
  };

  SortBody body_;
  Walk walk_;
  Index read_step_;
  std::uint64_t (*key_of_)(const std::byte*);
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
