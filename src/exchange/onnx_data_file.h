#pragma once

#include <weft_onnx.pb.h>

#include <filesystem>
#include <limits>
#include <vector>

#include "weft/exchange/export.h"

namespace weft::exporting {

/// Protobuf's limit on a message, less room for what describes the tensors.
constexpr std::size_t most_inline_bytes = std::numeric_limits<int>::max() - (std::size_t{1} << 26);

/// The tensors that lie beside an ONNX file and not in it. The file is named after its contents, so it replaces none
/// that an earlier ONNX file needs.
class DataFile {
 public:
  DataFile(std::filesystem::path model, std::size_t inline_limit)
      : model_(std::move(model)), inline_limit_(inline_limit) {}
  /// Removes what it wrote, unless that is kept.
  ~DataFile();
  DataFile(const DataFile&) = delete;
  DataFile& operator=(const DataFile&) = delete;

  /// Gives each tensor's message. If they and a graph of this size are too large for one file, it writes the large
  /// ones.
  std::vector<onnx::TensorProto> store(const std::vector<Tensor>& tensors, std::size_t graph_bytes);
  void keep() { is_ours_ = false; }

  /// Empty if there is no need for one.
  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path folder() const { return model_.has_parent_path() ? model_.parent_path() : "."; }

 private:
  std::filesystem::path model_, path_;
  std::size_t inline_limit_;
  bool is_ours_ = false;
};

/// As `export_onnx`, with another limit on the ONNX file's own size.
ExportReport export_onnx_within(std::size_t bytes, const std::filesystem::path& path, const WeightedDesign& weighted);

}  // namespace weft::exporting
