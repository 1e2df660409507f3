#include "exchange/onnx_data_file.h"

#include <string_view>

#include "core/axes.h"
#include "core/fail.h"
#include "core/hash.h"
#include "exchange/onnx_tensor.h"
#include "io/confined_path.h"
#include "weft/io/atomic_file.h"

namespace weft::exporting {
namespace {

/// Smaller tensors stay in the graph, where runtimes need those that are shapes.
constexpr std::size_t least_external_bytes = 1024;
/// A page, so that a runtime can map each tensor.
constexpr Index external_alignment = 4096;

onnx::TensorProto external_tensor(const Tensor& tensor, const std::string& location, Index offset) {
  onnx::TensorProto stored;
  stored.set_data_type(onnx_number_of(tensor.dtype()));
  stored.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  stored.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, text] : {std::pair("location", location),
                                  {"offset", std::to_string(offset)},
                                  {"length", std::to_string(tensor.bytes().size())}}) {
    onnx::StringStringEntryProto& entry = *stored.add_external_data();
    entry.set_key(key);
    entry.set_value(text);
  }
  return stored;
}

}  // namespace

DataFile::~DataFile() {
  if (std::error_code ignored; is_ours_) std::filesystem::remove(path_, ignored);
}

std::vector<onnx::TensorProto> DataFile::store(const std::vector<Tensor>& tensors, std::size_t graph_bytes) {
  std::vector<Tensor> packed;
  std::size_t total = graph_bytes;
  for (const Tensor& tensor : tensors)
    total += packed.emplace_back(tensor.detached().to_host().contiguous()).bytes().size();
  std::vector<onnx::TensorProto> stored;
  if (total <= inline_limit_) {
    for (const Tensor& tensor : packed) stored.push_back(tensor_to_onnx(tensor));
    return stored;
  }

  Hash hash;
  for (const Tensor& tensor : packed) {
    hash.add(
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()}));
  }
  const std::string name = fmt::format("{}.{:016x}.data", model_.stem().string(), hash.value());
  path_ = path_inside(model_.parent_path(), name);
  is_ours_ = !std::filesystem::exists(path_);
  AtomicFile file(path_);
  Index end = 0;
  for (const Tensor& tensor : packed) {
    if (tensor.bytes().size() < least_external_bytes) {
      stored.push_back(tensor_to_onnx(tensor));
      continue;
    }
    const Index offset = round_up(end, external_alignment);
    file.write(std::string(static_cast<std::size_t>(offset - end), '\0'));
    file.write(tensor.bytes());
    stored.push_back(external_tensor(tensor, name, offset));
    end = offset + std::ssize(tensor.bytes());
  }
  file.commit();
  return stored;
}

}  // namespace weft::exporting
