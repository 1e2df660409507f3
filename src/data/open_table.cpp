#include "data/open_table.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "data/total_row.h"
#include "model/context.h"

namespace weft {
namespace {

Table read_without_totals(const std::filesystem::path& path, TableOptions format, const DataOptions& options) {
  Table table = read_table(path, format);
  const std::optional<Index> totals = find_total_row(table);
  if (!totals) return table;
  const Index line = table.line_of(*totals);
  if (*totals + 1 < table.rows()) {
    fail("{}: line {} holds the totals of the rows above it: remove it, and any other summaries below it",
         path.string(), line);
  }
  if (options.on_note)
    options.on_note(fmt::format("Line {} is left out: it holds the totals of the rows above it", line));
  // Its label may have made a column text.
  format.most_rows = totals;
  return read_table(path, format);
}

Table read_with_texts(const std::filesystem::path& path, const DataOptions& options, std::vector<std::string> texts) {
  texts.insert(texts.end(), options.categories.begin(), options.categories.end());
  std::unordered_set<std::string> loose;
  for (const std::string& name : texts) loose.insert(loose_name(name));
  TableOptions format = options.format;
  format.kind_of = [&](std::string_view name) -> std::optional<ColumnKind> {
    if (loose.contains(loose_name(name))) return ColumnKind::text;
    return options.format.kind_of ? options.format.kind_of(name) : std::nullopt;
  };
  return read_without_totals(path, format, options);
}

}  // namespace

OpenTable::OpenTable(const std::filesystem::path& path, const DataOptions& given, std::vector<std::string> texts)
    : options(given),
      table(read_with_texts(path, given, std::move(texts))),
      names(table),
      verdicts_(table.columns().size()) {
  in_context(path.string(), [&] {
    if (table.rows() == 0) fail("the table has no rows");
    for (const std::string& name : options.categories) categorical_.push_back(names.require(name, "in --categories"));
  });
}

const Verdict& OpenTable::verdict(Index column) const {
  std::optional<Verdict>& verdict = verdicts_[static_cast<std::size_t>(column)];
  if (!verdict) verdict = judge_column(table, column, std::ranges::count(categorical_, column) > 0);
  return *verdict;
}

void OpenTable::note(const std::string& sentence) const {
  if (options.on_note) options.on_note(sentence);
}

std::vector<Index> OpenTable::time_columns() const {
  constexpr std::array numeric_names{"time", "timestamp", "date", "datetime", "year", "day", "step", "t", "unix"};
  std::optional<Index> date, time_of_day, number;
  for (Index column = width() - 1; column >= 0; --column) {
    const Column& cells = column_at(table, column);
    if (cells.kind == ColumnKind::time || (cells.odd_cell && verdict(column).kind == Feature::Kind::time))
      date = column;
    if (cells.kind == ColumnKind::time_of_day) time_of_day = column;
    if (cells.kind != ColumnKind::number || std::ranges::count(numeric_names, loose_name(cells.name)) == 0) continue;
    const NumberSurvey& numbers = verdict(column).numbers;
    if (table.rows() > 1 && std::max(numbers.rises, numbers.falls) == table.rows() - 1) number = column;
  }
  if (date && time_of_day && verdict(*date).kind == Feature::Kind::date) return {*date, *time_of_day};
  if (date || number || time_of_day) return {date ? *date : number.value_or(time_of_day.value_or(0))};
  return {};
}

}  // namespace weft
