#include "exchange/table_model.h"

#include <algorithm>

#include "model/draft.h"
#include "model/final_nodes.h"
#include "model/json.h"
#include "model/schema_format.h"
#include "weft/model/free_batch.h"

namespace weft {
namespace {

/// For a graph whose last activation is spelt in other operators, as a float64 sigmoid is.
Graph giving_logits(Graph graph, Loss loss) {
  Draft draft(std::move(graph), {});
  const auto add = [&](const char* name, std::vector<std::string> inputs) {
    return draft.graph.nodes.emplace_back(Graph::Node{draft.fresh_id("logits"), name, std::move(inputs)}).id;
  };
  const std::string chances = draft.graph.outputs.front().source;
  std::string logits = add("Log", {chances});
  if (loss == Loss::binary_cross_entropy) logits = add("Sub", {logits, add("Log1p", {add("Neg", {chances})})});
  draft.graph.outputs.front().source = logits;
  return std::move(draft.graph);
}

}  // namespace

std::optional<Schema> columns_taken(const Graph& graph, const TextMap& metadata) {
  const auto columns = metadata.find("weft.columns");
  if (columns == metadata.end() || graph.inputs.size() != 1) return {};
  const Graph::Input& input = graph.inputs.front();
  Schema schema = parse_schema(columns->second);
  const Dimensions wanted = batch_dimensions(row_of(schema));
  const bool fits = input.shape && input.shape->size() == wanted.size() && is_floating(input.type) &&
                    std::equal(wanted.begin() + 1, wanted.end(), input.shape->begin() + 1);
  return fits && !schema.features.empty() ? std::optional(std::move(schema)) : std::nullopt;
}

std::vector<std::string> classes_in(const TextMap& metadata) {
  const auto found = metadata.find("weft.classes");
  const Json list = parse_json(found == metadata.end() ? "[]" : found->second);
  std::vector<std::string> classes;
  for (const Json& name : as_list(list, "the classes")) classes.push_back(as_text(name, "each class"));
  return classes;
}

std::optional<Model> exported_table_model(const WeightedDesign& imported) {
  const TextMap& metadata = imported.design.metadata;
  if (!metadata.contains("weft.columns") || !metadata.contains("weft.loss") || imported.weights.empty()) return {};
  const DesignSet& set = imported.design.set_named("");
  Graph graph = sole_graph(set);
  const State weights = imported.weights_of(set, graph);
  Task task{.loss = loss_named(metadata.at("weft.loss")),
            .classes = classes_in(metadata),
            .schema = columns_taken(graph, metadata)};
  if (!task.schema || graph.outputs.size() != 1) return {};
  if (classifies(task.loss) && final_activation(graph) == nullptr) graph = giving_logits(std::move(graph), task.loss);
  const BatchedGraph batched = with_free_batch(graph, weights);
  return Model(batched.graph, std::move(task), batched.weights);
}

}  // namespace weft
