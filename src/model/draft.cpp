#include "model/draft.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <unordered_set>

#include "core/fail.h"
#include "model/weight_owners.h"

namespace weft {
namespace {

/// What still reads well on a design's line. Integers get more room, since checking cannot see a Parameter's values.
constexpr Index most_listed_floats = 64;
constexpr Index most_listed_integers = 1024;
constexpr std::size_t longest_id = 120;

using NameSet = std::unordered_set<std::string>;

void keep_needed(Graph& graph, NameSet& needed) {
  const auto need = [&](const std::string& source) {
    needed.insert(source);
    needed.insert(source.substr(0, source.rfind(':')));
  };
  for (const Graph::Output& output : graph.outputs) need(output.source);
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!needed.contains(node->id)) continue;
    std::ranges::for_each(node->inputs, need);
    for (const auto& wire : node->wires) need(wire.second);
    for (Graph& body : node->bodies) keep_needed(body, needed);
  }
  std::erase_if(graph.nodes, [&](const Graph::Node& node) { return !needed.contains(node.id); });
}

}  // namespace

void read_instead(Graph& graph, const TextMap& new_names) {
  for_each_source(graph, [&](std::string& source) {
    if (const auto found = new_names.find(source); found != new_names.end()) source = found->second;
  });
}

std::unordered_map<std::string, Index> count_readers(const Graph& graph) {
  std::unordered_map<std::string, Index> counts;
  for_each_source(graph, [&](const std::string& source) { ++counts[source]; });
  return counts;
}

std::string result_name(const std::string& id, std::size_t port) {
  return port == 0 ? id : fmt::format("{}:{}", id, port);
}

std::optional<Shape> stand_in_shape(const Graph::Input& input, Index free_size) {
  if (!input.shape || input.shape->size() > max_rank) return std::nullopt;
  Shape shape;
  for (const Dimension& size : *input.shape) {
    shape.push_back(std::holds_alternative<Index>(size) ? std::get<Index>(size) : free_size);
  }
  return shape;
}

AttributeValue attribute_of(const Tensor& values) {
  return is_floating(values.dtype()) ? AttributeValue(values.to_vector<double>()) : values.to_vector<Index>();
}

double shortest_double(float number) {
  const std::string text = fmt::format("{}", number);
  double wide = number;
  std::from_chars(text.data(), text.data() + text.size(), wide);
  return static_cast<float>(wide) == number ? wide : number;
}

Draft::Draft(Graph first, const State& state) : graph(std::move(first)) {
  for (const NamedTensor& entry : state) weights.emplace(entry.name, entry.tensor);
  for (const Graph::Input& input : graph.inputs) reserve(input.name);
  for_each_node(graph, [&](const Graph::Node& node) {
    reserve(node.id);
    for (const Graph& body : node.bodies) {
      for (const Graph::Input& input : body.inputs) reserve(input.name);
    }
  });
}

void Draft::reserve(const std::string& name) {
  taken_.try_emplace(name, 1);
  taken_.try_emplace(name.substr(0, name.rfind(':')), 1);
}

std::string Draft::fresh_id(std::string_view wish) {
  std::string stem;
  for (const char letter : wish.substr(wish.size() - std::min(wish.size(), longest_id))) {
    if (letter == '/' || letter == '.') {
      if (!stem.empty() && stem.back() != '.') stem += '.';
    } else {
      stem += std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' ? letter : '_';
    }
  }
  if (stem.empty()) stem = "node";
  std::string id = stem;
  while (!taken_.try_emplace(id, 1).second) id = fmt::format("{}_{}", stem, ++taken_[stem]);
  return id;
}

Graph::Node Draft::stored_node(const std::string& id, const Tensor& values, bool trainable) {
  const bool floating = is_floating(values.dtype());
  Attributes attributes{{"shape", std::vector<Index>(values.shape().begin(), values.shape().end())},
                        {"type", std::string(name_of(values.dtype()))}};
  if ((trainable && floating) || values.elements() > (floating ? most_listed_floats : most_listed_integers)) {
    attributes["trainable"] = trainable && floating;
    weights[id + ".weight"] = values;
    return {.id = id, .operator_name = "Parameter", .attributes = std::move(attributes)};
  }
  AttributeValue& listed = attributes["value"] = attribute_of(values);
  if (values.dtype() == DType::float32) {
    for (double& number : std::get<std::vector<double>>(listed)) number = shortest_double(static_cast<float>(number));
  }
  return {.id = id, .operator_name = "Constant", .attributes = std::move(attributes)};
}

Tensor Draft::stored_values(const Graph::Node& node) const {
  if (!node.wires.empty() || !node.formulas.empty()) return {};
  if (node.operator_name == "Parameter") {
    const auto found = weights.find(node.id + ".weight");
    return found == weights.end() ? Tensor() : found->second;
  }
  if (node.operator_name != "Constant") return {};
  const DeviceScope on_host(host_device());
  const Operator& entry = operator_named("Constant");
  return entry({.inputs = {}, .attributes = entry.complete(node.attributes)}).front();
}

void Draft::prune() {
  NameSet needed;
  keep_needed(graph, needed);
  const WeightOwners owners(graph);
  std::erase_if(weights, [&](const auto& weight) { return !owners.claim(weight.first); });
}

State Draft::state() const {
  State state;
  for (const auto& [name, tensor] : weights) state.push_back({name, tensor});
  return state;
}

}  // namespace weft
