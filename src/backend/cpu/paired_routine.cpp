#include "backend/cpu/paired_routine.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/cpu/product_frame.h"

// The smaller factor is held in the second-level cache, a block at a time. The panels of the other pass by it, and each
// is fetched while the one before is multiplied.
namespace weft::cpu {
namespace {

constexpr Index most_held_bytes = 512 << 10;
/// Each step of a call fetches one cache line, and a panel's source has a few more of those than terms.
constexpr Index fetching_calls = paired_step + 1;

/// One factor, cut into panels.
struct PairedFactor {
  int operand;
  /// From term to term, and from line to line.
  Strides strides;
  std::vector<Line> panels;

  PairedFactor(int which, const std::vector<Axis>& others, const Axis& lines, const Axis& terms)
      : operand(which),
        strides{terms.strides[which], lines.strides[which]},
        panels(vectors_of(others, lines, which, panel_lines)) {}

  Index count() const { return std::ssize(panels); }
  const float* start(const ProductFrame::Addresses& at, Index panel, Index term) const {
    return reinterpret_cast<const float*>(at[operand]) + panels[panel].operand + term * strides.row;
  }

  /// A place in each cache line of a panel's source, wherever that starts, for each step of the calls that fetch it.
  std::vector<Index> cache_lines(Index terms) const {
    const Index count = fetching_calls * terms / paired_step;
    const Index per_line = count / panel_lines;
    std::vector<Index> offsets;
    for (Index number = 0; number < count; ++number) {
      const Index term = std::min(strides.row == 1 ? number % per_line * panel_lines : number, terms - 1);
      const Index line = std::min(strides.row == 1 ? number / per_line : panel_lines, panel_lines - 1);
      offsets.push_back(term * strides.row + line * strides.column);
    }
    return offsets;
  }
};

class PairedRoutine final : public Routine {
 public:
  PairedRoutine(ProductFrame frame, const ProductForm& form, const Axis& rows, const PairedLoops& loops)
      : frame_(std::move(frame)),
        loops_(loops),
        terms_(form.terms[0].extent),
        block_terms_(round_up(divide_up(terms_, divide_up(terms_, loops.most_terms)), paired_step)),
        extra_stride_(form.across.strides[ProductForm::extra]),
        rows_(lines_of({{panel_lines, rows.strides}}, ProductForm::a)),
        held_(ProductForm::b, form.columns, form.across, form.terms[0]),
        passing_(ProductForm::a, form.rows, rows, form.terms[0]) {
    if (passing_.count() < held_.count()) std::swap(held_, passing_);
    if (loops.multiply_two != nullptr) (holds_rows() ? passing_group_ : held_group_) = 2;
    const Index blocks = divide_up(held_.count(), most_held_bytes / panel_bytes());
    block_panels_ = round_up(divide_up(held_.count(), blocks), held_group_);
    held_lines_ = held_.cache_lines(block_terms_);
    passing_lines_ = passing_.cache_lines(block_terms_);
  }

  Index scratch_bytes() const override { return (block_panels_ + passing_group_) * panel_bytes(); }
  std::size_t table_bytes() const override {
    return (held_.count() + passing_.count()) * sizeof(Line) + 2 * block_terms_ * sizeof(Index);
  }

  void run(const Call& call) const override {
    frame_.run(call, [&](const ProductFrame::Addresses& at, bool accumulates) {
      for (Block block{0, 0}; block.term < terms_; block = after(block)) multiply(at, block, call.scratch, accumulates);
    });
  }

 private:
  /// Where a block of the held factor starts.
  struct Block {
    Index term, panel;
  };

  Block after(Block block) const {
    const Index panel = block.panel + block_panels_;
    return panel < held_.count() ? Block{block.term, panel} : Block{block.term + block_terms_, 0};
  }
  bool holds_rows() const { return held_.operand == ProductForm::a; }
  Index panels_in(Block block) const { return std::min(block_panels_, held_.count() - block.panel); }
  Index panel_bytes() const {
    return Index{sizeof(PanelHead)} + round_up(block_terms_, panel_lines) * panel_lines * Index{sizeof(float)};
  }

  void multiply(const ProductFrame::Addresses& at, Block block, std::byte* scratch, bool accumulates) const {
    const Index terms = std::min(block_terms_, terms_ - block.term);
    const Index held_count = panels_in(block);
    const auto room = [&](Index number) { return reinterpret_cast<PanelHead*>(scratch + number * panel_bytes()); };
    const auto pack = [&](const PairedFactor& factor, Index panel, PanelHead* to) {
      loops_.pack({to, factor.start(at, panel, block.term), factor.strides, terms, factor.panels[panel].lanes});
    };
    for (Index held = 0; held < held_count; ++held) pack(held_, block.panel + held, room(held));

    const PairedTask common{
        .steps = divide_up(terms, paired_step),
        .checks_each_line = loops_.checks_each_line,
        .results = {.result = at[ProductForm::result],
                    .extra = at[ProductForm::extra],
                    .rows = rows_.data(),
                    .result_stride = 1,
                    .extra_stride = extra_stride_,
                    .finish = frame_.finish(block.term == 0, block.term + terms == terms_, accumulates),
                    .has_adjacent_lanes = frame_.reads_extra_by_vectors(extra_stride_)}};
    std::array<PairedTask, 2> tasks{common, common};
    std::array<Line, 2> columns{};
    // The calls that the passing factor leaves spare bring the next held block.
    const Block next = after(block);
    const Index next_calls = next.term < terms_ ? fetching_calls * panels_in(next) : 0;
    Index spare_call = next_calls - passing_.count() * std::max<Index>(held_count - fetching_calls, 0);
    spare_call = std::min<Index>(spare_call, 0);
    const Index block_steps = block_terms_ / paired_step;
    const auto prepare = [&](Index side, Index passing, Index held) {
      PairedTask& task = tasks[side];
      if (held >= fetching_calls && spare_call++ >= 0) {
        task.upcoming = held_.start(at, next.panel + (spare_call - 1) / fetching_calls, next.term);
        task.upcoming_offsets = &held_lines_[(spare_call - 1) % fetching_calls * block_steps];
      } else if (held < fetching_calls) {
        const Index beyond = passing + passing_group_ - passing_.count();
        task.upcoming = beyond < 0
                            ? passing_.start(at, passing + passing_group_, block.term)
                            : passing_.start(at, beyond % passing_.count(), next_calls > 0 ? next.term : block.term);
        task.upcoming_offsets = &passing_lines_[held * block_steps];
      }
      const Line* row = &passing_.panels[passing];
      const Line* column = &held_.panels[block.panel + held];
      task.a = room(block_panels_ + (passing & (passing_group_ - 1)));
      task.b = room(held);
      if (holds_rows()) {
        std::swap(row, column);
        std::swap(task.a, task.b);
      }
      task.row_count = row->lanes;
      columns[side] = {0, row->result + column->result, row->extra + column->extra, column->lanes};
      task.results.columns = &columns[side];
    };
    for (Index passing = 0; passing < passing_.count(); passing += passing_group_) {
      const Index passing_count = std::min(passing_group_, passing_.count() - passing);
      for (Index side = 0; side < passing_count; ++side) pack(passing_, passing + side, room(block_panels_ + side));
      for (Index held = 0; held < held_count; held += held_group_) {
        prepare(0, passing, held);
        if (passing_count == 1 && std::min(held_group_, held_count - held) == 1) {
          loops_.multiply(tasks[0]);
        } else {
          prepare(1, passing + passing_group_ - 1, held + held_group_ - 1);
          loops_.multiply_two(tasks[0], tasks[1]);
        }
      }
    }
  }

  ProductFrame frame_;
  PairedLoops loops_;
  Index terms_, block_terms_, extra_stride_;
  /// Those of the first panel.
  std::vector<Line> rows_;
  PairedFactor held_, passing_;
  Index block_panels_ = 0;
  /// How many panels of each factor go into one call.
  Index held_group_ = 1, passing_group_ = 1;
  std::vector<Index> held_lines_, passing_lines_;
};

/// By a count of cycles for each term.
bool repays_pairing(const ProductForm& form, const Axis& rows, const PairedLoops& loops) {
  const auto number = [](Index count) { return static_cast<double>(count); };
  const Axis& terms = form.terms[0];
  const double row_runs = number(positions_in(form.rows));
  const double row_panels = row_runs * number(divide_up(rows.extent, panel_lines));
  const double column_panels = number(positions_in(form.columns) * divide_up(form.across.extent, panel_lines));
  const auto can_pack = [&](const Axis& lines, int operand) {
    return lines.strides[operand] == 1 || terms.strides[operand] == 1;
  };
  if (!can_pack(rows, ProductForm::a) || !can_pack(form.across, ProductForm::b)) return false;
  const auto packing = [&](const Axis& lines, int operand) { return lines.strides[operand] == 1 ? 5. : 8.; };
  const bool takes_two = loops.multiply_two != nullptr;
  const double finishing = (takes_two ? 220 : 100) / number(std::min(terms.extent, loops.most_terms));
  // A panel that is left without a second one gains nothing.
  const double step = takes_two ? 0.76 + 0.3 * std::fmod(column_panels, 2) / column_panels : 0.7;
  const double paired =
      column_panels * (step * row_runs * number(round_up(rows.extent, panel_lines / 2)) + row_panels * finishing) +
      row_panels * packing(rows, ProductForm::a) + column_panels * packing(form.across, ProductForm::b);
  // A plain product has to turn its columns too.
  const double plain_step = form.across.strides[ProductForm::b] == 1 ? 0.98 : 1.1;
  return paired < plain_step * column_panels * row_runs * number(rows.extent);
}

}  // namespace

std::unique_ptr<Routine> make_paired_routine(const ProductBody& body, const Kernel& kernel, const Plan& plan,
                                             const Simd& simd) {
  // Shorter sums do not repay their finishing.
  constexpr Index fewest_terms = 40;
  if (simd.paired.multiply == nullptr || plan.buffer_of(kernel.reads[0]).type != DType::float32 ||
      kernel.turns(LoopRole::term) < fewest_terms)
    return nullptr;
  // Weights that were packed once would be packed again in every call.
  const auto is_kept = [&](int place) { return plan.buffer_of(kernel.reads[place]).is_kept; };
  if (!kernel.is_tiled() && (is_kept(0) || is_kept(1))) return nullptr;
  std::optional<ProductForm> form = form_along_result(kernel);
  if (!form || form->terms.size() != 1) return nullptr;
  std::ranges::stable_sort(form->rows, {}, &Axis::extent);
  const Axis rows = take_innermost(form->rows, ProductForm::operand_count);
  if (!repays_pairing(*form, rows, simd.paired)) return nullptr;
  return std::make_unique<PairedRoutine>(ProductFrame(body, kernel, plan, *form, panel_lines), *form, rows,
                                         simd.paired);
}

}  // namespace weft::cpu
