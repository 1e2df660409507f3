#include "data/table_rows.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "data/fit_columns.h"
#include "data/listing.h"
#include "data/raw_rows.h"
#include "data/timeline.h"
#include "data/windows.h"
#include "weft/autograd.h"
#include "weft/ops/indexing.h"

namespace weft {
namespace {

using Kind = Feature::Kind;

/// Copies the plan's columns into tensors of `Number`, and then arranges them in place.
template <class Number>
class RowBuilder {
 public:
  RowBuilder(OpenTable& source, TablePlan plan)
      : source_(source), plan_(std::move(plan)), width_(std::ssize(plan_.columns)), rows_(source.table.rows()) {}

  Dataset build() {
    const bool is_series = plan_.schema.window > 0;
    Timeline timeline = is_series ? timeline_of(source_) : Timeline{};
    copy_cells();
    if (!timeline.order.empty()) {
      const Tensor order = Tensor::from_values(timeline.order, {rows_});
      inputs_ = gather(inputs_, order);
      if (targets_.defined()) targets_ = gather(targets_, order);
    }
    fill_features();
    if (targets_.defined() && source_.names.repeats_when_empty(*plan_.target_column)) carry_forward(targets_, 0);
    note_bounded();
    Dataset data = is_series ? windows(std::move(timeline)) : independent_rows();
    if (data.targets.defined() && plan_.target.kind == Kind::category) data.targets = data.targets.to(DType::int64);
    data.classes = plan_.target.categories;
    data.schema = std::move(plan_.schema);
    return data;
  }

 private:
  const Feature& feature_at(Index place) const { return plan_.schema.features[static_cast<std::size_t>(place)]; }
  Index column_of(Index place) const { return plan_.columns[static_cast<std::size_t>(place)]; }

  void copy_block(const CellReader& read, Index column, Index first, std::span<double> block, Number* out,
                  Index stride) const {
    constexpr double largest = largest_cell(dtype_of<Number>());
    read(first, block);
    for (std::size_t row = 0; row < block.size(); ++row, out += stride) {
      if (std::abs(block[row]) > largest) {
        fail("{}: {} is past the limit of {} for a model in {}",
             place_of(source_.table, column, source_.table.line_of(first + static_cast<Index>(row))), block[row],
             largest, plan_.type);
      }
      *out = static_cast<Number>(block[row]);
    }
  }

  CellReader target_reader() const {
    const Index column = *plan_.target_column;
    return reader_for(source_.table, column, plan_.target, [this, column](Index row, const std::string& text) {
      if (!source_.options.needs_targets) return;
      fail("{}: \"{}\" is an unknown label. The model's classes are {}",
           place_of(source_.table, column, source_.table.line_of(row)), text, listing(plan_.target.categories));
    });
  }

  void copy_cells() {
    std::map<Index, std::pair<Index, std::string>> unseen;
    std::vector<CellReader> readers;
    for (Index place = 0; place < width_; ++place) {
      readers.push_back(reader_for(source_.table, column_of(place), feature_at(place),
                                   [&unseen, place](Index, const std::string& text) {
                                     ++unseen.try_emplace(place, 0, text).first->second.first;
                                   }));
    }
    const CellReader read_target = plan_.target_column ? target_reader() : CellReader{};
    inputs_ = Tensor::uninitialized({rows_, width_}, plan_.type);
    if (read_target) targets_ = Tensor::uninitialized({rows_, 1}, plan_.type);

    Number* const inputs = inputs_.mutable_data<Number>().data();
    std::vector<double> block;
    for (Index first = 0; first < rows_; first += rows_per_block) {
      block.resize(static_cast<std::size_t>(std::min(rows_per_block, rows_ - first)));
      for (Index place = 0; const CellReader& read : readers) {
        copy_block(read, column_of(place), first, block, inputs + (first * width_) + place, width_);
        ++place;
      }
      if (read_target)
        copy_block(read_target, *plan_.target_column, first, block, targets_.mutable_data<Number>().data() + first, 1);
      source_.table.release_rows_before(first + std::ssize(block));
    }
    for (const auto& [place, found] : unseen) {
      source_.note(fmt::format(
          "Column \"{}\" has unseen categories, such as \"{}\", in {}. They count as none of the {} known ones",
          feature_at(place).name, found.second, counted(found.first, "row"), feature_at(place).categories.size()));
    }
  }

  static void carry_forward(Tensor& array, Index column) {
    weft::carry_forward(array.mutable_data<Number>(), array.size(1), column);
  }

  /// The model's graph fills in whatever is still missing after this.
  void fill_features() {
    const bool is_series = plan_.schema.window > 0;
    std::vector<std::string> incomplete;
    Index missing = 0;
    for (Index place = 0; place < width_; ++place) {
      const Index count = column_at(source_.table, column_of(place)).missing;
      if (count == 0) continue;
      const bool is_tick = source_.names.repeats_when_empty(column_of(place));
      if (is_tick || is_series) carry_forward(inputs_, place);
      if (is_tick) continue;
      incomplete.push_back(feature_at(place).name);
      missing += count;
    }
    if (missing == 0 || plan_.schema.target.empty()) return;
    source_.note(fmt::format("{} in {}: {}", counted(missing, "missing cell"), listing(incomplete),
                             is_series ? "each takes the value before it"
                                       : "a number takes the training rows' mean, and a category counts as none"));
  }

  void note_bounded() const {
    const std::optional<Model>& model = source_.options.model;
    if (!model || !model->task().schema) return;
    std::vector<std::string> names;
    Index total = 0;
    for (Index place = 0; const Index count : count_bounded(*model, inputs_)) {
      const Feature& feature = feature_at(place++);
      if (count == 0 || feature.kind != Kind::number) continue;
      names.push_back(feature.name);
      total += count;
    }
    if (total > 0) {
      source_.note(fmt::format("Warning: {} far outside the training range, which the model bounds, in {}",
                               counted(total, "cell"), listing(names)));
    }
  }

  Dataset independent_rows() {
    if (!targets_.defined()) return {.inputs = inputs_};
    const std::span<Number> inputs = inputs_.mutable_data<Number>();
    const std::span<Number> targets = targets_.mutable_data<Number>();
    Index kept = 0;
    for (Index row = 0; row < rows_; ++row) {
      if (std::isnan(targets.begin()[row])) continue;
      if (kept < row) {
        std::copy_n(inputs.begin() + (row * width_), width_, inputs.begin() + (kept * width_));
        targets.begin()[kept] = targets.begin()[row];
      }
      ++kept;
    }
    note_unanswered(rows_ - kept, kept, "row");
    return {.inputs = inputs_.slice(0, 0, kept), .targets = targets_.slice(0, 0, kept).reshape({kept})};
  }

  void note_unanswered(Index lacking, Index kept, std::string_view noun) const {
    if (kept == 0) fail("no {} has a target in \"{}\"", noun, plan_.target.name);
    if (lacking > 0)
      source_.note(fmt::format("{} without a target {} left out", counted(lacking, noun), lacking == 1 ? "is" : "are"));
  }

  /// A forecast starts from the target's last value, so the rows before its first are of no use.
  void drop_rows_before_first_target(Timeline& timeline) {
    const std::span<const Number> targets = targets_.data<Number>();
    const Index first =
        std::ranges::find_if(targets, [](Number value) { return !std::isnan(value); }) - targets.begin();
    if (first == 0) return;
    note_unanswered(first, rows_ - first, "row");
    for (Index row = std::ssize(timeline.times); row < rows_; ++row)
      timeline.times.push_back(static_cast<double>(row + 1));
    timeline.times.erase(timeline.times.begin(), timeline.times.begin() + first);
    inputs_ = inputs_.slice(0, first, rows_);
    targets_ = targets_.slice(0, first, rows_);
    rows_ -= first;
  }

  void compare_spacing(double spacing) {
    const double own = plan_.schema.spacing;
    if (!source_.options.model) plan_.schema.spacing = spacing;
    if (own == 0 || spacing == 0 || !differ(own, spacing)) return;
    source_.note(fmt::format("Warning: the spacing of these rows is {}, but the model was trained on {}",
                             describe_spacing(spacing), describe_spacing(own)));
  }

  Dataset windows(Timeline timeline) {
    compare_spacing(timeline.spacing);
    if (targets_.defined()) drop_rows_before_first_target(timeline);
    const Index window = plan_.schema.window;
    const Index horizon = plan_.schema.horizon;
    const Index ahead = window - 1 + horizon;
    const bool needs_targets = source_.options.needs_targets;
    const Index count = rows_ - (needs_targets ? ahead : window - 1);
    if (count < 1) {
      fail("a window of {}{} needs {} rows, but the table has {}", window,
           needs_targets ? fmt::format(" with a horizon of {}", horizon) : "", rows_ - count + 1, rows_);
    }
    if (rows_ > std::numeric_limits<std::uint32_t>::max()) fail("{} rows are too many for a series", rows_);

    Series series{.window = window, .horizon = horizon, .clock = timeline.clock, .times = std::move(timeline.times)};
    if (targets_.defined()) {
      const std::span<const Number> targets = targets_.data<Number>();
      for (Index row = ahead; row < rows_; ++row) {
        if (!std::isnan(targets.begin()[row])) series.answered.push_back(static_cast<std::uint32_t>(row - ahead));
      }
      carry_forward(targets_, 0);
      series.values.assign(targets.begin(), targets.end());
    }
    if (needs_targets) note_unanswered(count - std::ssize(series.answered), std::ssize(series.answered), "window");
    return {.inputs = windows_of(inputs_, window, count),
            .targets = needs_targets ? targets_.slice(0, ahead, rows_).reshape({count}) : Tensor{},
            .series = std::make_shared<const Series>(std::move(series))};
  }

  OpenTable& source_;
  TablePlan plan_;
  Index width_, rows_;
  Tensor inputs_;
  /// [rows, 1], with labels as numbers so that NaN can mark a missing one.
  Tensor targets_;
};

}  // namespace

Dataset rows_of(OpenTable& source, TablePlan plan) {
  const DeviceScope on_host(host_device());
  const NoGradients no_history;
  if (plan.type == DType::float64) return RowBuilder<double>(source, std::move(plan)).build();
  plan.type = DType::float32;
  return RowBuilder<float>(source, std::move(plan)).build();
}

}  // namespace weft
