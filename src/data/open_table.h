#pragma once

#include "data/column_names.h"
#include "data/judge_column.h"
#include "weft/data/load.h"

namespace weft {

/// A table that is being made into a data set.
class OpenTable {
 public:
  /// The columns that `texts` and the options' `categories` name are read as text.
  OpenTable(const std::filesystem::path& path, const DataOptions& given, std::vector<std::string> texts = {});

  Index width() const { return std::ssize(table.columns()); }
  /// Worked out when first asked for.
  const Verdict& verdict(Index column) const;
  void note(const std::string& sentence) const;

  /// The columns that order a series: a date, a time of day or a number, and then perhaps a time of day for the date.
  std::vector<Index> time_columns() const;

  const DataOptions& options;
  Table table;
  ColumnNames names;

 private:
  std::vector<Index> categorical_;
  mutable std::vector<std::optional<Verdict>> verdicts_;
};

}  // namespace weft
