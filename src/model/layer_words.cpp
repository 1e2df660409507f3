#include <algorithm>
#include <span>

#include "core/limits.h"
#include "model/context.h"
#include "weft/model/graph.h"
#include "weft/ops/catalogue.h"

namespace weft {
namespace {

/// The pieces between separators, the empty ones too.
std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, text.find_first_of(separators, start) - start));
  }
  return pieces;
}

/// Where an operator takes its weights through ports, as LSTM does, the word means its twin that owns them.
const Operator& layer_named(std::string_view word) {
  const Operator* twin = find_operator(fmt::format("{}Layer", word));
  return twin != nullptr ? *twin : operator_named(word);
}

}  // namespace

Graph graph_from_layers(std::string_view layers, const Shape& row) {
  Graph graph{.inputs = {{.name = "input", .shape = batch_dimensions(row)}}};
  std::string previous = graph.inputs.front().name;
  for (const std::string_view word : split(layers, " \t\r\n")) {
    if (word.empty()) continue;
    require_at_most(graph.nodes.size() + 1, max_nodes, "layers");
    const std::string id = std::to_string(graph.nodes.size());
    graph.nodes.push_back(in_context(fmt::format("layer {} \"{}\"", id, word), [&] {
      const std::vector<std::string_view> fields = split(word, ":");
      const Operator& entry = layer_named(fields.front());
      return Graph::Node{.id = id,
                         .operator_name = std::string(entry.name),
                         .inputs = {previous},
                         .attributes = entry.parse(std::span(fields).subspan(1))};
    }));
    previous = id;
  }
  if (graph.nodes.empty()) fail("the list of layers is empty: name some, as in \"dense:64 relu dense:10\"");
  graph.outputs = {{.name = "output", .source = previous}};
  return graph;
}

}  // namespace weft
