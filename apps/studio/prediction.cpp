#include <algorithm>
#include <array>

#include "studio/data.h"
#include "studio/models.h"
#include "studio/pictures.h"
#include "studio/routes.h"
#include "studio/studio.h"
#include "studio/values.h"
#include "weft/ops/arithmetic.h"

namespace weft::studio {
namespace {

constexpr Index max_maps = 32;
constexpr Index max_map_side = 64;
constexpr Index max_map_values = 1024;
constexpr std::size_t max_shown_layers = 48;

/// [channels, height, width], or else a list.
Tensor maps_of(const Tensor& result) {
  if (result.rank() == 3) return thinned(result.slice(0, 0, max_maps), 1, max_map_side);
  return result.reshape({-1}).slice(0, 0, max_map_values);
}

/// Undefined unless the weight can be seen as pictures. `input` is the shape of a row, where the layer reads all of it.
Tensor filters_of(const Tensor& weight, const std::optional<Shape>& input) {
  if (weight.rank() == 4) return maps_of(weight.slice(1, 0, 1).squeeze(1));
  if (weight.rank() != 2 || !input || input->rank() < 2 || weight.size(1) != input->elements()) return {};
  return filters_of(weight.reshape({weight.size(0), -1, (*input)[input->rank() - 2], input->back()}), {});
}

Json describe_layers(const Model& model, const Tensor& batch) {
  const CheckedGraph checked = check_graph(model.network().graph());
  Graph graph = checked.graph;
  graph.outputs.clear();
  std::vector<std::size_t> shown;
  for (std::size_t place = 0; place < graph.nodes.size() && shown.size() < max_shown_layers; ++place) {
    const std::optional<TensorType> result = checked.nodes[place].result();
    const bool has_rows = result && !result->shape.empty() && result->shape[0] == CheckedGraph::batch;
    if (!has_rows || graph.nodes[place].preprocessing || graph.nodes[place].inputs.empty()) continue;
    shown.push_back(place);
    graph.outputs.push_back({graph.nodes[place].id, graph.nodes[place].id});
  }
  Json layers = Json::array();
  if (shown.empty()) return layers;

  const Network network(graph, model.network().state());
  network.eval();
  const std::vector<Tensor> results = network.run(std::array{batch});
  std::optional<Shape> whole_input = batch.shape().from(1);
  for (const std::size_t place : shown) {
    const Graph::Node& node = graph.nodes[place];
    const Tensor result = results[layers.size()].slice(0, 0, 1).squeeze(0);
    Json layer{{"node", node.id}, {"operator", node.operator_name}, {"shape", json_of(result.shape())}};
    layer["maps"] = values_of(maps_of(result));
    if (const std::vector<Tensor> weights = network.node(node.id).parameters(); !weights.empty()) {
      const Tensor filters = filters_of(weights.front().detached(), std::exchange(whole_input, std::nullopt));
      if (filters.defined()) layer["filters"] = values_of(filters);
    }
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace

Json predict_row(Studio& studio, const Fields& request) {
  const DeviceScope on_host(Device::cpu(Threads::count(1)));
  std::optional<Dataset> data;
  if (request.has("data") && !request.has("run")) data = DataChoice(request["data"]).load({.part = DataPart::test});
  const Model model = chosen_model(studio, request, data ? &*data : nullptr);
  std::vector<double> numbers;
  for (const Json& number : as_list(request["row"], "the row")) {
    if (!number.is_number()) fail_expecting("a number", number, "each entry of the row");
    numbers.push_back(number.get<double>());
  }
  const Tensor batch = model.fit_rows(Tensor::from_values(numbers, {1, numbers.size()}).to(model.dtype()));
  Json answer{{"answer", list_of(model.predict(batch))}, {"classes", model.task().classes}};
  answer["layers"] = describe_layers(model, batch);
  return answer;
}

Json paint_picture(Studio& studio, const Fields& request) {
  const DeviceScope on_host(Device::cpu(Threads::count(1)));
  const std::shared_ptr<Training> training = studio.trainings.get(request.text("run"));
  const std::vector<Index> shape = training->record().picture_shape;
  if (shape.size() != 2) fail("this run does not learn a picture");
  const Tensor colours = training->model().predict(pixel_positions(shape[0], shape[1]));
  return picture_of((colours * 255 + 0.5).to(DType::uint8).reshape({shape[0], shape[1], 3}));
}

}  // namespace weft::studio
