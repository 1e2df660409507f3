#pragma once

#include <filesystem>

#include "weft/model/weighted_design.h"

namespace weft::cli {

/// A .weft design, an .onnx file, or a .safetensors model as the design that gives its answer.
WeightedDesign open_design(const std::filesystem::path& path);

/// Many ONNX files fix their batch at 1 only because of how they were made. Tells why it must stay so, if it must.
std::optional<std::string> free_batch_of_one(WeightedDesign& weighted);

}  // namespace weft::cli
