#include <nlohmann/json.hpp>
#include <unordered_map>

#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/open_design.h"
#include "cli/output.h"
#include "core/fail.h"
#include "model/check_set.h"
#include "weft/model/network.h"

namespace weft::cli {
namespace {

constexpr std::size_t parameters_column = 4;

std::string describe_type(const std::optional<TensorType>& type) {
  return type ? fmt::format("{} {}", type->type, type->shape) : "?";
}

/// Both are null where they are unknown.
Record summary_of(const std::optional<TensorType>& type) {
  return {{"type", type ? Record(name_of(type->type)) : Record()},
          {"shape", type ? Record(list_of(type->shape)) : Record()}};
}

Record summary_of(const Graph::Input& input) {
  Record record{{"name", input.name}, {"type", name_of(input.type)}, {"shape", nullptr}};
  if (input.shape) record["shape"] = Record::array();
  for (const Dimension& size : input.shape.value_or(Dimensions())) {
    std::visit([&](const auto& held) { record["shape"].push_back(held); }, size);
  }
  if (!input.buffer.empty()) record["buffer"] = input.buffer;
  if (input.source) record["source"] = input.source->kind;
  return record;
}

/// A checked graph, as a table or as JSON.
class GraphListing {
 public:
  explicit GraphListing(const CheckedGraph& checked) : checked_(checked) {
    for (const CheckedGraph::Node& node : checked.nodes) found_.emplace(node.id, &node);
  }

  std::string text() const {
    std::vector<Line> lines{{"name", "operator", "reads", "result", "parameters", "attributes"}};
    for (const Graph::Input& input : checked_.graph.inputs) {
      lines.push_back({input.name, "(input)", input.buffer,
                       fmt::format("{} {}", input.type, input.shape ? to_string(*input.shape) : "?"), "",
                       input.source ? input.source->kind + ' ' + describe_settings(input.source->attributes) : ""});
    }
    add_nodes(checked_.graph, "", lines);
    auto type = checked_.outputs.begin();
    for (const Graph::Output& output : checked_.graph.outputs) {
      lines.push_back({output.name, "(output)", output.source, describe_type(*type++), "", output.file});
    }
    return table_of(lines, parameters_column);
  }

  Record record() const {
    const Graph& graph = checked_.graph;
    Record record{{"name", graph.name},        {"active", graph.active},
                  {"visible", graph.visible},  {"parameters", checked_.parameters},
                  {"inputs", Record::array()}, {"nodes", records_of_nodes(graph)},
                  {"outputs", Record::array()}};
    for (const Graph::Input& input : graph.inputs) record["inputs"].push_back(summary_of(input));
    auto type = checked_.outputs.begin();
    for (const Graph::Output& output : graph.outputs) {
      Record entry{{"name", output.name}, {"from", output.source}};
      entry.update(summary_of(*type++));
      if (!output.file.empty()) entry["file"] = output.file;
      record["outputs"].push_back(std::move(entry));
    }
    return record;
  }

 private:
  /// Checking passes over bodies that are too deep.
  const CheckedGraph::Node& found(const Graph::Node& node) const {
    static const CheckedGraph::Node unknown;
    return found_.contains(node.id) ? *found_.at(node.id) : unknown;
  }

  void add_nodes(const Graph& graph, const std::string& indent, std::vector<Line>& lines) const {
    for (const Graph::Node& node : graph.nodes) {
      const Index parameters = found(node).parameters;
      lines.push_back({indent + node.id, node.operator_name,
                       fmt::format("{:.40}", fmt::format("{}", fmt::join(node.inputs, ", "))),
                       describe_type(found(node).result()), parameters > 0 ? std::to_string(parameters) : "",
                       describe_attributes(node)});
      for (const Graph& body : node.bodies) {
        const std::string inner = indent + "  ";
        for (const Graph::Input& input : body.inputs) lines.push_back({inner + input.name, "(input)"});
        add_nodes(body, inner, lines);
        for (const Graph::Output& output : body.outputs)
          lines.push_back({inner + output.name, "(output)", output.source});
      }
    }
  }

  Record records_of_nodes(const Graph& graph) const {
    Record records = Record::array();
    for (const Graph::Node& node : graph.nodes) {
      Record record{{"id", node.id}, {"operator", node.operator_name}, {"inputs", node.inputs}};
      record.update(summary_of(found(node).result()));
      record["parameters"] = found(node).parameters;
      for (const Graph& body : node.bodies) record["bodies"].push_back({{"nodes", records_of_nodes(body)}});
      records.push_back(std::move(record));
    }
    return records;
  }

  const CheckedGraph& checked_;
  std::unordered_map<std::string_view, const CheckedGraph::Node*> found_;
};

Index count_parameters(const CheckedDesign& checked) {
  Index count = 0;
  for (const CheckedSet& set : checked.sets) {
    for (const CheckedGraph& graph : set.graphs) count += graph.parameters;
  }
  return count;
}

bool has_free_size(const Graph& graph) {
  return std::ranges::any_of(graph.inputs, [](const Graph::Input& input) {
    return input.shape && std::ranges::any_of(*input.shape, [](const Dimension& size) {
             return std::holds_alternative<std::string>(size);
           });
  });
}

std::string heading_of(const Graph& graph) {
  return fmt::format("graph{}{}{}{}\n", graph.name.empty() ? "" : fmt::format(" \"{}\"", graph.name),
                     graph.active ? "" : ", inactive", graph.visible ? "" : ", hidden",
                     has_free_size(graph) ? fmt::format(", with {} for free sizes", CheckedGraph::batch) : "");
}

std::string describe_design(const Design& design, const CheckedDesign& checked) {
  std::string text;
  auto set = design.sets.begin();
  for (const CheckedSet& found : checked.sets) {
    if (const std::string& name = set++->name; !name.empty()) text += fmt::format("set \"{}\"\n", name);
    if (!found.variables.empty()) text += fmt::format("variables: {}\n", describe_settings(found.variables));
    for (const CheckedGraph& graph : found.graphs) text += heading_of(graph.graph) + GraphListing(graph).text() + '\n';
  }
  return text + fmt::format("parameters: {}\n", count_parameters(checked));
}

Record summary_of(const Design& design, const CheckedDesign& checked) {
  Record record{{"kind", "design"},
                {"parameters", count_parameters(checked)},
                {"sets", Record::array()},
                {"faults", Record::array()}};
  auto set = design.sets.begin();
  for (const CheckedSet& found : checked.sets) {
    Record entry{{"name", set++->name}, {"variables", Record::object()}, {"graphs", Record::array()}};
    for (const auto& [name, value] : found.variables) entry["variables"][name] = record_of(value);
    for (const CheckedGraph& graph : found.graphs) entry["graphs"].push_back(GraphListing(graph).record());
    record["sets"].push_back(std::move(entry));
  }
  for (const Fault& fault : checked.faults) record["faults"].push_back(fault.message);
  return record;
}

/// Adds the weights that are missing, unused or mis-shaped.
void examine_weights(const WeightedDesign& weighted, CheckedDesign& checked) {
  const auto attempt = [&](const std::string& prefix, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      checked.faults.push_back({"", prefix + error.what()});
    }
  };
  attempt("", [&] { weighted.require_weights_used(); });
  for (std::size_t page = 0; page < checked.sets.size() && !weighted.design.weights.empty(); ++page) {
    const DesignSet& set = weighted.design.sets[page];
    for (std::size_t graph = 0; graph < set.graphs.size(); ++graph) {
      const CheckedGraph& found = checked.sets[page].graphs[graph];
      if (!found.faults.empty()) continue;
      attempt(graph_prefix(set, graph),
              [&] { const Network trial(found, weighted.weights_of(set, set.graphs[graph])); });
    }
  }
}

}  // namespace

void inspect_design(const Arguments& arguments) {
  const WeightedDesign weighted = open_design(arguments.file);
  if (arguments.print_design) {
    if (!weighted.weights.empty() && weighted.design.weights.empty())
      tell("The design is printed without its weights\n");
    return print(to_json(weighted.design));
  }
  CheckedDesign checked = examine_design(weighted.design);
  examine_weights(weighted, checked);
  if (arguments.json) {
    print_record(summary_of(weighted.design, checked));
  } else {
    print(describe_design(weighted.design, checked));
  }
  throw_faults(checked.faults);
}

}  // namespace weft::cli
