#include <algorithm>

#include "exchange/free_sizes.h"
#include "exchange/script.h"
#include "model/context.h"
#include "model/json.h"
#include "model/schema_format.h"
#include "weft/exchange/trace.h"

namespace weft {

WeightedDesign trace_design(const TensorFunction& function, const std::vector<Graph::Input>& inputs,
                            const std::optional<Module>& module) {
  return in_context("cannot trace the function", [&] {
    std::vector<Script> scripts;
    with_probes(inputs, [&](const std::vector<Probe>& probes) {
      scripts.clear();
      for (const Probe& probe : probes) {
        scripts.push_back(
            capture_script(function, types_at(inputs, probe), {.is_training = module && module->is_training()}));
      }
    });
    return merge_scripts(scripts, inputs, module ? module->state() : State());
  });
}

WeightedDesign answering_design(const Model& model) {
  const Task& task = model.task();
  Graph graph = model.graph();
  TextMap metadata{{"weft.answer", classifies(task.loss) ? "probabilities" : "values"},
                   {"weft.loss", std::string(name_of(task.loss))}};
  if (task.schema) metadata["weft.columns"] = text_of(*task.schema);
  if (classifies(task.loss)) {
    metadata["weft.classes"] =
        nlohmann::json(task.classes).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    Graph::Output& output = graph.outputs.front();
    // The network stops short of a final softmax or sigmoid that the graph has.
    if (output.source == model.network().graph().outputs.front().source) {
      std::string id = "answer";
      while (std::ranges::count(graph.nodes, id, &Graph::Node::id) > 0 || id == graph.inputs.front().name) id += '_';
      graph.nodes.push_back({id, task.loss == Loss::cross_entropy ? "Softmax" : "Sigmoid", {output.source}});
      output.source = id;
    }
    output.name = "probabilities";
  }
  WeightedDesign weighted{design_of(std::move(graph)), model.network().state()};
  weighted.design.metadata = std::move(metadata);
  return weighted;
}

}  // namespace weft
