#include "data/named_cells.h"

#include <algorithm>
#include <cmath>

#include "data/cells.h"
#include "data/column_names.h"
#include "data/listing.h"
#include "data/raw_rows.h"
#include "data/windows.h"
#include "io/table_cell.h"
#include "model/context.h"
#include "weft/data/dataset.h"

namespace weft {
namespace {

const Schema& columns_of(const Model& model) {
  if (!model.task().schema) {
    fail("the model was not trained on a table, so it has no named columns: give it rows of {} numbers",
         model.input_size());
  }
  return *model.task().schema;
}

std::string_view without_outer_spaces(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

/// In a file the other cells settle what a mark means. Here a point is always decimal.
double number_spelt(std::string_view text, const CellMeanings& meanings) {
  const auto& [with_point, with_comma] = meanings.numbers;
  if (meanings.kind != ColumnKind::number) fail("\"{}\" is not a number", text);
  if (with_point && with_comma && with_point != with_comma && text.find(',') != std::string_view::npos) {
    fail("\"{}\" could be {} or {}: write it with a decimal point alone", text, *with_point, *with_comma);
  }
  return with_point.value_or(with_comma.value_or(0));
}

double days_spelt(std::string_view text, const CellMeanings& meanings, bool is_time_of_day) {
  const auto& [day_first, month_first] = meanings.times;
  if (meanings.kind != (is_time_of_day ? ColumnKind::time_of_day : ColumnKind::time)) {
    fail("\"{}\" is not {}", text, is_time_of_day ? "a time of day" : "a date");
  }
  if (day_first && month_first && day_first != month_first) {
    fail("\"{}\" could start with the day or the month: write it as 2024-01-31", text);
  }
  return static_cast<double>(day_first.value_or(month_first.value_or(0))) / microseconds_per_day;
}

}  // namespace

NamedCells::NamedCells(const Model& model)
    : model_(model), schema_(columns_of(model_)), columns_(schema_.features.size()) {
  for (Index place = 0; const Feature& feature : schema_.features) {
    exact_[feature.name] = place;
    loose_.emplace(loose_name(feature.name), place++);
    categories_.emplace_back(feature.categories);
  }
}

std::optional<Index> NamedCells::find(std::string_view name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  const auto [first, end] = loose_.equal_range(loose_name(name));
  if (first == end) return std::nullopt;
  if (const auto second = std::next(first); second != end) {
    fail("the column \"{}\" could be the feature \"{}\" or \"{}\": spell it exactly", name,
         schema_.features[first->second].name, schema_.features[second->second].name);
  }
  return first->second;
}

void NamedCells::add(Index feature, double number) {
  if (std::isfinite(number)) {
    const Feature::Kind kind = schema_.features[feature].kind;
    if (kind == Feature::Kind::category) number = categories_[feature].code_of(category_name(number));
    if (kind == Feature::Kind::date) number = std::floor(number);
    if (kind == Feature::Kind::time_of_day) number -= std::floor(number);
  }
  columns_[feature].push_back(number);
}

void NamedCells::add(Index feature, std::string_view text) {
  const Feature& described = schema_.features[feature];
  try {
    columns_[feature].push_back(number_for(described, feature, without_outer_spaces(text)));
  } catch (const Error&) {
    rethrow_in(fmt::format("column \"{}\", row {} (counting from 0)", described.name, columns_[feature].size()));
  }
}

double NamedCells::number_for(const Feature& feature, Index place, std::string_view text) {
  const CellMeanings meanings(text);
  if (meanings.is_missing) return std::numeric_limits<double>::quiet_NaN();
  if (feature.kind == Feature::Kind::category) return categories_[place].code_of(spare_text_ = text);
  if (feature.kind == Feature::Kind::number) return number_spelt(text, meanings);
  return days_spelt(text, meanings, feature.kind == Feature::Kind::time_of_day);
}

void NamedCells::clear() {
  for (std::vector<double>& column : columns_) column.clear();
}

Index NamedCells::count_answers() const {
  const Index rows = std::ssize(columns_.front());
  for (std::size_t place = 0; place < columns_.size(); ++place) {
    const std::string& name = schema_.features[place].name;
    if (columns_[place].empty()) {
      std::vector<std::string> names;
      for (const Feature& feature : schema_.features) names.push_back(feature.name);
      fail("the column \"{}\" has no cells, but the model reads {}. A missing cell is NaN or empty text", name,
           listing(names));
    }
    if (std::ssize(columns_[place]) != rows) {
      fail("the column \"{}\" has {}, but \"{}\" has {}: give each column a cell for each row", name,
           counted(std::ssize(columns_[place]), "cell"), schema_.features.front().name, rows);
    }
  }
  if (rows < schema_.window) fail("a window needs {} rows, oldest first, but there are {}", schema_.window, rows);
  return rows - std::max<Index>(schema_.window - 1, 0);
}

void NamedCells::make_rows() {
  rows_.clear();
  for (std::size_t row = 0; row < columns_.front().size(); ++row) {
    for (const std::vector<double>& column : columns_) rows_.push_back(column[row]);
  }
  complete_rows(model_, std::span(rows_));
}

Tensor NamedCells::answers() {
  const Index count = count_answers();
  make_rows();
  const DeviceScope on_host(host_device());
  const Tensor rows =
      Tensor::from_values(rows_, {std::ssize(columns_.front()), std::ssize(columns_)}).to(model_.dtype());
  return predict(model_, {.inputs = schema_.window > 0 ? windows_of(rows, schema_.window, count) : rows,
                          .inputs_name = "the columns"});
}

void NamedCells::write_answers(std::span<double> out) {
  if (count_answers() > 1 && schema_.window > 0) {
    std::ranges::copy(answers().to_vector<double>(), out.begin());
    return;
  }
  make_rows();
  model_.predict(rows_, out);
  require_finite<double>(out, model_.answer_size(), "the model's answer");
}

Tensor Model::predict(const std::vector<NamedColumn>& columns) const {
  NamedCells cells(*this);
  std::map<Index, std::string_view> names;
  for (const NamedColumn& column : columns) {
    const std::optional<Index> feature = cells.find(column.name);
    if (!feature) continue;
    if (const auto [earlier, is_new] = names.emplace(*feature, column.name); !is_new) {
      fail("the columns \"{}\" and \"{}\" are the same feature: give one", earlier->second, column.name);
    }
    for (const CellValue& cell : column.cells) {
      std::visit([&](const auto& value) { cells.add(*feature, value); }, cell.value);
    }
  }
  return cells.answers();
}

}  // namespace weft
