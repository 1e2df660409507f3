#pragma once

#include <filesystem>

#include "weft/exchange/export.h"

// One C++17 header that needs only the standard library, in a namespace named after the file. Saving is atomic, and
// the calling thread's random numbers are left as they were.
namespace weft {

/// The graphs that `export_onnx` would write, for fixed sizes: a free size on an input's first axis is 1 unless the
/// options set it, and they must set any other. Throws at a node whose shapes depend on data.
ExportReport export_header(const std::filesystem::path& path, const WeightedDesign& weighted,
                           const ExportOptions& options = {});

/// The header takes one raw row, and gives what `predict` does.
ExportReport export_header(const std::filesystem::path& path, const Model& model);

}  // namespace weft
