#pragma once

#include <map>
#include <optional>
#include <span>

#include "data/categories.h"
#include "weft/model/model.h"

namespace weft {

/// Collects a program's cells, column by column, and makes of them the rows that the same cells in a file would give.
class NamedCells {
 public:
  /// Throws unless the model was made for a table.
  explicit NamedCells(const Model& model);

  /// The feature of exactly this name, or else the only one of a loosely equal name. Throws if several are.
  std::optional<Index> find(std::string_view name) const;
  void add(Index feature, double number);
  void add(Index feature, std::string_view text);
  void clear();

  /// How many answers the cells have: one for each row, or for each full window. Throws if they make no table.
  Index count_answers() const;
  Tensor answers();
  /// The same numbers. With independent rows or one window, a steady loop allocates nothing.
  void write_answers(std::span<double> out);

 private:
  double number_for(const Feature& feature, Index place, std::string_view text);
  void make_rows();

  Model model_;
  const Schema& schema_;
  std::map<std::string, Index, std::less<>> exact_;
  std::multimap<std::string, Index> loose_;
  std::vector<Categories> categories_;
  std::vector<std::vector<double>> columns_;
  std::vector<double> rows_;
  std::string spare_text_;
};

}  // namespace weft
