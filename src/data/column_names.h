#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/spelling.h"
#include "weft/io/table.h"

namespace weft {

/// In plain letters, and without spaces, underscores and MetaTrader's angle brackets.
std::string loose_name(std::string_view name);
/// "id" for "customer_id", "Customer ID" and "CustomerId".
std::string last_word(std::string_view name);

/// Finds a table's columns by their names as people type them.
class ColumnNames {
 public:
  explicit ColumnNames(const Table& table);

  /// The column of exactly this name, or else the only one of a loosely equal name. Throws if several are.
  std::optional<Index> find(const std::string& name) const;
  /// Throws a list of the columns if there is none. `role` is as in "the target".
  Index require(const std::string& name, std::string_view role) const;

  /// The header's, or for MetaTrader's layouts without one, the name that its exports give the column.
  const std::string& name_of(Index column) const { return names_[static_cast<std::size_t>(column)]; }
  const std::vector<std::string>& all() const { return names_; }
  bool are_positions() const { return are_positions_; }
  /// Whether an empty cell there means "unchanged", as a tick's bid or ask does.
  bool repeats_when_empty(Index column) const;

 private:
  std::vector<std::string> names_;
  bool are_positions_;
  std::unordered_map<std::string, Index> exact_;
  std::unordered_multimap<std::string, Index> loose_;
};

}  // namespace weft
