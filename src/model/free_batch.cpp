#include "weft/model/free_batch.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/fail.h"
#include "model/batch_sizes.h"
#include "weft/autograd.h"
#include "weft/model/network.h"

namespace weft {
namespace {

/// How many of the original's batches are tried at once.
constexpr Index trial_batches = 3;

bool starts_with(const Graph::Input& input, const Dimension& size) {
  return input.shape && !input.shape->empty() && input.shape->front() == size;
}

/// The shapes of the inputs, where the first size `batch` is `rows`.
CheckOptions shapes_for(const Graph& graph, const Dimension& batch, Index rows) {
  CheckOptions options;
  for (const Graph::Input& input : graph.inputs) {
    std::optional<Shape>& shape = options.shapes.emplace_back(stand_in_shape(input));
    if (shape && starts_with(input, batch)) (*shape)[0] = rows;
  }
  return options;
}

std::vector<Shape> known_shapes(const CheckOptions& options) {
  std::vector<Shape> shapes;
  for (const std::optional<Shape>& shape : options.shapes) {
    if (!shape) fail("an input has no shape");
    shapes.push_back(*shape);
  }
  return shapes;
}

void free_inputs(Graph& graph, const Dimension& batch) {
  for (Graph::Input& input : graph.inputs) {
    if (starts_with(input, batch) && std::holds_alternative<Index>(batch)) input.shape->front() = "batch";
  }
}

/// From 0 to 1, which suits pixels, labels and square roots alike. The thread's generator is left alone.
Tensor trial_values(const Shape& shape, DType type, std::mt19937& generator) {
  std::vector<float> values(shape.elements());
  std::uniform_real_distribution<float> uniform(0, is_floating(type) ? 1 : 2);
  for (float& value : values) value = is_floating(type) ? uniform(generator) : std::floor(uniform(generator));
  return Tensor::from_values(values, shape).to(type);
}

/// Whether `part` is the batch of this number in `whole`, along whichever axis grew.
bool is_part_of(const Tensor& whole, const Tensor& part, Index number) {
  // An output whose batch was squeezed away gets it back in front.
  const Tensor rows = whole.rank() == part.rank() + 1 ? part.unsqueeze(0) : part;
  if (whole.rank() != rows.rank()) return false;
  const int axis = static_cast<int>(std::ranges::mismatch(rows.shape(), whole.shape()).in1 - rows.shape().begin());
  if (axis == rows.rank() || whole.size(axis) != trial_batches * rows.size(axis)) return false;
  const Tensor found = whole.slice(axis, number * rows.size(axis), (number + 1) * rows.size(axis));
  if (found.shape() != rows.shape()) return false;
  const std::vector<double> expected = rows.to_vector<double>();
  double scale = 0;
  for (const double value : expected) scale = std::isfinite(value) ? std::max(scale, std::abs(value)) : scale;
  const double tolerance = !is_floating(part.dtype()) ? 0 : scale * (part.dtype() == DType::float16 ? 4e-3 : 1e-4);
  return std::ranges::equal(expected, found.to_vector<double>(), [&](double a, double b) {
    return a == b || std::abs(a - b) <= tolerance || (std::isnan(a) && std::isnan(b));
  });
}

bool answers_alike(const Network& original, const Network& freed, const std::vector<Shape>& shapes,
                   const std::vector<Shape>& larger) {
  const NoGradients no_history;
  original.eval();
  freed.eval();
  std::mt19937 generator;
  std::vector<Tensor> inputs;
  for (const Graph::Input& input : freed.graph().inputs) {
    inputs.push_back(trial_values(larger[inputs.size()], input.type, generator));
  }
  const std::vector<Tensor> together = freed(inputs);
  for (Index number = 0; number < trial_batches; ++number) {
    std::vector<Tensor> batch = inputs;
    for (std::size_t place = 0; place < batch.size(); ++place) {
      if (shapes[place] == larger[place]) continue;
      batch[place] = batch[place].slice(0, number * shapes[place][0], (number + 1) * shapes[place][0]);
    }
    const auto holds = [&](const Tensor& whole, const Tensor& part) { return is_part_of(whole, part, number); };
    if (!std::ranges::equal(together, original(batch), holds)) return false;
  }
  return true;
}

std::optional<Graph> rewritten(const CheckedGraph& checked, const State& weights, const Dimension& batch, Index rows) {
  const Network original(checked, weights);
  try {
    const std::vector<Shape> shapes = known_shapes(shapes_for(checked.graph, batch, rows));
    const std::vector<Shape> larger = known_shapes(shapes_for(checked.graph, batch, rows * trial_batches));
    Draft draft(checked.graph, {});
    rewrite_batch_sizes(draft, checked, shapes, larger);
    const CheckOptions one_row = shapes_for(checked.graph, batch, 1);
    free_inputs(draft.graph, batch);
    check_graph(draft.graph, one_row);
    if (answers_alike(original, Network(draft.graph, weights), shapes, larger)) return draft.graph;
  } catch (const Error&) {
    // Some node cannot take another batch.
  }
  return std::nullopt;
}

/// A layer would train on the statistics of single rows, so its stored ones become inputs, and stay.
void fix_statistics(Draft& draft, Graph& graph) {
  for (Graph::Node& node : std::exchange(graph.nodes, {})) {
    if (node.operator_name == "BatchNormalization" && node.inputs.size() == 1) {
      for (const std::string_view name : {"weight", "bias", "running_mean", "running_var"}) {
        const auto weight = draft.weights.extract(fmt::format("{}.{}", node.id, name));
        node.inputs.push_back(draft.fresh_id(weight.key()));
        graph.nodes.push_back(draft.stored_node(node.inputs.back(), weight.mapped(), !name.starts_with("running")));
      }
      draft.weights.erase(node.id + ".num_batches_tracked");
    }
    graph.nodes.push_back(std::move(node));
  }
}

BatchedGraph scanned(const CheckedGraph& checked, const State& weights, const Dimension& batch) {
  Draft draft(checked.graph, weights);
  Graph& graph = draft.graph;
  Graph::Node scan{.id = draft.fresh_id("rows"), .operator_name = "Scan"};
  Graph body{.nodes = std::exchange(graph.nodes, {}), .outputs = graph.outputs};
  const Attributes first_axis{{"axes", std::vector<Index>{0}}};
  TextMap new_names;
  std::vector<Graph::Node> entering;
  for (const Graph::Input& input : graph.inputs) {
    if (!starts_with(input, batch)) continue;
    scan.inputs.push_back(input.name);
    body.inputs.push_back({draft.fresh_id(input.name + ".row")});
    entering.push_back({draft.fresh_id(input.name + ".batch"), "Unsqueeze", {body.inputs.back().name}, first_axis});
    new_names[input.name] = entering.back().id;
  }
  read_instead(body, new_names);
  body.nodes.insert(body.nodes.begin(), entering.begin(), entering.end());
  fix_statistics(draft, body);
  for (std::size_t place = 0; place < graph.outputs.size(); ++place) {
    const std::optional<TensorType>& type = checked.outputs[place];
    std::string& source = body.outputs[place].source;
    if (type && !type->shape.empty() && type->shape[0] == 1) {
      body.nodes.push_back({draft.fresh_id(body.outputs[place].name + ".row"), "Squeeze", {source}, first_axis});
      source = body.nodes.back().id;
    }
    body.outputs[place].file.clear();
    graph.outputs[place].source = result_name(scan.id, place);
  }
  scan.attributes["num_scan_inputs"] = Index{std::ssize(scan.inputs)};
  scan.bodies.push_back(std::move(body));
  graph.nodes.push_back(std::move(scan));
  free_inputs(graph, batch);
  return {graph, draft.state(), /*row_by_row=*/true};
}

}  // namespace

BatchedGraph with_free_batch(const Graph& graph, const State& weights) {
  if (graph.inputs.empty() || !graph.inputs[0].shape || graph.inputs[0].shape->empty()) return {graph, weights};
  const DeviceScope on_host(host_device());
  const Dimension batch = graph.inputs[0].shape->front();
  const bool is_fixed = std::holds_alternative<Index>(batch);
  // A batch may be free in name only, with its one row written into a Reshape.
  if (!is_fixed && examine_graph(graph).faults.empty()) return {graph, weights};
  const Index rows = is_fixed ? std::get<Index>(batch) : 1;
  const CheckedGraph checked = check_graph(graph, shapes_for(graph, batch, rows));
  if (std::optional<Graph> freed = rewritten(checked, weights, batch, rows)) return {std::move(*freed), weights};
  if (rows != 1) {
    fail("input \"{}\" takes {}, and its first size cannot be freed: the graph does not answer each row by itself",
         graph.inputs[0].name, to_string(*graph.inputs[0].shape));
  }
  return scanned(checked, weights, batch);
}

}  // namespace weft
