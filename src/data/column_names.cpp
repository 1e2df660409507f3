#include "data/column_names.h"

#include <algorithm>
#include <array>

#include "core/suggestion.h"
#include "data/listing.h"
#include "data/raw_rows.h"

namespace weft {
namespace {

bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }

/// Whether four columns from `open` on are the open, high, low and close of bars. A bad cell is reported later.
bool holds_bars(const Table& table, Index open) {
  std::array<std::vector<double>, 4> prices;
  for (Index column = open; std::vector<double> & values : prices) {
    const Column& found = table.columns()[static_cast<std::size_t>(column)];
    if (found.kind != ColumnKind::number) return found.odd_cell.has_value();
    values.resize(static_cast<std::size_t>(std::min<Index>(table.rows(), 100)));
    table.read_numbers(column++, 0, values);
  }
  const auto& [opens, highs, lows, closes] = prices;
  for (std::size_t row = 0; row < opens.size(); ++row) {
    if (highs[row] < std::max(opens[row], closes[row]) || lows[row] > std::min(opens[row], closes[row])) return false;
  }
  return true;
}

/// Two layouts have seven columns and no header, so the second column's kind must tell them apart.
std::vector<std::string> metatrader_names(const Table& table) {
  const std::vector<Column>& columns = table.columns();
  if (table.has_header() || columns.size() != 7 || (columns[0].kind != ColumnKind::time && !columns[0].odd_cell))
    return {};
  if (columns[1].kind == ColumnKind::time_of_day) {
    if (holds_bars(table, 2)) return {"<DATE>", "<TIME>", "<OPEN>", "<HIGH>", "<LOW>", "<CLOSE>", "<TICKVOL>"};
  } else if (columns[1].kind == ColumnKind::number && holds_bars(table, 1)) {
    return {"<DATE>", "<OPEN>", "<HIGH>", "<LOW>", "<CLOSE>", "<TICKVOL>", "<VOL>"};
  }
  return {};
}

}  // namespace

std::string loose_name(std::string_view name) {
  if (name.size() > 2 && name.starts_with('<') && name.ends_with('>')) name = name.substr(1, name.size() - 2);
  std::string loose = plain_letters(name);
  std::erase_if(loose, [](char letter) { return letter == ' ' || letter == '_'; });
  return loose;
}

std::string last_word(std::string_view name) {
  std::size_t start = name.size();
  while (start > 0 && std::string_view(" _-.").find(name[start - 1]) == std::string_view::npos) {
    --start;
    if (start > 0 && is_upper(name[start]) && is_lower(name[start - 1])) break;
  }
  return folded(name.substr(start));
}

ColumnNames::ColumnNames(const Table& table)
    : names_(metatrader_names(table)), are_positions_(!table.has_header() && names_.empty()) {
  const bool are_given = names_.empty();
  for (Index position = 0; const Column& column : table.columns()) {
    if (are_given) names_.push_back(column.name);
    exact_[column.name] = exact_[name_of(position)] = position;
    loose_.emplace(loose_name(name_of(position)), position);
    ++position;
  }
}

std::optional<Index> ColumnNames::find(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  const auto [first, end] = loose_.equal_range(loose_name(name));
  if (first == end) return std::nullopt;
  if (const auto second = std::next(first); second != end) {
    fail("\"{}\" could mean the column \"{}\" or \"{}\": spell it exactly", name, name_of(first->second),
         name_of(second->second));
  }
  return first->second;
}

Index ColumnNames::require(const std::string& name, std::string_view role) const {
  if (const std::optional<Index> column = find(name)) return *column;
  fail("there is no column \"{}\", which is {}: {} {}{}", name, role,
       are_positions_ ? "no header was found, so the columns are" : "the columns are", listing(names_),
       did_you_mean(name, names_));
}

bool ColumnNames::repeats_when_empty(Index column) const { return weft::repeats_when_empty(name_of(column)); }

}  // namespace weft
