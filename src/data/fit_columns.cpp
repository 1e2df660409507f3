#include "data/fit_columns.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "data/listing.h"
#include "data/units.h"
#include "data/windows.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

using Numbers = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
/// A column that is seldom set has a tiny deviation, which would make its few values huge.
constexpr double most_deviations = 10;
/// How far past its training range a value may go, in deviations. A table's rows may be asked to extrapolate, but a
/// series that leaves its range has changed its nature.
constexpr double table_margin = 5, series_margin = 1;

/// Running statistics that skip NaN.
class Spread {
 public:
  void add(double value) {
    if (std::isnan(value)) return;
    // Sums about the first value keep their digits however far from zero the values are.
    if (count_ == 0) origin_ = value;
    ++count_;
    sum_ += value - origin_;
    squares_ += (value - origin_) * (value - origin_);
    low = std::min(low, value);
    high = std::max(high, value);
  }

  bool varies() const { return low < high; }
  double mean() const { return count_ == 0 ? 0 : origin_ + (sum_ / count_); }
  double variance() const { return varies() ? std::max((squares_ - (sum_ * sum_ / count_)) / count_, 0.0) : 0; }
  /// Never 0.
  double deviation() const {
    return varies() ? std::max(std::sqrt(variance()), std::max(high - mean(), mean() - low) / most_deviations) : 1;
  }

  double low = infinity, high = -infinity;

 private:
  double count_ = 0, origin_ = 0, sum_ = 0, squares_ = 0;
};

const Graph::Node* node_of(const Model& model, std::string_view operator_name) {
  const std::vector<Graph::Node>& nodes = model.graph().nodes;
  const auto found = std::ranges::find(nodes, operator_name, &Graph::Node::operator_name);
  return found == nodes.end() ? nullptr : &*found;
}

Numbers numbers_in(const Model& model, const Graph::Node& node, std::string_view name) {
  return tensor_of(model.network().node(node.id), name).to_vector<double>();
}

/// All zeros for a model that takes no changes.
Numbers differenced_in(const Model& model, Index columns) {
  const Graph::Node* changes = node_of(model, "Changes");
  return changes != nullptr ? numbers_in(model, *changes, "differenced") : Numbers(static_cast<std::size_t>(columns));
}

Tensor vector_of(const Numbers& numbers) { return Tensor::from_values(numbers, {numbers.size()}); }
Tensor count_of(std::size_t count) { return Tensor::from_scalar(static_cast<double>(count), {}, DType::int64); }

/// Shows `visit` the number and the values of each of `rows` [rows, columns], as `Changes` gives them.
template <class Visit>
void visit_rows(const Tensor& rows, const Numbers& differenced, const Visit& visit) {
  const std::size_t width = differenced.size();
  const bool has_changes = std::ranges::max(differenced) > 0;
  const Index block_rows = std::max<Index>((Index{1} << 16) / std::ssize(differenced), 1);
  Numbers before(width, std::nan(""));
  for (Index first = 0; first < rows.size(0); first += block_rows) {
    Numbers block = rows.slice(0, first, first + block_rows).to_vector<double>();
    for (std::size_t start = 0; start < block.size(); start += width) {
      const std::span<double> row = std::span(block).subspan(start, width);
      for (std::size_t column = 0; has_changes && column < width; ++column) {
        if (differenced[column] > 0) row[column] -= std::exchange(before[column], double{row[column]});
      }
      visit(static_cast<std::size_t>(first) + (start / width), row);
    }
  }
}

/// The rows in a run of consecutive windows.
Tensor rows_in(const Tensor& windows) {
  if (Tensor rows = rows_behind(windows); rows.defined()) return rows;
  return concatenate(
      {windows.slice(0, 0, 1).squeeze(0).slice(0, 0, -1), windows.slice(1, -1, windows.size(1)).squeeze(1)});
}

void fit_changes(const Model& model, const Graph::Node& node, const Tensor& rows) {
  Numbers differenced;
  const std::optional<Schema>& schema = model.task().schema;
  for (Index column = 0; column < rows.size(1); ++column) {
    const bool is_number = !schema || schema->features[differenced.size()].kind == Feature::Kind::number;
    differenced.push_back(is_number && wanders(rows.slice(1, column, column + 1).to_vector<double>()) ? 1 : 0);
  }
  model.network().node(node.id).load_state({{"differenced", vector_of(differenced)}});
}

/// `chosen` marks the rows that count.
void fit_encoding(const Model& model, const Graph::Node& node, const Tensor& rows, const std::vector<bool>& chosen,
                  double margin) {
  const auto width = static_cast<std::size_t>(rows.size(1));
  const auto& flagged = std::get<std::vector<Index>>(node.attributes.at("flagged"));
  const auto& categories = std::get<std::vector<Index>>(node.attributes.at("categories"));
  std::size_t indicators = flagged.size();
  for (const Index count : categories) indicators += static_cast<std::size_t>(count);

  std::vector<Spread> spreads(width);
  Numbers seen(indicators);
  visit_rows(rows, differenced_in(model, rows.size(1)), [&](std::size_t number, std::span<const double> row) {
    if (!chosen[number]) return;
    for (std::size_t column = 0; column < width; ++column) spreads[column].add(row[column]);
    auto indicator = seen.begin();
    for (std::size_t column = 0; column < categories.size(); indicator += categories[column++]) {
      const double code = row[column];
      if (code >= 0 && code < static_cast<double>(categories[column])) indicator[static_cast<Index>(code)] = 1;
    }
    for (const Index column : flagged) {
      if (std::isnan(row[static_cast<std::size_t>(column)])) *indicator = 1;
      ++indicator;
    }
  });

  Numbers mean, deviation, low, high;
  for (const Spread& spread : spreads) {
    mean.push_back(spread.mean());
    deviation.push_back(spread.deviation());
    // The weights of a constant column learn nothing, so it must go on giving them 0.
    low.push_back(spread.varies() ? spread.low - (margin * spread.deviation()) : spread.mean());
    high.push_back(spread.varies() ? spread.high + (margin * spread.deviation()) : spread.mean());
  }
  State state{{"mean", vector_of(mean)},
              {"deviation", vector_of(deviation)},
              {"low", vector_of(low)},
              {"high", vector_of(high)},
              {"rows_fitted", count_of(static_cast<std::size_t>(std::ranges::count(chosen, true)))}};
  if (indicators > 0) state.push_back({"seen", vector_of(seen)});
  model.network().node(node.id).load_state(state);
}

/// The answer is a share of the last value, plus what the network adds. The share is all of a value that wanders, so
/// that no level is ever learnt, and otherwise the one that least squares gives.
void fit_last_value(const Model& model, const Graph::Node& node, const Examples& examples,
                    std::span<const std::uint32_t> rows) {
  const Tensor& windows = examples.inputs;
  const auto column = std::get<Index>(node.attributes.at("column"));
  const Numbers last = windows.slice(1, -1, windows.size(1)).slice(2, column, column + 1).to_vector<double>();
  const Numbers targets = examples.targets.to_vector<double>();
  const auto spread_of = [&](double of_target, double of_last) {
    Spread spread;
    for (const std::uint32_t row : rows) spread.add((of_target * targets[row]) + (of_last * last[row]));
    return spread;
  };

  double share = 1;
  if (const double variance = spread_of(0, 1).variance();
      variance > 0 && differenced_in(model, windows.size(2))[static_cast<std::size_t>(column)] == 0) {
    const double covariance = (spread_of(1, 1).variance() - spread_of(1, -1).variance()) / 4;
    share = std::clamp(covariance / variance, 0.0, 1.0);
  }
  model.network().node(node.id).load_state({{"share", vector_of({share})}});

  const Graph::Node* units = node_of(model, "Unstandardize");
  if (units == nullptr) return;
  const Spread rest = spread_of(1, -share);
  // Where the rest is constant, the network has nothing to add.
  const double least = 1e-6 * (rest.mean() != 0 ? std::abs(rest.mean()) : 1);
  const double deviation = std::max(std::sqrt(rest.variance()), least);
  model.network().node(units->id).load_state({{"mean", vector_of({rest.mean()})},
                                              {"deviation", vector_of({deviation})},
                                              {"rows_fitted", count_of(rows.size())}});
}

}  // namespace

void fit_columns(const Model& model, const Examples& examples, std::span<const std::uint32_t> rows) {
  const Graph::Node* encoding = node_of(model, "EncodeColumns");
  if (encoding == nullptr || numbers_in(model, *encoding, "rows_fitted").front() > 0) return;
  const Graph::Node* changes = node_of(model, "Changes");
  const std::string& input = model.graph().inputs.front().name;
  const bool follows_changes = changes != nullptr && changes->inputs.front() == input;
  if (encoding->inputs.front() != (follows_changes ? changes->id : input) || examples.inputs.rank() > 3) {
    fail("node \"{}\" (EncodeColumns) is fitted to rows or windows of a table, so only Changes may come before it",
         encoding->id);
  }

  const DeviceScope on_host(host_device());
  if (examples.inputs.rank() == 2) {
    std::vector<bool> chosen(static_cast<std::size_t>(examples.rows()));
    for (const std::uint32_t row : rows) chosen[row] = true;
    fit_encoding(model, *encoding, examples.inputs, chosen, table_margin);
    return;
  }
  if (!examples.series) fail("node \"{}\" (EncodeColumns) is fitted to a table's windows: use --window", encoding->id);
  const auto [first, last] = std::ranges::minmax(rows);
  const Tensor steps = rows_in(examples.inputs.slice(0, first, Index{last} + 1));
  if (follows_changes) fit_changes(model, *changes, steps);
  fit_encoding(model, *encoding, steps, std::vector(static_cast<std::size_t>(steps.size(0)), true), series_margin);
  if (const Graph::Node* node = node_of(model, "LastValue")) fit_last_value(model, *node, examples, rows);
}

std::vector<std::string> describe_fit(const Model& model) {
  const Graph::Node* encoding = node_of(model, "EncodeColumns");
  if (encoding == nullptr || !model.task().schema) return {};
  const std::vector<Feature>& features = model.task().schema->features;
  const Numbers low = numbers_in(model, *encoding, "low");
  const Numbers high = numbers_in(model, *encoding, "high");
  const Numbers differenced = differenced_in(model, std::ssize(features));
  std::vector<std::string> constant, changing, sentences;
  for (std::size_t column = 0; column < std::min(features.size(), low.size()); ++column) {
    if (differenced[column] > 0) {
      changing.push_back(features[column].name);
    } else if (low[column] == high[column] && features[column].kind == Feature::Kind::number) {
      constant.push_back(features[column].name);
    }
  }
  if (!changing.empty())
    sentences.push_back("Learnt by their changes, since they trend or wander: " + listing(changing));
  if (!constant.empty())
    sentences.push_back("Constant in the training rows, so their values are ignored: " + listing(constant));
  return sentences;
}

std::vector<Index> count_bounded(const Model& model, const Tensor& rows) {
  std::vector<Index> counts(static_cast<std::size_t>(rows.size(1)));
  const Graph::Node* encoding = node_of(model, "EncodeColumns");
  if (encoding == nullptr) return counts;
  const Numbers low = numbers_in(model, *encoding, "low");
  const Numbers high = numbers_in(model, *encoding, "high");
  if (low.size() != counts.size()) return counts;
  visit_rows(rows, differenced_in(model, rows.size(1)), [&](std::size_t /*number*/, std::span<const double> row) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (row[column] < low[column] || row[column] > high[column]) ++counts[column];
    }
  });
  return counts;
}

}  // namespace weft
