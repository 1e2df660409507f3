#include "exchange/join_graphs.h"

#include <algorithm>
#include <set>

#include "exchange/export_graph.h"
#include "model/context.h"
#include "model/feeds.h"
#include "weft/model/network.h"
#include "weft/model/sources.h"
#include "weft/random.h"

namespace weft {
namespace {

bool are_alike(const Graph::Input& a, const Graph::Input& b) {
  return a.shape == b.shape && a.type == b.type && a.buffer == b.buffer &&
         a.source.has_value() == b.source.has_value() &&
         (!a.source || (a.source->kind == b.source->kind && a.source->attributes == b.source->attributes));
}

void put_prefix(Graph& graph, const std::string& prefix) {
  for_each_source(graph, [&](std::string& source) { source = source.empty() ? "" : prefix + source; });
  for_each_node(graph, [&](Graph::Node& node) {
    node.id = prefix + node.id;
    for (Graph& body : node.bodies) {
      for (Graph::Input& input : body.inputs) input.name = prefix + input.name;
    }
  });
}

/// Its inputs become nodes that read the joined graph's inputs and outputs.
void append(Graph& joined, Graph graph, const std::string& prefix) {
  put_prefix(graph, prefix);
  for (Graph::Input& input : graph.inputs) {
    const std::string id = prefix + input.name;
    const auto feeder = std::ranges::find(joined.outputs, input.buffer, &Graph::Output::name);
    const auto namesake = std::ranges::find(joined.inputs, input.name, &Graph::Input::name);
    if (feeder == joined.outputs.end() && (namesake == joined.inputs.end() || !are_alike(*namesake, input))) {
      if (namesake != joined.inputs.end()) input.name = prefix.substr(0, prefix.size() - 1) + '/' + input.name;
      joined.inputs.push_back(input);
    }
    joined.nodes.push_back({id,
                            "Cast",
                            {feeder != joined.outputs.end() ? feeder->source : input.name},
                            {{"to", std::string(name_of(input.type))}}});
  }
  std::ranges::move(graph.nodes, std::back_inserter(joined.nodes));
  std::ranges::move(graph.outputs, std::back_inserter(joined.outputs));
}

/// As a run would fill them, or else as they are stored if an unknown operator hides the layers' shapes.
State weights_for(const WeightedDesign& weighted, const DesignSet& set, const Graph& graph,
                  const CheckedGraph& checked) {
  if (!checked.faults.empty()) return weighted.weights_of(set, graph);
  const bool starts_at_random = weighted.weights.empty() && weighted.design.weights.empty();
  return (starts_at_random ? Network(checked) : Network(checked, weighted.weights_of(set, graph))).state();
}

}  // namespace

Draft join_graphs(const WeightedDesign& weighted, const DesignSet& set, const TextMap& overrides) {
  const auto active = std::ranges::count(set.graphs, true, &Graph::active);
  if (active == 0) fail("there is no active graph");
  CheckedSet checked{.variables = variables_and_sizes(set, overrides)};
  examine_graphs(set, checked, [](std::size_t, std::size_t) { return std::optional<Shape>(); });
  std::set<std::string> foreign;
  for (const Graph& graph : set.graphs) {
    for_each_node(graph, [&](const Graph::Node& node) {
      if (exporting::is_foreign(node)) foreign.insert(node.id);
    });
  }
  std::vector<Fault> faults = faults_of(set, checked);
  std::erase_if(faults, [&](const Fault& fault) { return foreign.contains(fault.subject); });
  throw_faults(faults);
  weighted.require_weights_used();

  seed(0);
  Graph joined;
  State weights;
  for (std::size_t place = 0; place < set.graphs.size(); ++place) {
    const Graph& graph = set.graphs[place];
    if (!graph.active) continue;
    const std::string prefix =
        active == 1 ? "" : fmt::format("{}.", graph.name.empty() ? std::to_string(place) : graph.name);
    for (const NamedTensor& weight : weights_for(weighted, set, graph, checked.graphs[place])) {
      weights.push_back({prefix + weight.name, weight.tensor});
    }
    if (active == 1) {
      joined = checked.graphs[place].graph;
    } else {
      append(joined, checked.graphs[place].graph, prefix);
    }
  }
  return {std::move(joined), weights};
}

}  // namespace weft
