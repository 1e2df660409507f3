#pragma once

#include <span>
#include <vector>

#include "exchange/onnx_builder.h"

namespace weft::exporting {

/// Writes a graph's nodes in ONNX's operators, and gives its outputs. Throws a list of the nodes that cannot be.
std::vector<Value> write_graph(OnnxBuilder& builder, const Wiring& wiring, const Survey& survey,
                               std::span<const Value> inputs);

/// Whether the node is one that import kept without knowing its operator.
bool is_foreign(const Graph::Node& node);

}  // namespace weft::exporting
