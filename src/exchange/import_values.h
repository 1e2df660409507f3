#pragma once

#include "exchange/onnx_tensor.h"
#include "weft/model/graph.h"

// The parts of an ONNX file that mean the same wherever they stand. Each throws what is unsupported.
namespace weft::importing {

Graph::Input input_of(const onnx::ValueInfoProto& value);
/// What a Constant node with this attribute gives.
Tensor constant_of(const std::string& name, const onnx::AttributeProto& value, const std::filesystem::path& folder);
/// Any attribute but a graph. A tensor becomes its elements, and strings are joined with commas.
AttributeValue value_of(const std::string& name, const onnx::AttributeProto& value,
                        const std::filesystem::path& folder);
TextMap metadata_of(const onnx::ModelProto& model);

}  // namespace weft::importing
