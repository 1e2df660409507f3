#include "studio/probe.h"

#include <algorithm>

#include "core/fail.h"
#include "model/draft.h"

namespace weft::studio {
namespace {

bool defines(const Graph& graph, const std::string& wire) {
  const auto is_read = [&](const std::string& id) { return wire == id || wire.substr(0, wire.rfind(':')) == id; };
  return std::ranges::any_of(graph.inputs, is_read, &Graph::Input::name) ||
         std::ranges::any_of(graph.nodes, is_read, &Graph::Node::id);
}

/// What carries the wire's value in `graph` itself, after adding outputs to the bodies on the way. Empty if the wire is
/// nowhere inside.
std::string bring_out(Graph& graph, const std::string& wire, const std::string& name) {
  if (defines(graph, wire)) return wire;
  for (Graph::Node& node : graph.nodes) {
    for (Graph& body : node.bodies) {
      const std::string inner = bring_out(body, wire, name);
      if (inner.empty()) continue;
      // The bodies of a branch give equally many results, so the other one gives an empty list.
      for (Graph& other : node.bodies) {
        if (&other == &body) continue;
        const std::string id = fmt::format("{}_{}", name, node.id);
        other.nodes.push_back({id, "Constant", {}, {{"value", 0.}, {"shape", std::vector<Index>{0}}}});
        other.outputs.push_back({name, id});
      }
      body.outputs.push_back({name, inner});
      return result_name(node.id, body.outputs.size() - 1);
    }
  }
  return "";
}

}  // namespace

void add_probe(Graph& graph, const std::string& wire, const std::string& name) {
  const std::string source = bring_out(graph, wire, name);
  if (source.empty()) fail("this run had no wire \"{}\": run the set again", wire);
  graph.outputs.push_back({name, source});
}

}  // namespace weft::studio
