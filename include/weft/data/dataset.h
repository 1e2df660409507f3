#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/data/series.h"
#include "weft/model/model.h"

namespace weft {

/// Rows of raw inputs with their targets. Both keep the type that they came in: a step converts its own batch.
struct Dataset {
  /// [rows, …]
  Tensor inputs;
  /// A label or values for each row. Only `predict` does without them.
  Tensor targets{};
  /// The labels' names, where the source has any.
  std::vector<std::string> classes{};
  /// What a new model should multiply the inputs by, as its preprocessing.
  double scale = 1;
  /// What errors call the two.
  std::string inputs_name = "the inputs";
  std::string targets_name = "the targets";
  /// What the numbers in a table's rows stand for. A new model then fits its own preprocessing to them.
  std::optional<Schema> schema{};
  /// Set if the rows are a series' windows, which share their elements.
  std::shared_ptr<const Series> series{};
  /// Each row's picture or volume, if they came from a folder.
  std::vector<std::string> files{};
};

/// Which part of a named set to load. A file has only one.
enum class DataPart : std::uint8_t { training, test };

/// `source` is "mnist", "fashion-mnist", or an `.npy` or IDX file whose targets are in the file `targets`, if any.
/// An IDX file of three axes holds grey images, and gets a channel axis: [rows, 1, height, width].
/// For a table, `targets` names a column: `load_data` has more options.
Dataset load_dataset(const std::filesystem::path& source, const std::filesystem::path& targets = {},
                     DataPart part = DataPart::training);

/// As `Model::predict`, but throws on an input or an answer that is not finite, naming its row.
Tensor predict(const Model& model, const Dataset& data);

}  // namespace weft
