#include <limits>
#include <numbers>
#include <numeric>

#include "core/fail.h"
#include "ops/entry.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"

// The layers that bring a table's raw columns, on the last axis, to a network.
namespace weft {
namespace {

using Indices = std::vector<Index>;

constexpr Index most_indicators = Index{1} << 20;

Weight buffer(std::string_view name, Index size, double value = 0) {
  return {.name = name, .shape = {size}, .role = Weight::Role::buffer, .centre = value};
}

Tensor picked(const Tensor& x, const Indices& columns) {
  return primitive::gather(x, Tensor::from_values(columns, {columns.size()}), x.rank() - 1);
}

Tensor constants(const std::vector<double>& values, const Tensor& like) {
  if (like.dtype() == DType::float64) return Tensor::from_values(values, {values.size()});
  return Tensor::from_vector({values.begin(), values.end()}, {values.size()});
}

Tensor zero_if_missing(const Tensor& raw, const Tensor& value) { return where(is_nan(raw), 0, value); }

std::vector<Weight> declare_encoding(const Shape& input, const Attributes& attributes) {
  if (input.rank() < 2) fail("encoding needs a batch axis and an axis of columns, but the input is {}", input);
  const Index columns = input[input.rank() - 1];
  const auto& categories = attribute<Indices>(attributes, "categories");
  if (!categories.empty() && std::ssize(categories) != columns) {
    fail("categories has {} entries, but the input {} has {} columns", categories.size(), input, columns);
  }
  for (const char* name : {"flagged", "cyclic"}) {
    for (const Index column : attribute<Indices>(attributes, name)) {
      if (column >= columns) fail("{} names column {}, but the input {} has {}", name, column, input, columns);
    }
  }
  Index indicators = std::ssize(attribute<Indices>(attributes, "flagged"));
  for (const Index count : categories) indicators += std::min(count, most_indicators + 1);
  if (indicators > most_indicators) fail("the columns have more than {} categories in all", most_indicators);

  constexpr double unbounded = std::numeric_limits<float>::max();
  std::vector<Weight> weights{buffer("mean", columns),
                              buffer("deviation", columns, 1),
                              buffer("low", columns, -unbounded),
                              buffer("high", columns, unbounded),
                              {.name = "rows_fitted", .shape = {}, .role = Weight::Role::counter}};
  if (indicators > 0) weights.push_back(buffer("seen", indicators, 1));
  return weights;
}

/// A sine and a cosine for each period.
Tensor cycles_of(const Call& call) {
  const Indices& columns = integers_of(call, "cyclic");
  const std::vector<double> periods = numbers_of(call, "periods");
  if (periods.size() != columns.size() || std::ranges::count(periods, 0) > 0) {
    fail("each of the {} cyclic columns needs a period that is not 0", columns.size());
  }
  const Tensor times = picked(call.inputs[0], columns);
  // Whole turns go first, or the angle would lose the digits that matter.
  const Tensor turns = times / constants(periods, times);
  const Tensor angle = (turns - floor(turns)) * (2 * std::numbers::pi);
  return concatenate({zero_if_missing(times, sin(angle)), zero_if_missing(times, cos(angle))}, -1);
}

Tensors apply_encoding(const Call& call) {
  enum : std::uint8_t { mean, deviation, low, high, rows_fitted, seen };
  const auto weight = [&](std::size_t position) { return optional_at(call.weights, position); };
  const Tensor& x = call.inputs[0];
  const Indices& categories = integers_of(call, "categories");
  Indices numbers;
  Indices repeated;
  std::vector<double> codes;
  for (Index column = 0; column < std::ssize(categories); ++column) {
    const Index count = categories[static_cast<std::size_t>(column)];
    if (count == 0) numbers.push_back(column);
    repeated.insert(repeated.end(), static_cast<std::size_t>(count), column);
    for (Index code = 0; code < count; ++code) codes.push_back(static_cast<double>(code));
  }

  Tensors parts;
  const Tensor bounded = clamp(zero_if_missing(x, x), weight(low), weight(high));
  const Tensor scaled = zero_if_missing(x, (bounded - weight(mean)) * reciprocal(weight(deviation)));
  if (codes.empty()) parts.push_back(scaled);
  if (!codes.empty() && !numbers.empty()) parts.push_back(picked(scaled, numbers));
  if (!codes.empty()) {
    parts.push_back(
        where(equal(picked(x, repeated), constants(codes, x)), weight(seen).slice(0, 0, std::ssize(codes)), 0));
  }
  if (const Indices& flagged = integers_of(call, "flagged"); !flagged.empty()) {
    parts.push_back(where(is_nan(picked(x, flagged)), weight(seen).slice(0, std::ssize(codes), most_indicators), 0));
  }
  if (!integers_of(call, "cyclic").empty()) parts.push_back(cycles_of(call));
  return {parts.size() == 1 ? parts.front() : concatenate(parts, -1)};
}

Index columns_of_windows(const Shape& input) {
  if (input.rank() != 3 || input[1] == 0)
    fail("windows have the shape [batch, steps, columns], but the input is {}", input);
  return input[2];
}

std::vector<Weight> declare_changes(const Shape& input, const Attributes& /*attributes*/) {
  return {buffer("differenced", columns_of_windows(input), 1)};
}

Tensors apply_changes(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Tensor before = x.size(1) == 1 ? x : concatenate({x.slice(1, 0, 1), x.slice(1, 0, -1)}, 1);
  return {where(optional_at(call.weights, 0) > 0, x - before, x)};
}

std::vector<Weight> declare_last_value(const Shape& input, const Attributes& attributes) {
  const auto column = attribute<Index>(attributes, "column");
  if (column >= columns_of_windows(input)) fail("the input {} has no column {}", input, column);
  return {buffer("share", 1, 1)};
}

Tensors apply_last_value(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Index column = integer_of(call, "column");
  return {x.slice(1, -1, x.size(1)).slice(2, column, column + 1).squeeze(1) * optional_at(call.weights, 0)};
}

}  // namespace

std::vector<Operator> columns_entries() {
  return {
      {.name = "EncodeColumns",
       .category = Category::normalization,
       .help = "Turns a table's raw columns into bounded, standardized numbers, then an indicator for each category "
               "and flagged column, then sines and cosines. NaN is missing, and gives 0",
       .attributes = {integers_attribute("categories", "Each column's number of categories, or 0 for numbers", 0),
                      integers_attribute("flagged", "The columns that get an indicator of being missing", 0),
                      integers_attribute("cyclic", "The column of each period", 0),
                      numbers_attribute("periods", "The lengths of cycles, such as 7 for a week of days")},
       .declare = declare_encoding,
       .apply = apply_encoding},
      {.name = "Changes",
       .category = Category::sequence,
       .help = "In windows [N, T, F], gives each differenced column's change from the step before, and 0 at the first",
       .declare = declare_changes,
       .apply = apply_changes},
      {.name = "LastValue",
       .category = Category::sequence,
       .help = "A fitted share of one column's last value in windows [N, T, F], as [N, 1]",
       .attributes = {integer_attribute("column", "The column, from 0", 0, 0)},
       .declare = declare_last_value,
       .apply = apply_last_value},
  };
}

}  // namespace weft
