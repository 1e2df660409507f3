#include "io/table_cell.h"

#include <algorithm>
#include <cmath>

#include "io/cell_numbers.h"
#include "io/cell_times.h"

namespace weft {
namespace {

bool means_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 4> words{"na", "nan", "n/a", "#n/a"};
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter; };
  return cell.empty() ||
         std::ranges::any_of(words, [&](auto word) { return std::ranges::equal(cell, word, {}, lower); });
}

std::optional<double> number_in(std::string_view cell, char mark) {
  // In a table "true" is a category, and "inf" a mistake.
  if (cell.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  const std::optional<std::string> plain = plain_number(cell, mark);
  double value = 0;
  if (!plain || !store_number(*plain, DType::float64, reinterpret_cast<std::byte*>(&value))) return std::nullopt;
  return value;
}

void keep_first(std::optional<Cell>& kept, const std::optional<Cell>& other) {
  if (other && (!kept || other->line < kept->line)) kept = other;
}

}  // namespace

double value_of(ShortDecimal decimal) {
  // Both sides of the division are exact, so it rounds as a parser would.
  static constexpr std::array<double, 16> divisors{
      1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, std::numeric_limits<double>::quiet_NaN()};
  return (decimal >> 4) / divisors[decimal & 15];
}

CellMeanings::CellMeanings(std::string_view cell) : is_missing(means_missing(cell)) {
  if (is_missing) return;
  numbers = {number_in(cell, decimal_marks[0]), number_in(cell, decimal_marks[1])};
  if (numbers[0] || numbers[1]) {
    kind = ColumnKind::number;
  } else if (const DateReadings date = date_in(cell); date.day_first || date.month_first) {
    kind = ColumnKind::time;
    times = {date.day_first, date.month_first};
  } else if (const std::optional<std::int64_t> time = time_of_day_in(cell)) {
    kind = ColumnKind::time_of_day;
    times = {time, time};
  }
}

void ColumnEvidence::count(ColumnKind kind, std::array<bool, 2> readable, bool differ, std::string_view cell,
                           Index line) {
  OfKind& seen = kinds_[static_cast<std::size_t>(kind)];
  if (seen.count++ == 0) seen.first = Cell{line, std::string(cell)};
  if (!differ) return;
  std::optional<Cell>& first = readable[0] && readable[1] ? seen.two_ways : seen.only[readable[0] ? 0 : 1];
  if (!first) first = Cell{line, std::string(cell)};
}

void ColumnEvidence::take(std::string_view cell, const CellMeanings& meanings, Index line) {
  const auto& [is_missing, kind, numbers, times] = meanings;
  if (is_missing) {
    ++missing_;
  } else {
    count(kind, {numbers[0] || times[0], numbers[1] || times[1]}, numbers[0] != numbers[1] || times[0] != times[1],
          cell, line);
  }
}

std::optional<ShortDecimal> ColumnEvidence::take_if_short(std::string_view cell, int way, Index line) {
  constexpr std::size_t most_letters = 15;
  if (cell.empty() || cell.size() > most_letters) return std::nullopt;
  const char* next = cell.data();
  const char* const end = next + cell.size();
  const bool is_negative = *next == '-';
  next += is_negative ? 1 : 0;
  std::int64_t digits = 0;
  const auto take_digits = [&] {
    const char* const start = next;
    for (; next != end && *next >= '0' && *next <= '9'; ++next) digits = (digits * 10) + (*next - '0');
    return static_cast<int>(next - start);
  };
  const int lead = take_digits();
  const bool has_mark = next != end && *next == decimal_marks[way];
  next += has_mark ? 1 : 0;
  const int places = take_digits();
  if (next != end || lead == 0 || (has_mark && places == 0) || digits >= 1 << 27) return std::nullopt;
  // The mark may also be one that groups thousands.
  const bool reads_both = places == 3 && lead <= 3 && cell[is_negative ? 1 : 0] != '0';
  count(ColumnKind::number, {way == 0 || reads_both, way == 1 || reads_both}, has_mark, cell, line);
  return static_cast<ShortDecimal>(((is_negative ? -digits : digits) * 16) + places);
}

void ColumnEvidence::append(const ColumnEvidence& later) {
  missing_ += later.missing_;
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    OfKind& seen = kinds_[kind];
    const OfKind& more = later.kinds_[kind];
    seen.count += more.count;
    keep_first(seen.first, more.first);
    keep_first(seen.two_ways, more.two_ways);
    for (const int way : {0, 1}) keep_first(seen.only[way], more.only[way]);
  }
}

ColumnKind ColumnEvidence::usual_kind() const {
  Index total = 0;
  for (const OfKind& seen : kinds_) total += seen.count;
  const auto most = std::ranges::max_element(kinds_, {}, &OfKind::count);
  return total == 0 || 2 * most->count > total ? static_cast<ColumnKind>(most - kinds_.begin()) : ColumnKind::text;
}

std::optional<int> ColumnEvidence::demanded_way(ColumnKind kind) const {
  const auto& [first, second] = of(kind).only;
  if (!first && !second) return std::nullopt;
  return first && (!second || first->line < second->line) ? 0 : 1;
}

std::optional<Cell> ColumnEvidence::first_misfit(ColumnPlan plan) const {
  if (plan.kind == ColumnKind::text) return std::nullopt;
  std::optional<Cell> misfit = of(plan.kind).only[1 - plan.way];
  for (const OfKind& seen : kinds_) {
    if (&seen != &of(plan.kind)) keep_first(misfit, seen.first);
  }
  return misfit;
}

}  // namespace weft
