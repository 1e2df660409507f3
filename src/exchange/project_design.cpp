#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "data/column_names.h"
#include "exchange/header_names.h"
#include "exchange/project_code.h"
#include "exchange/project_parts.h"
#include "model/draft.h"
#include "weft/ops/catalogue.h"

namespace weft::project {
namespace {

using Codes = std::vector<std::string>;

std::string braced(const Codes& codes) { return list_code(codes, std::identity()); }

/// Leaves out the empty braces at the end, which are the defaults.
std::string argument_list(Codes codes) {
  while (codes.back() == "{}") codes.pop_back();
  return fmt::format("{}", fmt::join(codes, ",\t"));
}

/// In the order in which the catalogue lists them, and without those that repeat its defaults.
std::string settings_code(const Attributes& attributes, const TextMap& formulas, TextMap codes = {},
                          const Operator* entry = nullptr) {
  for (const auto& [name, value] : attributes) codes[name] = setting_code(value);
  for (const auto& [name, formula] : formulas) codes[name] = text_code('=' + formula);
  std::vector<std::pair<std::string, std::string>> settings(codes.begin(), codes.end());
  if (entry != nullptr) {
    std::erase_if(settings, [&](const auto& setting) {
      const auto known = std::ranges::find(entry->attributes, setting.first, &Attribute::name);
      return known != entry->attributes.end() && known->default_value &&
             setting.second == setting_code(*known->default_value);
    });
    std::ranges::stable_sort(settings, {}, [&](const auto& setting) {
      return std::ranges::find(entry->attributes, setting.first, &Attribute::name);
    });
  }
  return list_code(settings, [](const auto& setting) {
    return fmt::format("{{{}, {}}}", text_code(setting.first), setting.second);
  });
}

std::string input_arguments(const Graph::Input& input) {
  Codes options;
  if (input.type != DType::float32) {
    options.push_back(
        fmt::format(".type = weft::DType::{}", input.type == DType::boolean ? "boolean" : name_of(input.type)));
  }
  if (!input.buffer.empty()) options.push_back(".buffer = " + text_code(input.buffer));
  if (const auto& source = input.source) {
    const std::string settings = settings_code(source->attributes, source->formulas);
    options.push_back(
        fmt::format(".source = weft::make_source({})", argument_list({text_code(source->kind), settings})));
  }
  if (!input.shape && options.empty()) return text_code(input.name);
  const auto size_code = [](const Dimension& size) {
    return size.index() == 0 ? number_code(std::get<Index>(size)) : text_code(std::get<std::string>(size));
  };
  std::string shape = input.shape ? list_code(*input.shape, size_code) : "std::nullopt";
  if (shape == "{}") shape = "weft::Dimensions()";
  return argument_list({text_code(input.name), shape, braced(options)});
}

/// Writes a graph as calls of a `GraphBuilder`, with a variable for each value that is read.
class GraphWriter {
 public:
  explicit GraphWriter(const Graph& graph) : readers_(count_readers(graph)) {
    for (const auto& [source, count] : count_readers(graph)) readers_[source.substr(0, source.rfind(':'))] += count;
    write(graph, "graph", 1);
  }

  std::string code;

 private:
  void write(const Graph& graph, std::string_view builder, int depth) {
    const std::size_t outer = declared_.size();
    for (const Graph::Input& input : graph.inputs) {
      const std::string variable = variable_for(input.name, "input");
      code += statement(depth, fmt::format("{}{}.input({});", declaration(variable), builder, input_arguments(input)));
      declare(input.name, variable);
    }
    for (const Graph::Node& node : graph.nodes) write(node, builder, depth);
    for (const Graph::Output& output : graph.outputs) {
      const std::string file = output.file.empty() ? "" : ",\t" + text_code(output.file);
      code += statement(
          depth, fmt::format("{}.output({},\t{}{});", builder, text_code(output.name), wire_code(output.source), file));
    }
    for (; declared_.size() > outer; declared_.pop_back()) variables_[declared_.back()].pop_back();
  }

  void write(const Graph::Node& node, std::string_view builder, int depth) {
    const Operator* entry = find_operator(node.operator_name);
    const std::string operator_name(entry != nullptr ? entry->name : node.operator_name);
    const std::string variable = variable_for(node.id, entry != nullptr ? folded(entry->name) : "node");
    TextMap wires;
    for (const auto& [name, source] : node.wires) wires[name] = source.empty() ? "Wire()" : wire_code(source);
    const auto input_code = [&](const std::string& source) { return source.empty() ? "Wire()" : wire_code(source); };
    Codes arguments{text_code(node.id), text_code(operator_name), list_code(node.inputs, input_code),
                    settings_code(node.attributes, node.formulas, wires, entry)};
    const std::string inner = depth == 1 ? "body" : fmt::format("body{}", depth);
    const std::string opening = fmt::format("[&](GraphBuilder& {}) {{", inner);
    if (!node.bodies.empty()) arguments.push_back('{' + opening);
    code += statement(
        depth, fmt::format("{}{}.{}({}{}", declaration(variable), builder, node.preprocessing ? "preprocess" : "add",
                           argument_list(arguments), node.bodies.empty() ? ");" : ""));
    for (const Graph& body : node.bodies) {
      write(body, inner, depth + 1);
      code += statement(depth, &body == &node.bodies.back() ? "}});" : "}, " + opening);
    }
    declare(node.id, variable);
  }

  /// Empty if nothing reads it.
  std::string variable_for(const std::string& name, std::string_view kind) {
    return readers_.contains(name) ? identifiers_.take(name, kind) : "";
  }

  static std::string declaration(const std::string& variable) {
    return variable.empty() ? "" : fmt::format("const Wire {} = ", variable);
  }

  void declare(const std::string& name, const std::string& variable) {
    declared_.push_back(name);
    variables_[name].push_back(variable);
  }

  std::string wire_code(const std::string& source) {
    if (const Codes& whole = variables_[source]; !whole.empty()) return whole.back();
    const std::size_t colon = source.rfind(':');
    const Codes& node = variables_[source.substr(0, colon)];
    // A graph that is switched off may have loose wires.
    if (node.empty()) return fmt::format("Wire{{{}}}", text_code(source));
    const std::string port = source.substr(colon + 1);
    int number = -1;
    std::from_chars(port.data(), port.data() + port.size(), number);
    return fmt::format("{}[{}]", node.back(), number >= 0 && std::to_string(number) == port ? port : text_code(port));
  }

  static header::Identifiers free_identifiers() {
    std::set<std::string> taken{"graph", "body", "Wire", "Graph", "GraphBuilder"};
    for (int depth = 2; depth <= max_body_depth + 1; ++depth) taken.insert(fmt::format("body{}", depth));
    return header::Identifiers(std::move(taken));
  }

  std::unordered_map<std::string, Index> readers_;
  header::Identifiers identifiers_ = free_identifiers();
  /// The variables of each name that are in scope, innermost last.
  std::unordered_map<std::string, Codes> variables_;
  Codes declared_;
};

std::string graph_function(const std::string& name, const Graph& graph) {
  const std::string argument = graph.name.empty() ? "" : fmt::format("({})", text_code(graph.name));
  return fmt::format("Graph {}() {{\n  GraphBuilder graph{};\n{}{}  return graph.graph();\n}}\n\n", name, argument,
                     graph.active ? "" : "  graph.graph().active = false;\n", GraphWriter(graph).code);
}

std::string variable_code(const Variable& variable) {
  Codes fields{".name = " + text_code(variable.name), variable.formula.empty()
                                                          ? ".value = " + value_code(variable.value)
                                                          : ".formula = " + text_code(variable.formula)};
  if (variable.low) fields.push_back(".low = " + number_code(*variable.low));
  if (variable.high) fields.push_back(".high = " + number_code(*variable.high));
  return braced(fields);
}

std::string design_functions(const Design& design) {
  header::Identifiers identifiers({"design", "folder", "weighted"});
  std::string functions;
  std::string sets;
  for (const DesignSet& set : design.sets) {
    Codes calls;
    for (const Graph& graph : set.graphs) {
      calls.push_back(identifiers.take((graph.name.empty() ? "main" : graph.name) + "_graph", "the"));
      functions += graph_function(calls.back(), graph);
      calls.back() += "()";
    }
    sets += "  design.sets.push_back({\n";
    if (!set.name.empty()) sets += statement(3, fmt::format(".name = {},", text_code(set.name)));
    if (!set.variables.empty()) {
      sets += statement(3, ".variables = {");
      for (const Variable& variable : set.variables) sets += statement(5, variable_code(variable) + ',');
      sets += statement(3, "},");
    }
    sets += statement(3, fmt::format(".graphs = {},", braced(calls))) + "  });\n";
  }
  if (!design.weights.empty()) sets += statement(1, fmt::format("design.weights = {};", text_code(design.weights)));
  return fmt::format(
      "{}}}  // namespace\n\nweft::Design make_design() {{\n  weft::Design design;\n{}  return design;\n}}\n",
      functions, sets);
}

std::string feature_code(const Feature& feature) {
  std::string kind(name_of(feature.kind));
  std::ranges::replace(kind, '-', '_');
  Codes fields{".name = " + text_code(feature.name)};
  if (feature.kind != Feature::Kind::number) fields.push_back(".kind = weft::Feature::Kind::" + kind);
  if (!feature.categories.empty()) fields.push_back(".categories = " + list_code(feature.categories, text_code));
  if (feature.flags_missing) fields.emplace_back(".flags_missing = true");
  return braced(fields);
}

std::string task_function(const Task& task) {
  std::string loss(name_of(task.loss));
  std::ranges::replace(loss, '-', '_');
  std::string code = fmt::format("\nweft::Task make_task() {{\n  weft::Task task{{.loss = weft::Loss::{}}};\n", loss);
  const auto set = [&](std::string_view field, const std::string& value) {
    code += statement(1, fmt::format("{} = {};", field, value));
  };
  if (!task.classes.empty()) set("task.classes", list_code(task.classes, text_code));
  if (const auto& schema = task.schema) {
    code += "  weft::Schema& columns = task.schema.emplace();\n  columns.features = {\n";
    for (const Feature& feature : schema->features) code += statement(3, feature_code(feature) + ',');
    code += "  };\n";
    set("columns.target", text_code(schema->target));
    if (schema->has_classes) set("columns.has_classes", "true");
    if (schema->window != 0) set("columns.window", number_code(schema->window));
    if (schema->horizon != 0) set("columns.horizon", number_code(schema->horizon));
    if (schema->spacing != 0) set("columns.spacing", number_code(schema->spacing));
    if (schema->unnamed_columns != 0) set("columns.unnamed_columns", number_code(schema->unnamed_columns));
  }
  return code + "  return task;\n}\n";
}

std::string options_function(const Project& project) {
  std::string code = "\nweft::RunOptions default_options() {\n  weft::RunOptions options;\n";
  if (!project.set.empty()) code += statement(1, fmt::format("options.set = {};", text_code(project.set)));
  for (const auto& [name, value] : project.variables) {
    code += statement(1, fmt::format("options.variables[{}] = {};", text_code(name), text_code(value)));
  }
  return code + "  return options;\n}\n";
}

constexpr std::string_view design_header = R"(#pragma once

#include <weft/model/runner.h>
#include <weft/model/task.h>

/// The graphs, with their variables and sources. Its files are named from the project's folder.
weft::Design make_design();

/// The set and the variables' values that apply unless others are given.
weft::RunOptions default_options();
)";

constexpr std::string_view task_declaration = R"(
/// What the trained network's outputs mean, and which columns it reads.
weft::Task make_task();
)";

constexpr std::string_view design_opening =
    R"(// Each call of `add` takes a node's id, its operator, its inputs and its settings. `weft ops NAME` describes them.
// Text that starts with "=" is a formula over the variables. Weights are named after their nodes' ids.
#include "design.h"

#include <weft/model/graph_builder.h>

namespace {

using weft::Graph;
using weft::GraphBuilder;
using weft::Wire;

)";

}  // namespace

void write_design_code(const Project& project, Folder& folder) {
  folder.write("design.h", fmt::format("{}{}", design_header, project.task ? task_declaration : ""));
  folder.write("design.cpp", fmt::format("{}{}{}{}", design_opening, design_functions(project.design),
                                         options_function(project), project.task ? task_function(*project.task) : ""));
}

}  // namespace weft::project
