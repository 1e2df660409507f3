#pragma once

#include <weft_onnx.pb.h>

#include <filesystem>
#include <optional>
#include <string>

#include "weft/tensor.h"

// ONNX's element types and stored tensors.
namespace weft {

/// The type that ONNX gives this number, unless no tensor of ours can hold it.
std::optional<DType> dtype_from_onnx(Index number);
int onnx_number_of(DType type);
/// ONNX's name for any number, for messages: "bfloat16".
std::string onnx_type_name(Index number);

/// A tensor on the host. Every size that the message claims is checked before anything is allocated.
/// External data is read from inside `folder` alone, and refused if there is none.
Tensor tensor_from_onnx(const onnx::TensorProto& stored, const std::filesystem::path& folder = {});
Tensor tensor_from_onnx(const onnx::SparseTensorProto& stored, const std::filesystem::path& folder = {});

/// A message with no name, and the elements as raw data.
onnx::TensorProto tensor_to_onnx(const Tensor& tensor);

}  // namespace weft
