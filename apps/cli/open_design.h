#pragma once

#include <filesystem>

#include "weft/model/weighted_design.h"

namespace weft::cli {

/// A .weft design, an .onnx file, or a .safetensors model as the design that gives its answer.
WeightedDesign open_design(const std::filesystem::path& path);

/// A source's path starts from the folder of the design's file, so it changes when the design goes to another file.
void move_sources(Design& design, const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace weft::cli
