#pragma once

#include <concepts>
#include <filesystem>
#include <vector>

#include "weft/exchange/export.h"

// Before a file is written, its bytes are imported again and compared with the original, on seeded inputs at batch 1
// and batch 7. Saving is atomic. The calling thread's random numbers are left as they were.
namespace weft {

/// The active graphs of one set, joined by their buffers, in evaluation mode. A design with no weights gets the random
/// ones of seed 0. Throws a list of the nodes that ONNX cannot express.
ExportReport export_onnx(const std::filesystem::path& path, const WeightedDesign& weighted,
                         const ExportOptions& options = {});

/// The file takes raw rows, or for a table raw columns, and gives what `predict` does.
ExportReport export_onnx(const std::filesystem::path& path, const Model& model, const ExportOptions& options = {});

/// See `trace_design`. `module` names the weights.
ExportReport export_onnx(const std::filesystem::path& path, const TensorFunction& function,
                         const std::vector<Graph::Input>& inputs, const std::optional<Module>& module = {});

/// A module that takes a batch of rows of this shape, and gives one tensor. Call `eval` first if its mode matters.
template <std::derived_from<Module> Callable>
ExportReport export_onnx(const std::filesystem::path& path, const Callable& module, const Shape& row,
                         DType type = DType::float32) {
  const auto forward = [&](std::span<const Tensor> inputs) { return std::vector<Tensor>{module(inputs.front())}; };
  return export_onnx(path, forward, {{"input", batch_dimensions(row), type}}, module);
}

}  // namespace weft
