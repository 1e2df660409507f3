#include <algorithm>

#include "backend/printer/arithmetic.h"
#include "backend/printer/bodies.h"
#include "backend/printer/cpp_dialect.h"
#include "compiler/order_loops.h"

// A compiler may not reorder a sum, so it finds vectors only where the totals are separate already.
namespace weft::printer {
namespace {

constexpr Index fewest_lanes = 8;
constexpr Index lanes_along_terms = 16;
constexpr Index lanes_along_batch = 64;

/// Takes one loop in runs, with a total for each place in a run.
class Lanes {
 public:
  Lanes(const Nest& nest, const MapBody& body, int loop, Index most)
      : nest_(nest),
        source_(nest.source()),
        body_(body),
        loop_(loop),
        extent_(nest.kernel().extents[loop]),
        width_(std::min(most, extent_)),
        totals_(body.results.size()) {
    for (const std::size_t number : reductions_of(body)) totals_[number] = fmt::format("totals{}[lane]", number);
  }

  /// Each lane is a result of its own.
  void print_along_batch(std::span<const int> outer_batch) const {
    const Offsets start = nest_.open_loops(outer_batch, nest_.origin());
    open_runs();
    declare_totals();
    nest_.for_each_term("0", "1", [&](const Offsets& term) { print_run(plus(start, term)); });
    const Offsets at = open_lanes(start);
    for (const std::size_t number : reductions_of(body_))
      nest_.store(nest_.write(number), at[nest_.write(number)], totals_[number]);
    source_.close(2 + outer_batch.size());
  }

  /// The lanes share one result's terms.
  void print_along_terms(std::span<const int> batch, std::span<const int> outer_terms) const {
    const Offsets start = nest_.open_loops(batch, nest_.origin());
    declare_totals();
    const Offsets at = nest_.open_loops(outer_terms, start);
    open_runs();
    print_run(at);
    source_.close(1 + outer_terms.size());
    for (const std::size_t number : reductions_of(body_)) {
      const std::size_t write = nest_.write(number);
      const Text first = fmt::format("totals{}[0]", number);
      source_.open("for (count lane = 1; lane < {}; ++lane)", width_);
      source_.line("{} = {};", first,
                   apply_reduction(source_, reduction_of(number), nest_.type_of(write), first, totals_[number]));
      source_.close();
      nest_.store(write, start[write], first);
    }
    source_.close(batch.size());
  }

 private:
  Reduction reduction_of(std::size_t number) const { return body_.results[number].reduction.value(); }

  void declare_totals() const {
    for (const std::size_t number : reductions_of(body_)) {
      const DType type = nest_.type_of(nest_.write(number));
      source_.line("{} totals{}[{}];", type_name(type), number, width_);
      source_.line("for (auto& total : totals{}) total = {};", number, neutral_of(reduction_of(number), type));
    }
  }

  void open_runs() const {
    source_.open("for (count left = 0; left < {}; left += {})", extent_, width_);
    declare_run_length(source_, "lanes", extent_, width_);
  }

  Offsets open_lanes(const Offsets& start) const {
    keep_rolled(source_, width_);
    source_.open("for (count lane = 0; lane < lanes; ++lane)");
    return nest_.moved(start, loop_, "(left + lane)");
  }

  void print_run(const Offsets& start) const {
    print_turn(nest_, body_, open_lanes(start), totals_);
    source_.close();
  }

  const Nest& nest_;
  Source& source_;
  const MapBody& body_;
  int loop_;
  Index extent_, width_;
  std::vector<Text> totals_;
};

}  // namespace

bool print_in_lanes(const Nest& nest, const MapBody& body) {
  const Kernel& kernel = nest.kernel();
  const std::vector<int> batch = loops_in(kernel, LoopRole::batch);
  const std::vector<int> terms = loops_in(kernel, LoopRole::term);
  const auto suits = [&](const std::vector<int>& loops, Index fewest) {
    return !loops.empty() && kernel.extents[loops.back()] >= fewest && largest_read(kernel)->strides[loops.back()] == 1;
  };
  // Folding the lanes takes as long as a short sum of cheap terms would.
  const bool is_costly = std::ranges::any_of(body.instructions, needs_floating, &Instruction::function);
  if (suits(terms, is_costly ? fewest_lanes : 4 * lanes_along_terms)) {
    Lanes(nest, body, terms.back(), lanes_along_terms)
        .print_along_terms(batch, std::span(terms).first(terms.size() - 1));
    return true;
  }
  if (terms.empty() || !suits(batch, fewest_lanes)) return false;
  Lanes(nest, body, batch.back(), lanes_along_batch).print_along_batch(std::span(batch).first(batch.size() - 1));
  return true;
}

}  // namespace weft::printer
