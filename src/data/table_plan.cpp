#include "data/table_plan.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "data/listing.h"
#include "data/windows.h"

namespace weft {
namespace {

using Kind = Feature::Kind;

/// Up to this many whole values may as well be classes, which is worth a hint.
constexpr double few_values = 20;

const Verdict& usable_verdict(const OpenTable& source, Index column) {
  const Verdict& verdict = source.verdict(column);
  if (!verdict.problem.empty()) fail("{}", verdict.problem);
  return verdict;
}

Index require_target(const OpenTable& source) {
  if (source.options.target.empty()) {
    fail("name the column to predict with --target: the columns are {}", listing(source.names.all()));
  }
  return source.names.require(source.options.target, "the target");
}

bool has_two_values(const OpenTable& source, Index column, const NumberSurvey& numbers) {
  bool only_ends = numbers.are_whole && numbers.low < numbers.high;
  if (!only_ends) return false;
  for_each_block(source.table, plain_reader(source.table, column), [&](Index, std::span<const double> block) {
    only_ends = only_ends && std::ranges::none_of(block, [&](double x) { return x > numbers.low && x < numbers.high; });
  });
  return only_ends;
}

bool holds_classes(const OpenTable& source, Index column) {
  const std::optional<Loss> loss = source.options.loss;
  if (loss && !classifies(*loss)) return false;
  if (loss == Loss::cross_entropy || column_at(source.table, column).kind == ColumnKind::text) return true;
  const NumberSurvey& numbers = source.verdict(column).numbers;
  const std::string word = last_word(source.names.name_of(column));
  return has_two_values(source, column, numbers) ||
         (numbers.are_whole && (word == "label" || word == "class" || word == "category"));
}

void note_spellings(const OpenTable& source, Index column) {
  if (column_at(source.table, column).kind != ColumnKind::text) return;
  for (const std::string& sentence :
       describe_spellings(tally_cells(source.table, column), source.names.name_of(column)))
    source.note(sentence);
}

Feature target_in(const OpenTable& source, Index column) {
  const Verdict& verdict = usable_verdict(source, column);
  Feature target{.name = source.names.name_of(column)};
  if (verdict.left_out == "empty") fail("the target \"{}\" is missing in every row", target.name);
  if (verdict.kind != Kind::number && verdict.kind != Kind::category) {
    fail("the target \"{}\" holds times, but must hold numbers or classes", target.name);
  }
  if (!holds_classes(source, column)) {
    const NumberSurvey& numbers = verdict.numbers;
    const bool may_be_classes = !source.options.loss && numbers.are_whole && numbers.high - numbers.low < few_values;
    source.note(fmt::format("The target \"{}\" holds numbers, so this is a regression{}", target.name,
                            may_be_classes ? ". If they name classes, add --loss cross-entropy" : ""));
    return target;
  }
  if (!verdict.left_out.empty()) {
    fail("the target \"{}\" holds neither numbers nor classes: most of its cells differ, as in {}", target.name,
         verdict.left_out);
  }
  target.kind = Kind::category;
  std::vector<std::string> rare;
  for (const Tally& tally : tally_cells(source.table, column)) {
    target.categories.push_back(tally.name);
    if (tally.count == 1) rare.push_back(tally.name);
  }
  if (target.categories.size() < 2) {
    fail("the target \"{}\" is always {}, so there is nothing to tell apart", target.name, listing(target.categories));
  }
  source.note(fmt::format("The target \"{}\" holds {} classes: {}", target.name, target.categories.size(),
                          listing(target.categories)));
  note_spellings(source, column);
  if (!rare.empty()) source.note("Warning: these classes have one row each, and may be slips: " + listing(rare));
  return target;
}

std::vector<Index> named_columns(const OpenTable& source) {
  std::vector<Index> columns;
  for (const std::string& name : source.options.features) {
    const Index column = source.names.require(name, "in --features");
    if (std::ranges::count(columns, column) > 0) fail("--features names \"{}\" twice", source.names.name_of(column));
    columns.push_back(column);
  }
  return columns;
}

/// Every column that is not `spoken_for`, unless it says nothing about other rows.
std::vector<Index> default_columns(const OpenTable& source, const std::vector<Index>& spoken_for, Index own_past) {
  std::vector<Index> columns, left_out;
  for (Index column = 0; column < source.width(); ++column) {
    if (column != own_past && std::ranges::count(spoken_for, column) > 0) continue;
    if (const std::string doubt = doubt_about(source.table, column);
        column != own_past && !doubt.empty() && source.verdict(column).problem.empty()) {
      source.note(doubt);
    }
    (column == own_past || source.verdict(column).left_out.empty() ? columns : left_out).push_back(column);
  }
  // In a table of x and y, x may well count the rows.
  if (columns.empty() && left_out.size() == 1 && source.verdict(left_out[0]).numbers.rises > 0) return left_out;
  for (const Index column : left_out) {
    source.note(fmt::format("Column \"{}\" is left out: it is {}", source.names.name_of(column),
                            source.verdict(column).left_out));
  }
  if (columns.empty()) fail("no column is left to learn from: name some with --features");
  return columns;
}

bool target_wanders(const OpenTable& source, const TablePlan& plan) {
  if (plan.target.kind != Kind::number) return false;
  std::vector<double> values(static_cast<std::size_t>(source.table.rows()));
  reader_for(source.table, *plan.target_column, plan.target)(0, values);
  return wanders(values);
}

std::vector<Index> feature_columns(const OpenTable& source, const TablePlan& plan) {
  const Index target = *plan.target_column;
  const bool is_series = plan.schema.window > 0;
  if (source.options.features.empty()) {
    return is_series ? default_columns(source, source.time_columns(), target) : default_columns(source, {target}, -1);
  }
  std::vector<Index> columns = named_columns(source);
  const bool has_target = std::ranges::count(columns, target) > 0;
  if (has_target && !is_series) {
    fail("\"{}\" is the target, so it cannot be in --features. To forecast it from its past, add --window",
         plan.target.name);
  }
  if (is_series && !has_target && target_wanders(source, plan)) {
    source.note(fmt::format("\"{}\" joins the features, since a forecast of it must start from its last value",
                            plan.target.name));
    columns.push_back(target);
  }
  return columns;
}

Feature feature_in(const OpenTable& source, Index column, bool is_series) {
  const Verdict& verdict = usable_verdict(source, column);
  Feature feature{.name = source.names.name_of(column), .kind = verdict.kind};
  // Whoever names a column of distinct numbers wants their sizes.
  if (!verdict.left_out.empty() && column_at(source.table, column).kind == ColumnKind::number)
    feature.kind = Kind::number;
  if (feature.kind == Kind::category) {
    feature.categories = categories_of(source.table, column);
    note_spellings(source, column);
  } else {
    feature.flags_missing =
        !is_series && column_at(source.table, column).missing > 0 && !source.names.repeats_when_empty(column);
  }
  return feature;
}

/// Whether float32 would blur the differences that there are to learn from, or could not hold their squares.
bool needs_float64(const NumberSurvey& numbers, bool is_series) {
  if (!(numbers.low < numbers.high)) return numbers.low == numbers.high && std::abs(numbers.low) > 1e15;
  const double size = std::max(std::abs(numbers.low), std::abs(numbers.high));
  const double step = numbers.travel / static_cast<double>(numbers.rises + numbers.falls);
  const double detail = is_series ? step : (numbers.high - numbers.low) / 10;
  return detail < 3e-6 * size || size > 1e15 || size < 1e-15;
}

DType type_for(const OpenTable& source, const TablePlan& plan) {
  if (source.options.dtype) return *source.options.dtype;
  const auto is_too_fine = [&](Index column, const Feature& feature) {
    if (feature.kind != Kind::number || !needs_float64(source.verdict(column).numbers, plan.schema.window > 0))
      return false;
    source.note(
        fmt::format("The model computes in float64, since float32 cannot hold the numbers of \"{}\"", feature.name));
    return true;
  };
  for (std::size_t place = 0; place < plan.columns.size(); ++place) {
    if (is_too_fine(plan.columns[place], plan.schema.features[place])) return DType::float64;
  }
  return is_too_fine(*plan.target_column, plan.target) ? DType::float64 : DType::float32;
}

void describe_features(const OpenTable& source, const TablePlan& plan) {
  std::map<std::string_view, std::vector<std::string>> groups;
  for (const Feature& feature : plan.schema.features) {
    const bool is_time = feature.kind != Kind::number && feature.kind != Kind::category;
    groups[is_time ? "Times" : feature.kind == Kind::number ? "Numbers" : "Categories"].push_back(feature.name);
  }
  for (const auto& [kind, names] : groups) source.note(fmt::format("{}: {}", kind, listing(names)));
  if (plan.schema.window == 0 && groups.contains("Times")) {
    source.note("The rows count as independent, so the score says nothing of later times. To forecast, add --window");
  }
}

/// Throws if the options ask for something other than what the model has.
void require_agreement(const OpenTable& source, const TablePlan& plan) {
  const DataOptions& options = source.options;
  const Schema& schema = plan.schema;
  if (options.window.value_or(schema.window) != schema.window ||
      options.horizon.value_or(schema.horizon) != schema.horizon) {
    fail("the model has {}, which cannot change",
         schema.window > 0 ? fmt::format("--window {} --horizon {}", schema.window, schema.horizon) : "no window");
  }
  std::vector<Index> named = named_columns(source);
  if (schema.window > 0 && named.size() + 1 == plan.columns.size() && plan.target_column)
    named.push_back(*plan.target_column);
  if (!options.features.empty() && !std::ranges::is_permutation(named, plan.columns)) {
    fail("the model has its own features, which cannot change: leave out --features");
  }
}

}  // namespace

TablePlan plan_for_new_model(const OpenTable& source) {
  const DataOptions& options = source.options;
  const Index target = require_target(source);
  TablePlan plan{.schema = {.features = {},
                            .target = source.names.name_of(target),
                            .window = options.window.value_or(0),
                            .horizon = options.window ? options.horizon.value_or(1) : 0,
                            .unnamed_columns = source.names.are_positions() ? source.width() : 0},
                 .target = target_in(source, target),
                 .target_column = target};
  plan.schema.has_classes = plan.target.kind == Kind::category;
  plan.columns = feature_columns(source, plan);
  for (const Index column : plan.columns) {
    plan.schema.features.push_back(column == target ? plan.target : feature_in(source, column, plan.schema.window > 0));
  }
  describe_features(source, plan);
  plan.type = type_for(source, plan);
  return plan;
}

TablePlan plan_for_model(const OpenTable& source, const Model& model, const Schema& in_file) {
  const Task& task = model.task();
  TablePlan plan{.schema = task.schema.value(),
                 .target = {.name = task.schema->target},
                 .type = source.options.dtype.value_or(model.dtype())};
  for (const Feature& feature : in_file.features) {
    const Index column = source.names.require(feature.name, "one of the model's features");
    if (std::ranges::count(plan.columns, column) > 0) {
      fail("the column \"{}\" could be either of two features: spell it as \"{}\" or the other is",
           source.names.name_of(column), feature.name);
    }
    plan.columns.push_back(column);
  }
  if (plan.schema.has_classes)
    plan.target = {.name = plan.target.name, .kind = Kind::category, .categories = task.classes};

  const bool has_own_past = std::ranges::count(in_file.features, in_file.target, &Feature::name) > 0;
  if (source.options.needs_targets || has_own_past) {
    const std::string& name = source.options.target.empty() ? in_file.target : source.options.target;
    plan.target_column = source.names.require(name, "the target");
    const bool is_feature = std::ranges::count(plan.columns, *plan.target_column) > 0;
    if (plan.target_column != source.names.find(in_file.target) && (is_feature || has_own_past)) {
      fail("the model's target is \"{}\", not \"{}\"", plan.schema.target, name);
    }
  }
  require_agreement(source, plan);
  return plan;
}

TablePlan plan_for_plain_numbers(const OpenTable& source) {
  const DataOptions& options = source.options;
  if (options.window) fail("--window is for a new model, but this network is trained already");
  TablePlan plan{.schema = {}, .columns = named_columns(source)};
  plan.type = options.dtype.value_or(options.model ? options.model->dtype() : DType::float32);
  if (options.needs_targets) plan.target_column = require_target(source);
  for (Index column = 0; options.features.empty() && column < source.width(); ++column) {
    if (column != plan.target_column) plan.columns.push_back(column);
  }
  if (plan.columns.empty()) fail("no column is left to learn from");
  for (const Index column : plan.columns) plan.schema.features.push_back({.name = source.names.name_of(column)});
  if (!plan.target_column) return plan;

  const bool is_text = column_at(source.table, *plan.target_column).kind == ColumnKind::text;
  if (is_text) plan.target = target_in(source, *plan.target_column);
  plan.target.name = source.names.name_of(*plan.target_column);
  if (is_text && options.model && options.part == DataPart::test)
    plan.target.categories = options.model->task().classes;
  return plan;
}

}  // namespace weft
