#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "weft/tensor.h"

namespace weft {

/// What is left out is told from the file. Where the file does not tell, reading it throws.
struct CsvOptions {
  DType type = DType::float32;
  /// ',', ';', '\t' or ' '.
  std::optional<char> separator{};
  /// '.' or ','.
  std::optional<char> decimal{};
  /// How many lines come before the numbers.
  std::optional<Index> skip{};
  /// Whether the caller can use [rows, columns]. It decides if lines such as "1,5" hold one number or two.
  std::function<bool(const Shape&)> accepts{};
};

/// Reads a table of numbers as [rows, columns], leaving out any titles and header above it.
Tensor read_csv(const std::filesystem::path& path, const CsvOptions& options = {});

/// Saves atomically, with a line for each position on the first axis, no header, and the digits to read back exactly.
void write_csv(const std::filesystem::path& path, const Tensor& tensor, char separator = ',');

}  // namespace weft
