#include "weft/train/new_model.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "data/examples.h"
#include "data/picture_shape.h"
#include "model/final_nodes.h"
#include "model/folding.h"
#include "train/model_inputs.h"
#include "train/new_head.h"
#include "train/picture_nodes.h"
#include "train/table_graph.h"
#include "weft/model/free_batch.h"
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

/// As [1000] or [1000, 1, 1].
bool is_one_list(const Shape& answer) { return !answer.empty() && std::ranges::max(answer) == answer.elements(); }

Index outputs_for(const Dataset& data, Loss loss) {
  if (loss != Loss::cross_entropy || !has_one_target(data)) return data.targets.shape().from(1).elements();
  if (data.schema && !data.classes.empty()) return std::ssize(data.classes);
  // Labels far beyond the number of rows are measurements or identifiers.
  const Index most = std::max<Index>(data.targets.size(0), 1000);
  return std::max<Index>(count_classes(data, most), 2);
}

void note(const ModelOptions& options, const std::string& text) {
  if (options.on_note) options.on_note(text);
}

/// Without labels, or with a final activation, it is the graph that tells whether it classifies.
Loss loss_for_trained(Graph graph, const Dataset& data, const ModelOptions& options, const Shape& answer) {
  const bool has_targets = data.targets.defined();
  if (has_targets && (options.loss || is_floating(data.targets.dtype()))) return loss_for_targets(data, options);
  if (const Graph::Node* activation = final_activation(graph)) {
    if (activation->operator_name == "Sigmoid") return Loss::binary_cross_entropy;
    if (is_one_list(answer)) return Loss::cross_entropy;
  }
  return has_targets ? loss_for_answers(data, options, answer) : options.loss.value_or(Loss::mse);
}

/// The graph as a model takes it: with its classes on one axis, and in the type that was asked for.
Graph finished(Draft draft, Loss loss, const ModelOptions& options) {
  if (const Shape answer = answer_of(draft.graph);
      loss == Loss::cross_entropy && answer.rank() > 1 && is_one_list(answer)) {
    std::string& source = draft.graph.outputs.front().source;
    draft.graph.nodes.push_back({draft.fresh_id("classes"), "Flatten", {source}});
    source = draft.graph.nodes.back().id;
  }
  Graph graph = check_graph(draft.graph).graph;
  if (options.dtype) convert_type(graph, *options.dtype);
  return graph;
}

Model table_model(Graph graph, const Dataset& data, ModelOptions options) {
  require_one_input_and_output(graph);
  Draft draft(std::move(graph), {});
  prepare_for_table(draft, *data.schema);
  const Shape answer = answer_of(draft.graph);
  const Loss loss = loss_for_answers(data, options, answer);
  const Index outputs = loss == Loss::cross_entropy ? std::ssize(data.classes) : 1;
  if (answer.elements() != outputs || (loss == Loss::binary_cross_entropy && data.classes.size() > 2)) {
    fail("{} holds {}, but the network gives {} for each row: end it with \"dense:{}\"{}", data.targets_name,
         data.classes.empty() ? "one number" : fmt::format("{} classes", data.classes.size()), answer,
         std::max<std::size_t>(data.classes.size(), 1),
         data.classes.empty() ? ", or for classes, choose --loss cross-entropy" : " and the loss cross-entropy");
  }
  add_table_nodes(draft, *data.schema, loss);
  // The columns come in float64 only if they need it.
  if (!options.dtype && data.inputs.dtype() == DType::float64) options.dtype = DType::float64;
  seed(options.seed);
  return {finished(std::move(draft), loss, options), {.loss = loss, .classes = data.classes, .schema = data.schema}};
}

void scale_for_trained(Draft& draft, const Dataset& data, const ModelOptions& options) {
  if (data.scale == 1) return;
  const bool takes_bytes = draft.graph.inputs.front().type == DType::uint8;
  if (options.scale_pixels.value_or(!takes_bytes && !shrinks_its_input(draft)) && add_scaling(draft, data.scale)) {
    note(options, fmt::format("The network gets pixels divided by {:g}", 1 / data.scale));
  } else {
    note(options, "The network gets raw pixels");
  }
}

/// How many classes the labels stand for, if they are not those of the model.
std::optional<Index> other_classes(const Model& model, const Dataset& data, Loss loss) {
  const bool are_labels = loss == Loss::cross_entropy || !is_floating(data.targets.dtype());
  if (!classifies(loss) || !has_one_target(data) || !are_labels) return std::nullopt;
  const Index classes = std::max(outputs_for(data, Loss::cross_entropy), std::ssize(data.classes));
  const Index outputs = model.answer_shape().elements();
  const bool fits = loss == Loss::cross_entropy ? outputs == classes : outputs == 1 && classes == 2;
  const std::vector<std::string>& known = model.task().classes;
  const bool is_renamed = !known.empty() && !data.classes.empty() && known != data.classes;
  return fits && !is_renamed ? std::nullopt : std::optional(classes);
}

}  // namespace

std::string default_layers(const Dataset& data, const ModelOptions& options) {
  require_targets(data);
  const Loss loss = loss_for_targets(data, options);
  if (data.schema) return default_table_layers(data, outputs_for(data, loss));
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
  const Shape row = data.schema ? encoded_row(*data.schema) : row_of(data);
  const Graph shaped = graph_from_layers(layers, row);
  const Graph flat = graph_from_layers(layers, {row.elements()});
  return new_model(!fits(shaped) && fits(flat) ? flat : shaped, data, options);
}

Model new_model(Graph graph, const Dataset& data, const ModelOptions& options) {
  require_targets(data);
  if (data.schema && (options.normalization || options.flip || options.shift)) {
    fail("{} is a table, so --normalize, --flip and --shift cannot apply", data.inputs_name);
  }
  if (data.schema) return table_model(std::move(graph), data, options);
  const Loss loss = loss_for_answers(data, options, answer_of(graph));
  Draft draft(std::move(graph), {});
  const bool is_scaled = options.scale_pixels.value_or(true) && add_scaling(draft, data.scale);
  ModelOptions chosen = options;
  // Scanners seldom fill the range of 16 bits.
  if (is_scaled && !options.normalization && data.inputs.dtype() == DType::uint16 && !has_channels_last(row_of(data))) {
    chosen.normalization = Normalization{Normalization::Kind::data};
  }
  add_normalization(draft, data, chosen);
  add_augmentation(draft, data, options);
  seed(options.seed);
  return {finished(std::move(draft), loss, options), {.loss = loss, .classes = data.classes}};
}

Model pretrained_model(const Graph& graph, const State& weights, const Dataset& data, const ModelOptions& options) {
  require_one_input_and_output(graph);
  if (data.targets.defined()) require_targets(data);
  if (data.inputs.rank() == 0) fail("{}: a single number holds no rows", data.inputs_name);
  Graph sized = graph;
  const bool had_free_sizes = fix_row_sizes(sized.inputs.front(), row_of(data));
  Draft draft(check_graph(sized, {.shapes = {stand_in_shape(sized.inputs.front(), /*free_size=*/1)}}).graph, weights);
  const bool is_half = draft.graph.inputs.front().type == DType::float16;
  if (is_half) {
    convert_type(draft.graph, DType::float32);
    for (auto& [name, values] : draft.weights)
      values = values.dtype() == DType::float16 ? values.to(DType::float32) : values;
  }
  if (had_free_sizes || is_half) fold_layers(draft);
  scale_for_trained(draft, data, options);
  const BatchedGraph batched = with_free_batch(draft.graph, draft.state());
  if (batched.row_by_row) note(options, "The network's batch cannot be freed, so it takes the rows one by one");
  draft = Draft(check_graph(batched.graph).graph, batched.weights);
  add_normalization(draft, data, options);

  ModelOptions typed = options;
  if (draft.graph.inputs.front().type == DType::uint8) typed.dtype = options.dtype.value_or(DType::float32);
  const Loss loss = loss_for_trained(draft.graph, data, options, answer_of(draft.graph));
  const bool knows_classes = std::ssize(data.classes) == std::max<Index>(answer_of(draft.graph).elements(), 2);
  return {finished(draft, loss, typed),
          {.loss = loss, .classes = knows_classes ? data.classes : std::vector<std::string>()},
          draft.state()};
}

Model continued_model(const Model& model, const Dataset& data, const ModelOptions& options) {
  require_targets(data);
  Task task{.loss = options.loss.value_or(model.task().loss),
            .classes = data.classes.empty() ? model.task().classes : data.classes,
            .schema = model.task().schema};
  Draft draft(model.graph(), model.network().state());
  if (const std::optional<Index> classes = other_classes(model, data, task.loss)) {
    if (*classes > 2 && !options.loss) task.loss = Loss::cross_entropy;
    task.classes = data.classes;
    const Index old_outputs = model.answer_shape().elements();
    const Index outputs = task.loss == Loss::cross_entropy ? *classes : 1;
    seed(options.seed);
    note(options,
         fmt::format("The data has other classes, so layer \"{}\" starts afresh, with {} outputs in place of {}",
                     replace_head(draft, old_outputs, outputs), outputs, old_outputs));
  }
  add_augmentation(draft, data, options);
  const Graph graph = finished(draft, task.loss, options);
  return {graph, std::move(task), draft.state()};
}

}  // namespace weft
