#include "data/units.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "data/batches.h"
#include "data/fit_columns.h"
#include "tensor/primitives.h"
#include "weft/autograd.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

/// Below this share of its mean, a channel's spread is only the rounding of the sums.
constexpr double least_spread = 1e-12;
/// A channel that is seldom set, such as a corner pixel, has a tiny deviation that would make its few values huge.
constexpr double most_channel_deviations = 5;

State statistics_of(const Tensor& array, std::span<const std::uint32_t> rows, Index batch_rows, double scale) {
  const NoGradients no_history;
  const DeviceScope on_host(host_device());
  const Index channels = array.size(1);
  const Index count = std::ssize(rows) * array.shape().from(2).elements();
  Batches batches(rows, batch_rows);
  const auto block = [&](Index batch) {
    return primitive::gather(array, batches.indices(batch), 0)
        .to(DType::float64)
        .reshape({batches.size(batch), channels, -1});
  };

  const Tensor zeros = Tensor::zeros({channels}, DType::float64);
  Tensor mean = zeros;
  for (Index batch = 0; batch < batches.count(); ++batch) mean += sum(block(batch), {0, 2}) / count;
  Tensor variance = zeros;
  Tensor farthest = zeros;
  for (Index batch = 0; batch < batches.count(); ++batch) {
    const Tensor squares = squared_difference(block(batch), mean.unsqueeze(1));
    variance += sum(squares, {0, 2}) / count;
    farthest = maximum(farthest, max(squares, {0, 2}));
  }
  const Tensor deviation = maximum(sqrt(variance), sqrt(farthest) / most_channel_deviations);
  // A constant channel's weights learn nothing, so they should meet small values if it ever changes.
  const Tensor widest = maximum(max(deviation), 1);
  return {{"mean", mean * scale},
          {"deviation", where(deviation > abs(mean) * least_spread, deviation, widest) * std::abs(scale)},
          {"rows_fitted", Tensor::from_scalar(static_cast<double>(rows.size()), {}, DType::int64)}};
}

/// What the raw inputs are multiplied by on their way to this node, if that is all that happens to them.
std::optional<double> scale_before(const Graph::Node& node, const Graph& graph) {
  if (node.inputs.front() == graph.inputs.front().name) return 1;
  const Graph::Node* scaling = scaling_node(graph);
  return scaling != nullptr && node.inputs.front() == scaling->id ? std::optional(scale_of(*scaling)) : std::nullopt;
}

const Tensor& measured_by(const Graph::Node& node, const Model& model, const Examples& examples) {
  if (node.operator_name == "Standardize") {
    if (scale_before(node, model.graph())) return examples.inputs;
    fail("node \"{}\" (Standardize) is fitted to the data, so it must come first: further on, use batchnorm", node.id);
  }
  if (node.id == model.graph().outputs.front().source && !classifies(model.task().loss)) return examples.targets;
  fail("node \"{}\" (Unstandardize) is fitted to the targets, so it must be the last node of a regression", node.id);
}

}  // namespace

Tensor tensor_of(const Module& part, std::string_view name) {
  const State state = part.state();
  return std::ranges::find(state, name, &NamedTensor::name)->tensor;
}

const Graph::Node* scaling_node(const Graph& graph) {
  const auto found = std::ranges::find_if(graph.nodes, [&](const Graph::Node& node) {
    const auto offset = node.attributes.find("beta");
    return node.preprocessing && node.operator_name == "Linear" &&
           node.inputs == std::vector{graph.inputs.front().name} &&
           (offset == node.attributes.end() || offset->second == AttributeValue(0.));
  });
  return found == graph.nodes.end() ? nullptr : &*found;
}

double scale_of(const Graph::Node& scaling) { return std::get<double>(scaling.attributes.at("alpha")); }

void fit_units(const Model& model, const Examples& examples, std::span<const std::uint32_t> rows) {
  fit_columns(model, examples, rows);
  for (const Graph::Node& node : model.graph().nodes) {
    if (node.operator_name != "Standardize" && node.operator_name != "Unstandardize") continue;
    const Module part = model.network().node(node.id);
    if (tensor_of(part, "rows_fitted").item() > 0) continue;
    const double scale = node.operator_name == "Standardize" ? scale_before(node, model.graph()).value_or(1) : 1;
    part.load_state(statistics_of(measured_by(node, model, examples), rows, model.prediction_batch(), scale));
  }
}

double loss_unit(const Model& model) {
  const Graph& graph = model.graph();
  const auto last = std::ranges::find(graph.nodes, "Unstandardize", &Graph::Node::operator_name);
  if (last == graph.nodes.end() || classifies(model.task().loss)) return 1;
  const DeviceScope on_host(host_device());
  const Tensor deviation =
      tensor_of(model.network().node(last->id), "deviation").to_host().to(DType::float64).unsqueeze(0);
  return mean_loss(model.task().loss, deviation, deviation * 0).item();
}

}  // namespace weft
