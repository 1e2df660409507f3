#include "data/cells.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/fail.h"
#include "core/text.h"

namespace weft {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// The text of what `plain_reader` gives.
std::string text_of(const Column& column, double value) {
  return column.kind == ColumnKind::text ? column.texts[static_cast<std::size_t>(value)] : category_name(value);
}

CellReader category_reader(const Table& table, Index column, const Feature& feature, const UnknownCell& on_unknown) {
  return [read = plain_reader(table, column), &cells = column_at(table, column), on_unknown,
          categories = Categories(feature.categories),
          known = std::unordered_map<double, double>()](Index row, std::span<double> out) mutable {
    read(row, out);
    for (double& value : out) {
      if (!std::isnan(value)) {
        const auto [entry, is_new] = known.try_emplace(value);
        if (is_new) entry->second = categories.code_of(text_of(cells, value));
        if (entry->second == Categories::unknown && on_unknown) on_unknown(row, text_of(cells, value));
        value = entry->second;
      }
      ++row;
    }
  };
}

[[noreturn]] void refuse_cells(const Table& table, Index column, std::string_view wanted) {
  const Column& cells = column_at(table, column);
  std::optional<Cell> culprit = cells.odd_cell;
  const auto odd = std::ranges::find_if_not(cells.texts, looks_numeric);
  for_each_block(table, plain_reader(table, column), [&](Index first, std::span<const double> block) {
    const auto found = std::ranges::find_if(block, [&](double value) {
      return odd == cells.texts.end() ? !std::isnan(value) : value == static_cast<double>(odd - cells.texts.begin());
    });
    if (culprit || found == block.end()) return;
    const bool is_time = cells.kind == ColumnKind::time || cells.kind == ColumnKind::time_of_day;
    culprit = Cell{table.line_of(first + (found - block.begin())), is_time ? "" : text_of(cells, *found)};
  });
  fail("{}: {} is not {}", place_of(table, column, culprit.value().line),
       culprit->text.empty() ? "the cell" : fmt::format("\"{}\"", culprit->text), wanted);
}

}  // namespace

std::optional<double> number_in(std::string text) {
  std::ranges::replace(text, ',', '.');
  const std::optional<double> number = number_from<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

bool looks_numeric(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos &&
         text.find_first_not_of("0123456789+-.,:/ eETZ") == std::string_view::npos;
}

std::string place_of(const Table& table, Index column, Index line) {
  const std::string name = table.has_header() ? fmt::format(" (\"{}\")", column_at(table, column).name) : "";
  return fmt::format("line {}, column {}{}", line, column + 1, name);
}

void require_one_meaning(const Column& column) {
  if (column.ambiguity.empty()) return;
  fail("{}. The option is {}", column.ambiguity,
       column.kind == ColumnKind::time ? "--dates day-first|month-first" : "--decimal point|comma");
}

CellReader plain_reader(const Table& table, Index column, double unit) {
  const ColumnKind kind = column_at(table, column).kind;
  return [&table, column, unit, kind](Index first, std::span<double> out) {
    if (kind == ColumnKind::number) {
      table.read_numbers(column, first, out);
    } else if (kind == ColumnKind::text) {
      std::vector<std::int32_t> codes(out.size());
      table.read_codes(column, first, codes);
      std::ranges::transform(codes, out.begin(),
                             [](std::int32_t code) { return code == missing_code ? missing : code; });
    } else {
      std::vector<std::int64_t> times(out.size());
      table.read_times(column, first, times);
      std::ranges::transform(times, out.begin(), [&](std::int64_t time) {
        return time == missing_time ? missing : static_cast<double>(time) / unit;
      });
    }
  };
}

NumberSurvey survey_numbers(const Table& table, Index column) {
  NumberSurvey total;
  double last = missing;
  for_each_block(table, plain_reader(table, column), [&](Index /*first*/, std::span<const double> block) {
    // Copies, which the compiler can keep in registers.
    NumberSurvey survey = total;
    double before = last;
    for (const double value : block) {
      if (std::isnan(value)) continue;
      survey.low = std::min(survey.low, value);
      survey.high = std::max(survey.high, value);
      survey.are_whole = survey.are_whole && value == std::floor(value);
      survey.rises += static_cast<Index>(value > before);
      survey.falls += static_cast<Index>(value < before);
      survey.travel += std::isnan(before) ? 0 : std::abs(value - before);
      before = value;
    }
    total = survey;
    last = before;
  });
  return total;
}

std::vector<Tally> tally_cells(const Table& table, Index column) {
  const Column& cells = column_at(table, column);
  std::unordered_map<double, Index> counts;
  for_each_block(table, plain_reader(table, column), [&](Index /*first*/, std::span<const double> block) {
    for (const double value : block) {
      if (!std::isnan(value)) ++counts[value];
    }
  });
  std::vector<Tally> spellings;
  for (const auto& [value, count] : counts) spellings.push_back({text_of(cells, value), count});
  return merge_spellings(std::move(spellings));
}

CellReader reader_for(const Table& table, Index column, const Feature& feature, const UnknownCell& on_unknown) {
  const Column& cells = column_at(table, column);
  require_one_meaning(cells);
  const auto require = [&](ColumnKind kind, std::string_view wanted) {
    if (cells.kind != kind && cells.missing < table.rows()) refuse_cells(table, column, wanted);
  };
  switch (feature.kind) {
    case Feature::Kind::category: return category_reader(table, column, feature, on_unknown);
    case Feature::Kind::number: require(ColumnKind::number, "a number"); break;
    case Feature::Kind::date:
    case Feature::Kind::time: require(ColumnKind::time, "a date"); break;
    case Feature::Kind::time_of_day: require(ColumnKind::time_of_day, "a time of day"); break;
  }
  return plain_reader(table, column);
}

}  // namespace weft
