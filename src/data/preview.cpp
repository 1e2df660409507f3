#include "weft/data/preview.h"

#include <cmath>

#include "core/fail.h"
#include "data/open_table.h"

namespace weft {
namespace {

std::vector<std::string> first_cells(const OpenTable& source, Index column, Index count) {
  const Column& cells = column_at(source.table, column);
  Series clock{.times = std::vector<double>(static_cast<std::size_t>(count))};
  plain_reader(source.table, column, 1)(0, clock.times);
  if (cells.kind == ColumnKind::time_of_day) clock.clock = Series::Clock::time_of_day;
  if (cells.kind == ColumnKind::time) {
    clock.clock = source.verdict(column).kind == Feature::Kind::date ? Series::Clock::date : Series::Clock::time;
  }
  std::vector<std::string> texts;
  for (const double value : clock.times) {
    texts.push_back(std::isnan(value)                ? ""
                    : cells.kind == ColumnKind::text ? cells.texts[static_cast<std::size_t>(value)]
                                                     : clock.time_of(std::ssize(texts)));
  }
  return texts;
}

}  // namespace

TablePreview preview_table(const std::filesystem::path& path, const DataOptions& options, Index shown_rows) {
  const OpenTable source(path, options);
  TablePreview preview{.rows = source.table.rows()};
  for (Index column = 0; column < source.width(); ++column) {
    const Column& cells = column_at(source.table, column);
    const Verdict& verdict = source.verdict(column);
    const bool has_range = verdict.kind == Feature::Kind::number && verdict.numbers.low <= verdict.numbers.high;
    preview.columns.push_back({
        .name = source.names.name_of(column),
        .kind = verdict.kind,
        .left_out = verdict.left_out,
        .problem = verdict.problem.empty() ? cells.ambiguity : verdict.problem,
        .missing = cells.missing,
        .distinct = verdict.kind == Feature::Kind::category ? std::ssize(tally_cells(source.table, column)) : 0,
        .low = has_range ? verdict.numbers.low : 0,
        .high = has_range ? verdict.numbers.high : 0,
        .cells = first_cells(source, column, std::clamp<Index>(shown_rows, 0, preview.rows)),
    });
  }
  return preview;
}

}  // namespace weft
