#include "train/table_graph.h"

#include <algorithm>

#include "core/fail.h"
#include "model/schema_format.h"

namespace weft {
namespace {

/// In days.
std::vector<double> periods_of(Feature::Kind kind) {
  constexpr double year = 365.2425, week = 7, day = 1;
  switch (kind) {
    case Feature::Kind::date: return {year, week};
    case Feature::Kind::time: return {year, week, day};
    case Feature::Kind::time_of_day: return {day};
    default: return {};
  }
}

Attributes encoding_of(const Schema& schema) {
  std::vector<Index> categories, flagged, cyclic;
  std::vector<double> periods;
  for (const Feature& feature : schema.features) {
    const Index column = std::ssize(categories);
    categories.push_back(std::ssize(feature.categories));
    if (feature.flags_missing) flagged.push_back(column);
    for (const double period : periods_of(feature.kind)) {
      cyclic.push_back(column);
      periods.push_back(period);
    }
  }
  if (std::ranges::max(categories) == 0) categories.clear();
  return {{"categories", categories}, {"flagged", flagged}, {"cyclic", cyclic}, {"periods", periods}};
}

bool is_one_of(const Graph::Node& node, std::initializer_list<std::string_view> names) {
  const Operator* entry = find_operator(node.operator_name);
  return entry != nullptr && std::ranges::count(names, entry->name) > 0;
}

/// Whether the node is one that an earlier table gave the design, or does the job of one.
bool is_repeated(const Graph::Node& node, const Graph& graph) {
  if (node.inputs.empty()) return false;
  const bool is_first = node.inputs.front() == graph.inputs.front().name;
  const bool is_last = node.id == graph.outputs.front().source;
  return (is_first && is_one_of(node, {"Standardize", "Changes", "EncodeColumns"})) ||
         (is_last && (is_one_of(node, {"Unstandardize"}) || (node.preprocessing && is_one_of(node, {"Add"}))));
}

/// A final activation says which range the answers have, which scaling would undo.
bool ends_in_activation(const Graph& graph) {
  const auto last = std::ranges::find(graph.nodes, graph.outputs.front().source, &Graph::Node::id);
  return last != graph.nodes.end() && is_one_of(*last, {"Sigmoid", "Tanh", "Relu", "Softplus"});
}

}  // namespace

Shape encoded_row(const Schema& schema) {
  Index width = 0;
  for (const Feature& feature : schema.features) {
    width += std::max<Index>(std::ssize(feature.categories), 1) + (feature.flags_missing ? 1 : 0) +
             (2 * std::ssize(periods_of(feature.kind)));
  }
  return schema.window > 0 ? Shape{schema.window, width} : Shape{width};
}

std::string default_table_layers(const Dataset& data, Index outputs) {
  // A recurrent layer starts from the latest rows, where a dense one would learn the noise of them all by heart.
  if (data.schema->window > 0) return fmt::format("gru:32 dense:{}", outputs);
  return fmt::format("dense:128 relu dropout:0.2 dense:64 relu dense:{}", outputs);
}

void prepare_for_table(Draft& draft, const Schema& schema) {
  Graph& graph = draft.graph;
  bool took_raw_rows = false;
  const auto repeated = [&](const Graph::Node& node) { return is_repeated(node, graph); };
  for (auto node = graph.nodes.end(); (node = std::ranges::find_if(graph.nodes, repeated)) != graph.nodes.end();) {
    took_raw_rows = took_raw_rows || is_one_of(*node, {"EncodeColumns"});
    const TextMap bypass{{node->id, node->inputs.front()}};
    graph.nodes.erase(node);
    read_instead(graph, bypass);
  }
  std::erase_if(graph.nodes,
                [](const Graph::Node& node) { return node.preprocessing && is_one_of(node, {"LastValue"}); });

  // A design's layers take their sizes from their input, so only its arrangement need be kept.
  Graph::Input& input = graph.inputs.front();
  const Shape row = encoded_row(schema);
  const std::optional<Shape> own = stand_in_shape(input, /*free_size=*/0);
  if (!took_raw_rows && own && !own->empty() && own->from(1).elements() == row.elements()) return;
  input.shape = batch_dimensions(!took_raw_rows && own && own->rank() == 2 ? Shape{row.elements()} : row);
}

void add_table_nodes(Draft& draft, const Schema& schema, Loss loss) {
  Graph& graph = draft.graph;
  const std::string input = graph.inputs.front().name;
  std::vector<Graph::Node> added;
  const auto add = [&](std::string_view id, const char* name, std::vector<std::string> inputs, Attributes attributes) {
    added.push_back({.id = draft.fresh_id(id),
                     .operator_name = name,
                     .inputs = std::move(inputs),
                     .attributes = std::move(attributes),
                     .preprocessing = true});
    return added.back().id;
  };

  std::string source = schema.window > 0 ? add("changes", "Changes", {input}, {}) : input;
  source = add("columns", "EncodeColumns", {source}, encoding_of(schema));
  const Shape row = encoded_row(schema);
  if (const Shape wanted = graph.inputs.front().row(); wanted != row) {
    std::vector<Index> sizes{0};
    sizes.insert(sizes.end(), wanted.begin(), wanted.end());
    const bool has_channels_first = row.rank() == 2 && wanted == Shape{row[1], row[0]};
    source = has_channels_first ? add("channels", "Transpose", {source}, {{"perm", std::vector<Index>{0, 2, 1}}})
                                : add("rows", "Reshape", {source}, {{"shape", sizes}});
  }
  read_instead(graph, {{input, source}});
  graph.inputs.front().shape = batch_dimensions(row_of(schema));
  graph.nodes.insert(graph.nodes.begin(), added.begin(), added.end());

  if (classifies(loss) || (schema.window == 0 && ends_in_activation(graph))) return;
  added.clear();
  std::string& output = graph.outputs.front().source;
  if (const auto answer = check_graph(graph).outputs.front(); answer && answer->shape.rank() != 2) {
    output = add("answers", "Reshape", {output}, {{"shape", std::vector<Index>{0, -1}}});
  }
  output = add("target", "Unstandardize", {output}, {});
  const auto own_past = std::ranges::find(schema.features, schema.target, &Feature::name);
  if (schema.window > 0 && own_past != schema.features.end()) {
    const std::string last = add("last", "LastValue", {input}, {{"column", Index{own_past - schema.features.begin()}}});
    output = add("forecast", "Add", {output, last}, {});
  }
  graph.nodes.insert(graph.nodes.end(), added.begin(), added.end());
}

}  // namespace weft
