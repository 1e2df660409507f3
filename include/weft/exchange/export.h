#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/exchange/trace.h"

namespace weft {

struct ExportOptions {
  /// The first set if empty.
  std::string set{};
  /// Values for variables, as `--set` takes them, and for free sizes that are to be fixed.
  TextMap variables{};
  /// The design's own file, beside which its sources lie. Without one, they lie in the current folder.
  std::filesystem::path file{};
  /// Whether a table model's ONNX file takes one matrix of raw rows, and not an input for each column.
  bool takes_matrix = false;
};

struct ExportReport {
  /// Of an ONNX file. Otherwise 0.
  Index opset = 0;
  Index nodes = 0;
  /// Whether what was written was run, and gave the original's answers.
  bool is_compared = false;
  /// The batch sizes at which it was compared, if the inputs have a free size.
  std::vector<Index> batches{};
  /// What a user should know, such as why it could not be run, or what is computed in float32.
  std::vector<std::string> notes{};
};

struct ExportFormat {
  /// Such as ".onnx". A folder's is "/".
  std::string_view ending;
  /// What takes the place of that ending in the name of a second file that may be written. Empty if there is none.
  std::string_view beside;
  std::string_view name;
  std::string_view help;
  ExportReport (*write)(const std::filesystem::path&, const WeightedDesign&, const ExportOptions&);
};

std::span<const ExportFormat> export_formats();
/// A name is a folder's if it has no extension, ends in a slash, or is one already. Throws a list of the formats if
/// none has its ending.
const ExportFormat& export_format_of(const std::filesystem::path& path);

/// Writes the format that the name tells.
ExportReport export_to(const std::filesystem::path& path, const WeightedDesign& weighted,
                       const ExportOptions& options = {});
/// What is written takes raw rows, and gives what `predict` does.
ExportReport export_to(const std::filesystem::path& path, const Model& model);

}  // namespace weft
