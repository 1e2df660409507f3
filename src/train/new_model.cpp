#include "weft/train/new_model.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "data/examples.h"
#include "weft/random.h"

namespace weft {
namespace {

/// A list of single numbers counts as rows of one feature.
Shape row_of(const Dataset& data) { return data.inputs.rank() == 1 ? Shape{1} : data.inputs.shape().from(1); }

Loss loss_for_targets(const Dataset& data, const ModelOptions& options) {
  return options.loss.value_or(is_floating(data.targets.dtype()) ? Loss::mse : Loss::cross_entropy);
}

Loss loss_for_answers(const Dataset& data, const ModelOptions& options, const Shape& answer) {
  const Loss loss = loss_for_targets(data, options);
  return !options.loss && loss == Loss::cross_entropy && answer.elements() == 1 ? Loss::binary_cross_entropy : loss;
}

Shape answer_of(const Graph& graph) {
  const std::optional<TensorType> output = check_graph(graph).outputs.front();
  return output && !output->shape.empty() ? output->shape.from(1) : Shape();
}

Index outputs_for(const Dataset& data, Loss loss) {
  if (loss != Loss::cross_entropy || !has_one_target(data)) return data.targets.shape().from(1).elements();
  // Labels far beyond the number of rows are measurements or identifiers.
  const Index most = std::max<Index>(data.targets.size(0), 1000);
  return std::max<Index>(count_classes(data, most), 2);
}

void read_instead(Graph& graph, const std::string& old_name, const std::string& new_name) {
  for (Graph::Node& node : graph.nodes) {
    std::ranges::replace(node.inputs, old_name, new_name);
    for (Graph& body : node.bodies) read_instead(body, old_name, new_name);
  }
  for (Graph::Output& output : graph.outputs) output.source = output.source == old_name ? new_name : output.source;
}

void add_scaling(Graph& graph, double scale) {
  const auto sets_units = [](const Graph::Node& node) {
    return node.preprocessing || find_operator(node.operator_name) == find_operator("standardize");
  };
  if (scale == 1 || graph.inputs.empty() || std::ranges::any_of(graph.nodes, sets_units)) return;
  const std::string& input = graph.inputs.front().name;
  const std::string id = input + "_scaled";
  read_instead(graph, input, id);
  graph.nodes.insert(graph.nodes.begin(), {.id = id,
                                           .operator_name = "Linear",
                                           .inputs = {input},
                                           .attributes = {{"alpha", scale}},
                                           .preprocessing = true});
}

Graph in_type(Graph graph, const ModelOptions& options) {
  for (Graph::Input& input : graph.inputs) input.type = options.dtype.value_or(input.type);
  return graph;
}

}  // namespace

std::string default_layers(const Dataset& data, const ModelOptions& options) {
  require_targets(data);
  const Loss loss = loss_for_targets(data, options);
  const Shape row = row_of(data);

  std::string layers;
  const bool spatial = row.rank() >= 2 && row.rank() <= 4;
  Index side = spatial ? std::ranges::min(row.from(1)) : 0;
  for (Index channels = row[0] == 1 ? 8 : 16; side >= 8; channels = std::min<Index>(2 * channels, 64)) {
    const Index kernel = channels <= 16 && side >= 12 ? 5 : 3;
    layers += fmt::format("conv:{}:{} relu maxpool:2 ", channels, kernel);
    side = (side - kernel + 1) / 2;
  }
  // A dense classifier soon learns its rows by heart. In a regression, dropout's noise costs more than it saves.
  const std::string_view hidden = classifies(loss) ? "dropout:0.2 dense:64 relu " : "dense:64 relu ";
  const std::string_view second_dense = layers.empty() ? hidden : "";
  // Arrays come in any units, but initial weights and learning rates suit values near 1.
  return fmt::format("{}{}{}dense:128 relu {}dense:{}{}", data.scale == 1 ? "standardize " : "", layers,
                     row.rank() > 1 ? "flatten " : "", second_dense, outputs_for(data, loss),
                     classifies(loss) ? "" : " unstandardize");
}

Model new_model(std::string_view layers, const Dataset& data, const ModelOptions& options) {
  require_targets(data);
  const auto fits = [&](const Graph& graph) {
    try {
      const Shape answer = answer_of(graph);
      return targets_fit(data, loss_for_answers(data, options, answer), answer);
    } catch (const Error&) {
      return false;
    }
  };
  const Graph shaped = graph_from_layers(layers, row_of(data));
  const Graph flat = graph_from_layers(layers, {row_of(data).elements()});
  return new_model(!fits(shaped) && fits(flat) ? flat : shaped, data, options);
}

Model new_model(Graph graph, const Dataset& data, const ModelOptions& options) {
  require_targets(data);
  const Loss loss = loss_for_answers(data, options, answer_of(graph));
  add_scaling(graph, data.scale);
  seed(options.seed);
  return {in_type(std::move(graph), options), {.loss = loss, .classes = data.classes}};
}

Model continued_model(const Model& model, const Dataset& data, const ModelOptions& options) {
  Task task{.loss = options.loss.value_or(model.task().loss),
            .classes = data.classes.empty() ? model.task().classes : data.classes};
  return {in_type(model.graph(), options), std::move(task), model.network().state()};
}

}  // namespace weft
