#include "exchange/import_values.h"

#include "core/fail.h"
#include "exchange/onnx_notes.h"
#include "model/draft.h"

namespace weft::importing {

Graph::Input input_of(const onnx::ValueInfoProto& value) {
  if (!value.type().has_tensor_type()) fail("sequences, maps, optional and sparse values are not supported");
  const auto& tensor = value.type().tensor_type();
  const std::optional<DType> type = dtype_from_onnx(tensor.elem_type());
  if (!type) fail("the element type {} is not supported", onnx_type_name(tensor.elem_type()));
  Graph::Input input{.name = value.name(), .type = *type};
  if (!tensor.has_shape()) return input;
  input.shape.emplace();
  for (const auto& size : tensor.shape().dim()) {
    if (size.has_dim_value() && size.dim_value() >= 0) {
      input.shape->emplace_back(size.dim_value());
    } else if (!size.dim_param().empty() && !size.dim_param().starts_with('=')) {
      input.shape->emplace_back(size.dim_param());
    } else {
      input.shape->emplace_back(input.shape->empty() ? "batch" : fmt::format("size{}", input.shape->size()));
    }
  }
  return input;
}

Tensor constant_of(const std::string& name, const onnx::AttributeProto& value, const std::filesystem::path& folder) {
  if (name == "value") return tensor_from_onnx(value.t(), folder);
  if (name == "sparse_value") return tensor_from_onnx(value.sparse_tensor(), folder);
  if (name == "value_float") return Tensor::from_values<float>({value.f()}, {});
  if (name == "value_int") return Tensor::from_values<Index>({value.i()}, {});
  if (name == "value_floats") {
    return Tensor::from_values<float>({value.floats().begin(), value.floats().end()}, {value.floats_size()});
  }
  if (name == "value_ints") {
    return Tensor::from_values<Index>({value.ints().begin(), value.ints().end()}, {value.ints_size()});
  }
  fail("the attribute \"{}\" is not supported", name);
}

AttributeValue value_of(const std::string& name, const onnx::AttributeProto& value,
                        const std::filesystem::path& folder) {
  using Kind = onnx::AttributeProto;
  switch (value.type()) {
    case Kind::FLOAT: return shortest_double(value.f());
    case Kind::INT: return Index{value.i()};
    case Kind::STRING: return value.s();
    case Kind::INTS: return std::vector<Index>(value.ints().begin(), value.ints().end());
    case Kind::STRINGS: return fmt::format("{}", fmt::join(value.strings(), ","));
    case Kind::TENSOR: return attribute_of(tensor_from_onnx(value.t(), folder));
    case Kind::FLOATS: {
      std::vector<double> numbers;
      for (const float number : value.floats()) numbers.push_back(shortest_double(number));
      return numbers;
    }
    default: fail("the attribute \"{}\" is of a kind that is not supported", name);
  }
}

TextMap metadata_of(const onnx::ModelProto& model) {
  TextMap metadata;
  for (const auto& entry : model.metadata_props()) metadata[entry.key()] = entry.value();
  if (!model.doc_string().empty()) metadata.emplace(onnx_notes::doc_string, model.doc_string());
  if (!model.domain().empty()) metadata.emplace(onnx_notes::model_domain, model.domain());
  if (model.model_version() != 0) metadata.emplace(onnx_notes::model_version, std::to_string(model.model_version()));
  return metadata;
}

}  // namespace weft::importing
