#include "cli/open_design.h"

#include <algorithm>

#include "cli/files.h"
#include "weft/exchange/onnx_import.h"
#include "weft/model/model.h"

namespace weft::cli {
namespace {

WeightedDesign answering_design(const Model& model) {
  Graph graph = model.network().graph();
  if (classifies(model.task().loss)) {
    std::string id = "answer";
    while (std::ranges::count(graph.nodes, id, &Graph::Node::id) > 0 || id == graph.inputs.front().name) id += '_';
    std::string& source = graph.outputs.front().source;
    graph.nodes.push_back({id, model.task().loss == Loss::cross_entropy ? "Softmax" : "Sigmoid", {source}});
    source = id;
  }
  return {design_of(std::move(graph)), model.network().state()};
}

}  // namespace

WeightedDesign open_design(const std::filesystem::path& path) {
  if (names_design(path)) return load_design(path);
  if (has_extension(path, ".onnx")) return read_onnx(path);
  if (has_extension(path, ".safetensors")) return answering_design(load_model(path));
  fail("{} is not named as a design (.weft), a model (.safetensors) or an ONNX file (.onnx)", path.string());
}

}  // namespace weft::cli
