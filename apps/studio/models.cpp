#include "studio/models.h"

#include "cli/output.h"
#include "model/final_nodes.h"
#include "model/schema_format.h"
#include "studio/studio.h"
#include "studio/subject.h"
#include "weft/model/free_batch.h"
#include "weft/random.h"

namespace weft::studio {
namespace {

constexpr const char* loss_key = "studio.loss";
constexpr const char* classes_key = "studio.classes";
constexpr const char* baseline_key = "studio.baseline";
constexpr const char* columns_key = "studio.columns";

/// A design's answer is its output, so it classifies only if it ends in probabilities.
Task task_of(const Design& design, Graph graph) {
  const auto noted = [&](const char* key, const char* otherwise) {
    return design.metadata.contains(key) ? design.metadata.at(key) : std::string(otherwise);
  };
  const Graph::Node* last = final_activation(graph);
  const Loss loss = loss_named(noted(loss_key, "mse"));
  if (last == nullptr || last->operator_name == "LogSoftmax") return {.loss = classifies(loss) ? Loss::mse : loss};
  if (design.metadata.contains(loss_key) && !classifies(loss)) return {.loss = loss};
  Task task{.loss = last->operator_name == "Softmax" ? Loss::cross_entropy : Loss::binary_cross_entropy};
  const Json classes = parse_json(noted(classes_key, "[]"));
  for (const Json& name : as_list(classes, classes_key)) task.classes.push_back(as_text(name, "each class"));
  return task;
}

}  // namespace

Model chosen_model(Studio& studio, const Fields& request, const Dataset* data) {
  if (request.has("run")) return studio.trainings.get(request.text("run"))->model();
  const WeightedDesign weighted = Subject(studio, request).fitted_set();
  const DesignSet& set = weighted.design.sets.front();
  const Graph graph = sole_graph(set);
  require_one_input_and_output(graph);
  const State weights = weighted.weights_of(set, graph);
  if (data != nullptr) return weights.empty() ? new_model(graph, *data) : pretrained_model(graph, weights, *data);
  seed(0);
  const TextMap& metadata = weighted.design.metadata;
  Task task = task_of(weighted.design, graph);
  if (metadata.contains(columns_key)) task.schema = parse_schema(metadata.at(columns_key));
  // An imported graph's batch may be fixed, and a model's is free.
  const BatchedGraph batched = with_free_batch(graph, weights.empty() ? Network(graph).state() : weights);
  Model model(batched.graph, task, batched.weights);
  if (metadata.contains(baseline_key)) {
    const auto baseline = parse_json(metadata.at(baseline_key)).get<std::vector<double>>();
    if (std::ssize(baseline) == model.answer_shape().elements()) model.set_baseline(baseline);
  }
  return model;
}

bool knows_its_columns(Studio& studio, const Fields& request) {
  return request.has("run") || Subject(studio, request).fitted_set().design.metadata.contains(columns_key);
}

void note_task(Design& design, const Task& task) {
  design.metadata[loss_key] = weft::name_of(task.loss);
  if (!task.classes.empty()) design.metadata[classes_key] = text_of(task.classes);
  if (!task.baseline.empty()) design.metadata[baseline_key] = text_of(task.baseline);
  if (task.schema) design.metadata[columns_key] = weft::text_of(*task.schema);
}

void forget_classes(Design& design) {
  design.metadata.erase(classes_key);
  design.metadata.erase("weft.classes");
  design.metadata.erase(baseline_key);
}

Json json_of(const Score& score) {
  Json answer = cli::record_of(score);
  answer["beatsBaseline"] = score.beats_baseline();
  return answer;
}

}  // namespace weft::studio
