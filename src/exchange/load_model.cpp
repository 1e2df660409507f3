#include <algorithm>

#include "exchange/table_model.h"
#include "model/context.h"
#include "model/extension.h"
#include "model/final_nodes.h"
#include "model/model_file.h"
#include "model/rows.h"
#include "weft/exchange/onnx_import.h"
#include "weft/train/new_model.h"

namespace weft {
namespace {

/// With no data to tell, the file itself must give the shape of a row.
Shape stated_row(const Graph::Input& input) {
  const auto is_fixed = [](const Dimension& size) { return std::holds_alternative<Index>(size); };
  if (!input.shape || input.shape->empty() || !std::all_of(input.shape->begin() + 1, input.shape->end(), is_fixed)) {
    fail(
        "input \"{}\" takes {}, but a model's rows have one shape: fix it by your data, with `weft train FILE --data "
        "... --epochs 0` or with pretrained_model",
        input.name, input.shape ? to_string(*input.shape) : "any shape");
  }
  return input.row();
}

Model model_of_design(const WeightedDesign& weighted, bool is_imported) {
  if (!is_imported && weighted.weights.empty()) {
    fail("it is a design, which has no weights: `weft train` makes a model of it");
  }
  weighted.require_weights_used();
  if (const std::optional<Model> table = exported_table_model(weighted)) return *table;
  const DesignSet& set = weighted.design.set_named("");
  const Graph graph = is_imported ? set.graphs.front() : sole_graph(set);
  require_one_input_and_output(graph);
  const Tensor no_data = Tensor::zeros({}).broadcast_to(batch_of(1, stated_row(graph.inputs.front())));
  return pretrained_model(graph, weighted.weights_of(set, graph), {.inputs = no_data});
}

}  // namespace

Model load_model(const std::filesystem::path& path) {
  if (has_extension(path, ".pth") || has_extension(path, ".pt")) {
    fail("{0} holds weights, but no network: `weft train` makes a model of a design and --weights {0}", path.string());
  }
  const bool is_onnx = has_extension(path, ".onnx");
  if (!is_onnx && !has_extension(path, ".weft")) return read_model(path);
  const WeightedDesign weighted = is_onnx ? read_onnx(path) : load_design(path);
  return in_context(fmt::format("cannot load {}", path.string()), [&] { return model_of_design(weighted, is_onnx); });
}

}  // namespace weft
