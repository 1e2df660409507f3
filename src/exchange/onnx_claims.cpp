#include "exchange/onnx_claims.h"

#include <algorithm>
#include <string_view>
#include <unordered_set>

#include "core/fail.h"
#include "core/limits.h"
#include "exchange/onnx_tensor.h"

namespace weft {
namespace {

/// A few bytes can claim any number of zeros, and can do so many times.
constexpr double max_sparse_in_all = 1 << 28;

/// In floating point, which no product of sizes overflows. A negative size is refused when its tensor is read.
double claimed_elements(const google::protobuf::RepeatedField<std::int64_t>& sizes) {
  double elements = 1;
  for (const std::int64_t size : sizes) elements = size > 0 ? elements * static_cast<double>(size) : 0;
  return elements;
}

/// Protobuf's parser bounds how deep this goes.
struct Claims {
  void add(const onnx::GraphProto& graph) {
    nodes += graph.initializer_size() + graph.sparse_initializer_size();
    for (const auto& stored : graph.initializer()) add(stored);
    for (const auto& stored : graph.sparse_initializer()) add(stored);
    for (const auto& node : graph.node()) add(node);
  }

  void add(const onnx::NodeProto& node) {
    ++nodes;
    for (const auto& attribute : node.attribute()) {
      if (attribute.has_t()) add(attribute.t());
      if (attribute.has_sparse_tensor()) add(attribute.sparse_tensor());
      if (attribute.has_g()) add(attribute.g());
    }
  }

  void add(const onnx::SparseTensorProto& stored) { sparse_elements += claimed_elements(stored.dims()); }

  /// Many tensors may name the same bytes of another file.
  void add(const onnx::TensorProto& stored) {
    const std::optional<DType> type = dtype_from_onnx(stored.data_type());
    if (!type || stored.data_location() != onnx::TensorProto::EXTERNAL) return;
    external_bytes += claimed_elements(stored.dims()) * static_cast<double>(size_of(*type));
  }

  std::size_t nodes = 0;
  double sparse_elements = 0;
  double external_bytes = 0;
};

/// Older files list their stored tensors among the inputs.
std::size_t count_ends(const onnx::GraphProto& graph) {
  std::unordered_set<std::string_view> stored;
  for (const auto& tensor : graph.initializer()) stored.insert(tensor.name());
  return graph.output_size() +
         std::ranges::count_if(graph.input(), [&](const auto& input) { return !stored.contains(input.name()); });
}

}  // namespace

void require_modest_claims(const onnx::ModelProto& model) {
  Claims claims;
  claims.add(model.graph());
  for (const auto& function : model.functions()) {
    for (const auto& node : function.node()) claims.add(node);
  }
  require_at_most(claims.nodes, max_nodes, "nodes");
  require_at_most(count_ends(model.graph()), max_graph_ends, "inputs and outputs");
  if (claims.sparse_elements > max_sparse_in_all) {
    fail("its sparse tensors claim {} elements, past the limit of {}", claims.sparse_elements, max_sparse_in_all);
  }
  if (!fits_in_memory(static_cast<std::uint64_t>(std::min(claims.external_bytes, 0x1p63)))) {
    fail("its external data claims {:.1f} GB, which does not fit in memory", claims.external_bytes / 1e9);
  }
}

}  // namespace weft
