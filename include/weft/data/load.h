#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "weft/data/dataset.h"
#include "weft/data/pictures.h"
#include "weft/io/table.h"

namespace weft {

/// Columns are named in any letter case, and "close" finds MetaTrader's "<CLOSE>".
struct DataOptions {
  /// A table's column, or the file that holds an array's targets.
  std::string target{};
  /// By default every column but the target, identifiers and free text. A series has its target, and not its time.
  std::vector<std::string> features{};
  /// Columns that hold categories, whatever they look like.
  std::vector<std::string> categories{};
  /// Makes the table a series, in which each answer sees this many rows.
  std::optional<Index> window{};
  /// How many rows after a window's last its target is taken: 1 by default.
  std::optional<Index> horizon{};
  /// Decides whether a target of numbers holds classes. By default it does if it has two values, or is named a label.
  std::optional<Loss> loss{};
  /// By default float32, unless a column needs more digits.
  std::optional<DType> dtype{};
  /// How the file is written, where it does not tell.
  TableOptions format{};
  PictureOptions pictures{};

  /// The model that the rows are for, if there is one yet. Its columns, categories, classes and window then apply.
  std::optional<Model> model{};
  /// For a network from elsewhere: the columns' numbers as they stand, like an array's. So too for a `model` that was
  /// not made for a table.
  bool plain = false;
  /// False for rows that are only to be answered: every row or full window is kept, and no target is needed.
  bool needs_targets = true;
  DataPart part = DataPart::training;
  /// Hears of each choice that a user should know, as a sentence.
  std::function<void(const std::string&)> on_note{};
};

/// Whether `source` is a file that is neither an array nor a picture.
bool is_table(const std::filesystem::path& source);

/// Loads a table, pictures or volumes, or any other source of `load_dataset`.
Dataset load_data(const std::filesystem::path& source, const DataOptions& options = {});

}  // namespace weft
