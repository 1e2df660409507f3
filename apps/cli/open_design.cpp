#include "cli/open_design.h"

#include "cli/files.h"
#include "cli/given_weights.h"
#include "core/fail.h"
#include "weft/exchange/onnx_import.h"
#include "weft/exchange/trace.h"
#include "weft/model/free_batch.h"

namespace weft::cli {

WeightedDesign open_design(const std::filesystem::path& path) {
  require_network(path);
  if (names_design(path)) return load_design(path);
  if (has_extension(path, ".onnx")) return read_onnx(path);
  if (has_extension(path, ".safetensors")) return answering_design(load_model(path));
  fail("{} is not named as a design (.weft), a model (.safetensors) or an ONNX file (.onnx)", path.string());
}

std::optional<std::string> free_batch_of_one(WeightedDesign& weighted) {
  std::vector<Graph>& graphs = weighted.design.sets.front().graphs;
  if (graphs.size() != 1) return {};
  Graph& graph = graphs.front();
  if (graph.inputs.empty()) return {};
  const std::optional<Dimensions>& shape = graph.inputs.front().shape;
  if (!shape || shape->size() < 2 || shape->front() != Dimension(1)) return {};
  try {
    BatchedGraph batched = with_free_batch(graph, weighted.weights);
    if (batched.row_by_row) fail("its rows are not computed apart");
    graph = std::move(batched.graph);
    weighted.weights = std::move(batched.weights);
  } catch (const Error& error) {
    return fmt::format("The batch stays fixed at 1: {}", error.what());
  }
  return {};
}

}  // namespace weft::cli
