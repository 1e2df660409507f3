#pragma once

#include <filesystem>
#include <string_view>

#include "weft/model/weighted_design.h"

namespace weft {

/// An ONNX file as a design of one graph, with the file's inputs and outputs, and its weights on the host.
/// Nodes with stored weights become layers where their inputs' shapes are known.
///
/// Unsupported attributes and types are thrown in one list. An unknown operator is kept as a node, which checking
/// refuses.
WeightedDesign read_onnx(const std::filesystem::path& path);

/// The same from a file's bytes. External data must lie inside `folder`, and is refused without one.
WeightedDesign parse_onnx(std::string_view bytes, const std::filesystem::path& folder = {});

}  // namespace weft
