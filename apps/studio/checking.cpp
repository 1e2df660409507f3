#include <algorithm>

#include "model/check_set.h"
#include "model/draft.h"
#include "studio/routes.h"
#include "studio/subject.h"

namespace weft::studio {
namespace {

using OptionalType = std::optional<TensorType>;

/// Tells which sizes follow free ones. Checking counts each free size as 64, so a second check, in which each is its
/// own multiple of that, shows which of them a size grows with.
class FreeSizes {
 public:
  FreeSizes(DesignSet set, const CheckedSet& checked) : grown_{.variables = checked.variables} {
    for (std::size_t graph = 0; graph < set.graphs.size(); ++graph) {
      for (std::size_t input = 0; input < set.graphs[graph].inputs.size(); ++input) {
        std::optional<Dimensions>& shape = set.graphs[graph].inputs[input].shape;
        shape = checked.graphs[graph].graph.inputs[input].shape;
        if (shape) std::ranges::for_each(*shape, [&](Dimension& size) { grow(size); });
      }
    }
    if (!names_.empty()) examine_graphs(set, grown_);
  }

  /// The second check's findings, or `first` where there was no need of one.
  const CheckedGraph& second(std::size_t graph, const CheckedGraph& first) const {
    return names_.empty() ? first : grown_.graphs[graph];
  }

  Json describe(const OptionalType& first, const OptionalType& second) const {
    if (!first) return nullptr;
    const Shape& grown = second && second->shape.rank() == first->shape.rank() ? second->shape : first->shape;
    Json shape = Json::array();
    for (int axis = 0; axis < grown.rank(); ++axis) shape.push_back(describe_size(first->shape[axis], grown[axis]));
    return {{"type", weft::name_of(first->type)}, {"shape", std::move(shape)}};
  }

  Json describe(const std::vector<OptionalType>& first, const std::vector<OptionalType>& second) const {
    Json list = Json::array();
    for (const OptionalType& type : first) {
      list.push_back(describe(type, list.size() < second.size() ? second[list.size()] : type));
    }
    return list;
  }

 private:
  static constexpr Index unit = CheckedGraph::batch;
  static constexpr Index first_factor = 2;

  void grow(Dimension& size) {
    const auto* name = std::get_if<std::string>(&size);
    if (name == nullptr) return;
    if (std::ranges::count(names_, *name) == 0) names_.push_back(*name);
    size = unit * (first_factor + (std::ranges::find(names_, *name) - names_.begin()));
  }

  Json describe_size(Index size, Index grown) const {
    if (size == grown) return size;
    const Index place = size > 0 && grown % size == 0 ? (grown / size) - first_factor : -1;
    if (place < 0 || place >= std::ssize(names_)) return "?";
    if (size == unit) return names_[place];
    if (size % unit == 0) return fmt::format("{}*{}", size / unit, names_[place]);
    return unit % size == 0 ? fmt::format("{}/{}", names_[place], unit / size) : "?";
  }

  std::vector<std::string> names_;
  CheckedSet grown_;
};

Json describe_faults(const std::vector<Fault>& faults) {
  Json list = Json::array();
  for (const auto& [subject, message] : faults) {
    // A place is `node "sum" (Add): ` or `input "x": `.
    const std::size_t name = message.find(fmt::format(" \"{}\"", subject));
    const std::size_t colon = name == std::string::npos ? name : message.find(": ", name + subject.size() + 3);
    const bool has_place =
        colon != std::string::npos && (message[colon - 1] == ')' || colon == name + subject.size() + 3);
    list.push_back({{"subject", subject}, {"cause", message.substr(has_place ? colon + 2 : 0)}, {"message", message}});
  }
  return list;
}

Json describe_input(const Graph::Input& input) {
  if (!input.shape) return nullptr;
  Json shape = Json::array();
  for (const Dimension& size : *input.shape) std::visit([&](const auto& held) { shape.push_back(held); }, size);
  return {{"type", weft::name_of(input.type)}, {"shape", std::move(shape)}};
}

bool has_free_batch(const Graph& graph) {
  return std::ranges::any_of(graph.inputs, [](const Graph::Input& input) {
    return input.shape && !input.shape->empty() && std::holds_alternative<std::string>(input.shape->front());
  });
}

/// `stored` is null for a document without weights.
Json describe_graph(const CheckedGraph& checked, const CheckedGraph& grown, const FreeSizes& sizes,
                    const StoredWeights* stored) {
  std::map<std::string_view, const Graph::Node*> written;
  for_each_node(checked.graph, [&](const Graph::Node& node) { written[node.id] = &node; });
  Json inputs = Json::object();
  for (const Graph::Input& input : checked.graph.inputs) inputs[input.name] = describe_input(input);

  const double rows = has_free_batch(checked.graph) ? CheckedGraph::batch : 1;
  Json nodes = Json::object();
  double flops = 0;
  for (std::size_t place = 0; place < checked.nodes.size(); ++place) {
    const CheckedGraph::Node& found = checked.nodes[place];
    const CheckedGraph::Node& second = grown.nodes.at(place);
    if (!written.contains(found.id)) continue;
    const Graph::Node& node = *written[found.id];
    Json& entry = nodes[found.id];
    entry["operator"] = node.operator_name;
    entry["results"] = sizes.describe(found.results, second.results);
    entry["parameters"] = found.parameters;
    entry["flops"] = found.flops / rows;
    Json& weights = entry["weights"] = Json::array();
    for (const Weight& weight : found.weights)
      weights.push_back({{"name", weight.name}, {"shape", json_of(weight.shape)}});
    if (stored != nullptr && !found.weights.empty()) entry["stored"] = stored->fit(found) ? "kept" : "fresh";
    // A loop's count takes in its body's.
    if (place < checked.graph.nodes.size()) flops += found.flops / rows;
    for (std::size_t body = 0; body < std::min(found.body_inputs.size(), second.body_inputs.size()); ++body) {
      const Json types = sizes.describe(found.body_inputs[body], second.body_inputs[body]);
      std::size_t port = 0;
      for (const Graph::Input& input : node.bodies[body].inputs)
        inputs[input.name] = port < types.size() ? types[port++] : Json();
    }
  }
  Json graph{{"outputs", sizes.describe(checked.outputs, grown.outputs)},
             {"parameters", checked.parameters},
             {"flops", flops},
             {"faults", describe_faults(checked.faults)}};
  graph["inputs"] = std::move(inputs);
  graph["nodes"] = std::move(nodes);
  return graph;
}

Json describe_set(const WeightedDesign& stored, const DesignSet& set, const CheckedSet& checked) {
  Json answer{{"variables", Json::object()}, {"graphs", Json::array()}, {"faults", describe_faults(checked.faults)}};
  for (const auto& [name, value] : checked.variables) answer["variables"][name] = json_of(value);
  const FreeSizes sizes(set, checked);
  Json& graphs = answer["graphs"];
  for (const CheckedGraph& graph : checked.graphs) {
    const StoredWeights weights(stored, set, set.graphs[graphs.size()]);
    graphs.push_back(
        describe_graph(graph, sizes.second(graphs.size(), graph), sizes, stored.weights.empty() ? nullptr : &weights));
  }
  for (std::size_t graph = 0; graph < set.graphs.size(); ++graph) {
    for (const Graph::Input& input : set.graphs[graph].inputs) {
      const std::optional<OutputPlace> buffer = find_output(set, input.buffer);
      if (buffer && !input.shape)
        graphs[graph]["inputs"][input.name] = graphs[buffer->graph]["outputs"][buffer->output];
    }
  }
  return answer;
}

}  // namespace

Json check_subject(Studio& studio, const Fields& request) {
  Json answer{{"sets", Json::array()}};
  std::optional<Subject> subject;
  try {
    subject.emplace(studio, request);
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    answer["faults"] = describe_faults({{"", error.what()}});
    return answer;
  }
  const Design& design = subject->stored.design;
  const CheckedDesign checked = examine_design(design);
  for (std::size_t set = 0; set < design.sets.size(); ++set) {
    answer["sets"].push_back(describe_set(subject->stored, design.sets[set], checked.sets[set]));
  }
  answer["faults"] = describe_faults(checked.faults);
  return answer;
}

}  // namespace weft::studio
