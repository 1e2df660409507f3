#include "data/judge_column.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/fail.h"
#include "data/column_names.h"

namespace weft {
namespace {

using Kind = Feature::Kind;

/// Up to this many distinct cells are categories, however few rows have each.
constexpr Index few_categories = 20;
/// Each is an input of the first layer.
constexpr std::size_t most_categories = 1000;
/// With fewer rows, any column may look like an identifier.
constexpr Index rows_to_judge = 8;

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool is_mostly_distinct(Index distinct, Index present) {
  return distinct > few_categories ? 2 * distinct > present : distinct == present && present >= rows_to_judge;
}

bool looks_like_time(const std::string& text) {
  const auto count = [&](char mark) { return std::ranges::count(text, mark); };
  return looks_numeric(text) && (count(':') > 0 || count('/') == 2 || count('-') == 2 || count('.') == 2);
}

/// Whether the cells that are not numbers are slips among numbers, rather than categories such as "3+", or codes.
bool are_slips(const Table& table, Index column, Index present) {
  Index distinct = 0, odd_texts = 0, odd_cells = 0;
  const std::string& first_odd = column_at(table, column).odd_cell->text;
  for (const auto& [text, count, retyped] : tally_cells(table, column)) {
    ++distinct;
    if (looks_numeric(text) && text != first_odd) continue;
    ++odd_texts;
    odd_cells += count;
  }
  const bool are_levels = distinct <= few_categories / 2 && odd_cells >= 3 * odd_texts && 50 * odd_cells >= present;
  const bool are_codes = odd_texts > 5 && 10 * odd_cells > present;
  return !are_levels && !are_codes;
}

/// As "12 mm", "45%" and "$1,200", but not "A12".
bool is_amount(std::string_view text) {
  const std::size_t first = text.find_first_of("0123456789");
  if (first == std::string_view::npos) return false;
  const bool starts_with_letter = loose_name(text).find_first_of("abcdefghijklmnopqrstuvwxyz") == 0;
  return !starts_with_letter && looks_numeric(text.substr(first, text.find_last_of("0123456789") + 1 - first));
}

Verdict judge_text(const Table& table, Index column, Index present) {
  const Column& cells = column_at(table, column);
  const bool is_named_identifier = last_word(cells.name) == "id";
  if (cells.odd_cell && !is_named_identifier && are_slips(table, column, present)) {
    const bool are_times = 2 * std::ranges::count_if(cells.texts, looks_like_time) >= std::ssize(cells.texts);
    return {
        .kind = are_times ? Kind::time : Kind::number,
        .problem = fmt::format("{}: \"{}\" is not a {}, as the column's other cells are. Correct it, empty it if it is "
                               "missing, or name the column in --categories",
                               place_of(table, column, cells.odd_cell->line), cells.odd_cell->text,
                               are_times ? "date or time" : "number")};
  }
  if (!is_mostly_distinct(std::ssize(cells.texts), present)) return {.kind = Kind::category};
  const auto has_several_words = [](const std::string& text) { return std::ranges::count(text, ' ') > 1; };
  const bool is_prose = 2 * std::ranges::count_if(cells.texts, has_several_words) > std::ssize(cells.texts);
  return {
      .kind = Kind::category,
      .left_out = fmt::format("{}, such as \"{:.40}\"", is_prose ? "free text" : "an identifier", cells.texts.front())};
}

Verdict judge_numbers(const Table& table, Index column, Index present) {
  Verdict verdict{.numbers = survey_numbers(table, column)};
  const NumberSurvey& numbers = verdict.numbers;
  if (!numbers.are_whole || present < rows_to_judge) return verdict;

  const std::string word = last_word(column_at(table, column).name);
  const bool is_code = is_among(word, {"id", "code", "zip", "zipcode", "postcode"});
  if (is_code || is_among(word, {"key", "no", "nr", "number", "index", "row"})) {
    const Index distinct = std::ssize(tally_cells(table, column));
    if (is_code && distinct > 2) verdict.kind = Kind::category;
    if (distinct == present || (is_code && is_mostly_distinct(distinct, present))) verdict.left_out = "an identifier";
  }
  // A row's number gives away the target of a sorted table. Some rows may have been taken out.
  const bool counts =
      std::max(numbers.rises, numbers.falls) == present - 1 && numbers.travel < 2 * static_cast<double>(present);
  if (counts && verdict.left_out.empty() && numbers.low >= 0 && numbers.low <= 2)
    verdict.left_out = "a count of the rows";
  return verdict;
}

}  // namespace

Verdict judge_column(const Table& table, Index column, bool holds_categories) {
  const Column& cells = column_at(table, column);
  const Index present = table.rows() - cells.missing;
  if (present == 0) return {.left_out = "empty"};
  if (holds_categories) return {.kind = Kind::category};
  if (cells.kind == ColumnKind::text) return judge_text(table, column, present);
  if (cells.kind == ColumnKind::number) return judge_numbers(table, column, present);
  const NumberSurvey days = survey_numbers(table, column);
  const Kind with_date = days.are_whole ? Kind::date : Kind::time;
  return {.kind = cells.kind == ColumnKind::time ? with_date : Kind::time_of_day, .numbers = days};
}

std::string doubt_about(const Table& table, Index column) {
  const Column& cells = column_at(table, column);
  const Index distinct = std::ssize(cells.texts);
  if (distinct > few_categories) {
    if (10 * std::ranges::count_if(cells.texts, is_amount) < 9 * distinct) return "";
    return fmt::format(
        "Warning: \"{}\" is text. If cells such as \"{:.40}\" are amounts, save them without their units", cells.name,
        cells.texts.front());
  }
  if (distinct == 0 || table.rows() < 10 * distinct) return "";
  for (const auto& [name, count, retyped] : tally_cells(table, column)) {
    if (count == 1)
      return fmt::format("Warning: only one row has \"{:.40}\" in \"{}\", which may be a slip", name, cells.name);
  }
  return "";
}

std::vector<std::string> categories_of(const Table& table, Index column) {
  const std::vector<Tally> tallies = tally_cells(table, column);
  std::vector<std::size_t> kept(tallies.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::stable_sort(kept, std::greater{}, [&](std::size_t place) { return tallies[place].count; });
  kept.resize(std::min(kept.size(), most_categories));
  std::ranges::sort(kept);
  std::vector<std::string> names;
  for (const std::size_t place : kept) names.push_back(tallies[place].name);
  return names;
}

}  // namespace weft
