#pragma once

#include <filesystem>

#include "weft/model/weighted_design.h"

namespace weft::cli {

/// A .weft design, an .onnx file, or a .safetensors model as the design that gives its answer.
WeightedDesign open_design(const std::filesystem::path& path);

}  // namespace weft::cli
