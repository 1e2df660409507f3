#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "core/limits.h"
#include "io/input_file.h"
#include "model/context.h"
#include "model/design_format.h"
#include "model/json.h"
#include "ops/names.h"
#include "weft/model/design.h"
#include "weft/ops/catalogue.h"

namespace weft {
namespace {

/// Reads each entry of a list, which may be left out. An error names the entry by its `label` key, or else by its
/// place.
template <class Read>
auto read_entries(const Json& object, const char* key, std::string_view kind, std::string_view label, Read read) {
  std::vector<decltype(read(object))> entries;
  if (!object.contains(key)) return entries;
  for (const Json& entry : as_list(object[key], key)) {
    try {
      entries.push_back(read(entry));
    } catch (const Error&) {
      const auto name = entry.find(label);
      rethrow_in(name != entry.end() ? fmt::format("{} {:.60}", kind, name->dump())
                                     : fmt::format("{}[{}]", key, entries.size()));
    }
  }
  return entries;
}

std::string text_at(const Json& object, const char* key) {
  return object.contains(key) ? as_text(object[key], key) : std::string();
}

bool flag_at(const Json& object, const char* key, bool otherwise) {
  const Json value = object.value(key, Json(otherwise));
  if (!value.is_boolean()) fail_expecting("true or false", value, key);
  return value.get<bool>();
}

const Json& object_at(const Json& object, const char* key) {
  static const Json empty = Json::object();
  const Json& value = object.contains(key) ? object[key] : empty;
  if (!value.is_object()) fail_expecting("an object", value, key);
  return value;
}

TextMap texts_at(const Json& object, const char* key) {
  TextMap texts;
  for (const auto& [name, value] : object_at(object, key).items()) texts[name] = as_text(value, name);
  return texts;
}

CanvasPosition position_in(const Json& object) {
  if (!object.contains("position")) return std::nullopt;
  const Json& value = object["position"];
  if (!value.is_array() || value.size() != 2 || !value[0].is_number() || !value[1].is_number()) {
    fail_expecting("two numbers, [x, y]", value, "its position");
  }
  return std::array{value[0].get<double>(), value[1].get<double>()};
}

std::optional<double> number_in(const Json& value) {
  if (value.is_number()) return value.get<double>();
  // JSON has no number for these.
  if (value == "inf") return std::numeric_limits<double>::infinity();
  if (value == "-inf") return -std::numeric_limits<double>::infinity();
  if (value == "nan") return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

bool is_integer(const Json& value) { return is_whole(value) && !(value == 0 && std::signbit(value.get<double>())); }

bool is_formula(const Json& value) {
  return value.is_string() && value.get_ref<const std::string&>().starts_with('=') &&
         !value.get_ref<const std::string&>().starts_with("==");
}

/// A list with a formula among its entries is one formula.
std::optional<std::string> formula_in(const Json& value) {
  if (is_formula(value)) return value.get<std::string>().substr(1);
  if (!value.is_array() || std::ranges::none_of(value, is_formula)) return std::nullopt;
  std::vector<std::string> parts;
  for (const Json& entry : value)
    parts.push_back(is_formula(entry) ? entry.get<std::string>().substr(1) : entry.dump());
  return fmt::format("{}", fmt::join(parts, ", "));
}

AttributeValue read_value(const Json& value, std::string_view name) {
  if (value.is_boolean()) return value.get<bool>();
  if (is_integer(value)) return value.get<Index>();
  if (const std::optional<double> number = number_in(value)) return *number;
  if (value.is_string()) return value.get<std::string>().substr(as_text(value, name).starts_with("==") ? 1 : 0);
  if (!value.is_array()) fail_expecting("a number, a word, true, false or a list", value, name);
  if (std::ranges::all_of(value, is_integer)) return value.get<std::vector<Index>>();
  std::vector<double> numbers;
  for (const Json& entry : value) {
    if (!number_in(entry)) fail_expecting("a number", entry, fmt::format("each entry of {}", name));
    numbers.push_back(*number_in(entry));
  }
  return numbers;
}

void read_setting(const std::string& name, const Json& value, Attributes& attributes, TextMap& formulas) {
  if (const std::optional<std::string> formula = formula_in(value)) {
    formulas[name] = *formula;
  } else {
    attributes[name] = read_value(value, name);
  }
}

Graph::Source read_source(const Json& object) {
  Graph::Source source{.kind = as_text(member(object, "kind"), "its source's kind")};
  for (const auto& [name, value] : object.items()) {
    if (name != "kind") read_setting(name, value, source.attributes, source.formulas);
  }
  return source;
}

Graph::Input read_input(const Json& entry) {
  if (entry.is_string()) return {.name = entry.get<std::string>()};
  require_object(entry, "an input", {"name", "type", "shape", "buffer", "source", "position"});
  Graph::Input input{.name = as_text(member(entry, "name"), "its name"),
                     .buffer = text_at(entry, "buffer"),
                     .position = position_in(entry)};
  if (entry.contains("shape")) {
    input.shape.emplace();
    for (const Json& size : as_list(entry["shape"], "its shape")) {
      input.shape->push_back(size.is_string() ? Dimension(size.get<std::string>()) : as_integer(size, "a size"));
    }
  }
  if (entry.contains("type")) {
    const std::optional<DType> type = dtype_named(as_text(entry["type"], "its type"));
    if (!type) fail_expecting("an element type such as \"float32\"", entry["type"], "its type");
    input.type = *type;
  }
  if (entry.contains("source")) input.source = read_source(object_at(entry, "source"));
  return input;
}

Graph read_graph(const Json& entry);

Graph::Node read_node(const Json& entry) {
  require_object(entry, "a node",
                 {"id", "operator", "inputs", "attributes", "preprocessing", "bodies", "notes", "position"});
  Graph::Node node{.id = as_text(member(entry, "id"), "its id"),
                   .operator_name = as_text(member(entry, "operator"), "its operator"),
                   .preprocessing = flag_at(entry, "preprocessing", false),
                   .bodies = read_entries(entry, "bodies", "body", "name", read_graph),
                   .notes = texts_at(entry, "notes"),
                   .position = position_in(entry)};
  const Json inputs = entry.value("inputs", Json::array());
  for (const Json& input : as_list(inputs, "its inputs")) node.inputs.push_back(as_text(input, "each of its inputs"));
  for (const auto& [name, value] : object_at(entry, "attributes").items()) {
    if (value.is_object()) {
      require_object(value, name, {"from"});
      node.wires[name] = as_text(member(value, "from"), "\"from\"");
    } else {
      read_setting(name, value, node.attributes, node.formulas);
    }
  }
  return node;
}

Graph::Output read_output(const Json& entry) {
  if (entry.is_string()) return {.name = entry.get<std::string>(), .source = entry.get<std::string>()};
  require_object(entry, "an output", {"name", "from", "file", "position"});
  return {.name = as_text(member(entry, "name"), "its name"),
          .source = as_text(member(entry, "from"), "\"from\""),
          .file = text_at(entry, "file"),
          .position = position_in(entry)};
}

Graph read_graph(const Json& entry) {
  require_object(entry, "a graph", {"name", "visible", "active", "inputs", "nodes", "outputs"});
  return {.inputs = read_entries(entry, "inputs", "input", "name", read_input),
          .nodes = read_entries(entry, "nodes", "node", "id", read_node),
          .outputs = read_entries(entry, "outputs", "output", "name", read_output),
          .name = text_at(entry, "name"),
          .visible = flag_at(entry, "visible", true),
          .active = flag_at(entry, "active", true)};
}

Variable read_variable(const Json& entry) {
  require_object(entry, "a variable", {"name", "value", "min", "max"});
  const auto bound = [&](const char* key) -> std::optional<double> {
    if (!entry.contains(key)) return std::nullopt;
    if (!entry[key].is_number()) fail_expecting("a number", entry[key], key);
    return entry[key].get<double>();
  };
  Variable variable{.name = as_text(member(entry, "name"), "its name"), .low = bound("min"), .high = bound("max")};
  const Json& value = member(entry, "value");
  variable.formula = formula_in(value).value_or("");
  if (variable.formula.empty()) variable.value = read_value(value, "its value");
  return variable;
}

DesignSet read_contents(const Json& entry) {
  member(entry, "graphs");
  return {.name = text_at(entry, "name"),
          .variables = read_entries(entry, "variables", "variable", "name", read_variable),
          .graphs = read_entries(entry, "graphs", "graph", "name", read_graph)};
}

DesignSet read_set(const Json& entry) {
  require_object(entry, "a set", {"name", "variables", "graphs"});
  return read_contents(entry);
}

/// Counts a document's parts before they are read. What is not a list is left for the reader to refuse.
class Census {
 public:
  void count_set(const Json& set) {
    require_at_most(variables_ += list_at(set, "variables").size(), max_variables, "variables");
    // Even an empty set costs as much as a graph.
    require_at_most(graphs_ += std::max<std::size_t>(list_at(set, "graphs").size(), 1), max_graphs, "graphs");
    for (const Json& graph : list_at(set, "graphs")) {
      ends_ += list_at(graph, "inputs").size() + list_at(graph, "outputs").size();
      require_at_most(ends_, max_graph_ends, "inputs and outputs");
      count_nodes(graph);
    }
  }

  static const Json& list_at(const Json& object, const char* key) {
    static const Json empty = Json::array();
    const auto found = object.find(key);
    return found != object.end() && found->is_array() ? *found : empty;
  }

 private:
  void count_nodes(const Json& graph) {
    require_at_most(nodes_ += list_at(graph, "nodes").size(), max_nodes, "nodes");
    for (const Json& node : list_at(graph, "nodes")) {
      for (const Json& body : list_at(node, "bodies")) count_nodes(body);
    }
  }

  std::size_t variables_ = 0, graphs_ = 0, ends_ = 0, nodes_ = 0;
};

/// HardSigmoid's slope was 1/6 by default, where it is now ONNX's and DirectML's 0.2.
void upgrade_from_version_1(Graph& graph) {
  for (Graph::Node& node : graph.nodes) {
    const Operator* entry = find_operator(node.operator_name);
    if (entry == nullptr || entry->name != "HardSigmoid") continue;
    const auto is_slope = [](const auto& attribute) { return folded_name(attribute.first) == "alpha"; };
    if (std::ranges::none_of(node.attributes, is_slope)) node.attributes["alpha"] = 1.0 / 6;
  }
}

}  // namespace

Design parse_design(std::string_view json) {
  const Json document = parse_json(json);
  const auto format = document.find("format");
  if (format == document.end() || *format != design_format) {
    fail(R"(it is not a design, which starts with {{"format": "{}")", design_format);
  }
  // The version comes first, so that a newer file is refused for being newer, not for its new keys.
  require_version(member(document, "version"), "design", design_version);
  require_object(document, "a design", {"format", "version", "metadata", "weights", "sets", "variables", "graphs"});
  Census census;
  if (!document.contains("sets")) census.count_set(document);
  for (const Json& set : Census::list_at(document, "sets")) census.count_set(set);
  Design design{.sets = read_entries(document, "sets", "set", "name", read_set),
                .weights = text_at(document, "weights"),
                .metadata = texts_at(document, "metadata")};
  if (!document.contains("sets")) {
    design.sets.push_back(read_contents(document));
  } else if (document.contains("graphs") || document.contains("variables")) {
    fail(R"(a design with "sets" keeps its graphs and variables in them)");
  }
  if (document["version"] == 1) {
    for (DesignSet& set : design.sets) std::ranges::for_each(set.graphs, upgrade_from_version_1);
  }
  return design;
}

Design read_design(const std::filesystem::path& path) {
  return read_file(path, [](InputFile& file) {
    // One byte past the limit is enough for the parser to refuse it.
    return parse_design(file.read_text(std::min<std::uint64_t>(file.size(), max_json_bytes + 1), "the design"));
  });
}

}  // namespace weft
