#pragma once

#include <filesystem>

#include "weft/exchange/export.h"

namespace weft {

/// Writes the weights as a PyTorch state dict, and beside them `model.py`, which defines the module that they fit. If
/// that name holds other work, the module goes to `weft_STEM.py`, and a note says so. A design with no weights gets the
/// random ones of seed 0. Throws a list of the nodes that PyTorch cannot express.
ExportReport export_torch(const std::filesystem::path& path, const WeightedDesign& weighted,
                          const ExportOptions& options = {});

/// The module takes raw rows, and gives what `predict` does.
ExportReport export_torch(const std::filesystem::path& path, const Model& model);

}  // namespace weft
