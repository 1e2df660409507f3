#pragma once

#include <weft_onnx.pb.h>

#include "weft/model/schema.h"

// A table model's ONNX file starts with nodes that make its matrix of raw rows from an input for each column. Weft's
// tensors hold no text, so import takes those nodes off again.
namespace weft {

/// In the metadata, beside `rows_key`: a hash of those inputs and nodes.
constexpr std::string_view front_key = "weft.rows.hash";

/// The inputs and nodes, with one output, which is declared as `rows` is and has its name if no column does.
onnx::GraphProto column_front(const Schema& schema, const onnx::ValueInfoProto& rows);
/// Puts the front in place of the model's one input, which must be its output.
void put_column_front(onnx::ModelProto& model, const onnx::GraphProto& front);
/// Undoes that, unless another program has changed the front.
void take_column_front(onnx::ModelProto& model);

}  // namespace weft
