#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/output.h"
#include "weft/io/array_file.h"
#include "weft/model/design.h"

namespace weft::cli {
namespace {

using Line = std::array<std::string, 5>;

std::string table_of(const std::vector<Line>& lines) {
  std::array<std::size_t, 4> widths{};
  for (const Line& line : lines) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], line[column].size());
    }
  }
  std::string table;
  for (const Line& line : lines) {
    table += fmt::format("{:<{}}  {:<{}}  {:<{}}  {:>{}}  {}", line[0], widths[0], line[1], widths[1], line[2],
                         widths[2], line[3], widths[3], line[4]);
    table.erase(table.find_last_not_of(' ') + 1) += '\n';
  }
  return table;
}

Shape row_of(const CheckedGraph::Node& node) {
  return node.result() && !node.result()->shape.empty() ? node.result()->shape.from(1) : Shape();
}

std::vector<Index> list_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// Leaves out the attributes that have their defaults.
std::string describe_attributes(const Graph::Node& node) {
  std::vector<std::string> settings;
  for (const Attribute& attribute : operator_named(node.operator_name).attributes) {
    const auto found = node.attributes.find(attribute.name);
    if (found == node.attributes.end()) continue;
    const AttributeValue& value = found->second;
    if (value != attribute.default_value) settings.push_back(fmt::format("{}={}", attribute.name, to_string(value)));
  }
  return fmt::format("{}", fmt::join(settings, " "));
}

std::string describe_design(const CheckedGraph& checked) {
  std::vector<Line> lines{{"node", "operator", "row shape", "parameters", "attributes"}};
  for (const Graph::Input& input : checked.graph.inputs) {
    lines.push_back({input.name, std::string(name_of(input.type)), to_string(input.row())});
  }
  for (std::size_t position = 0; position < checked.graph.nodes.size(); ++position) {
    const Graph::Node& node = checked.graph.nodes[position];
    const CheckedGraph::Node& found = checked.nodes[position];
    lines.push_back({node.id, node.operator_name, to_string(row_of(found)),
                     found.parameters > 0 ? std::to_string(found.parameters) : "", describe_attributes(node)});
  }
  return fmt::format("{}parameters: {}\n", table_of(lines), checked.parameters);
}

Record record_of_design(std::string_view kind, const CheckedGraph& checked) {
  Record record{
      {"kind", kind}, {"parameters", checked.parameters}, {"inputs", Record::array()}, {"nodes", Record::array()}};
  for (const Graph::Input& input : checked.graph.inputs) {
    record["inputs"].push_back({{"name", input.name}, {"type", name_of(input.type)}, {"row", list_of(input.row())}});
  }
  for (std::size_t position = 0; position < checked.graph.nodes.size(); ++position) {
    record["nodes"].push_back({{"id", checked.graph.nodes[position].id},
                               {"operator", checked.graph.nodes[position].operator_name},
                               {"row", list_of(row_of(checked.nodes[position]))},
                               {"parameters", checked.nodes[position].parameters}});
  }
  return record;
}

/// `task` is null for a design without weights.
void inspect_network(const Graph& design, const Task* task, const Arguments& arguments) {
  const CheckedGraph checked = check_graph(design);
  if (arguments.print_design) {
    print(to_json(design_of(checked.graph)));
  } else if (arguments.json) {
    Record record = record_of_design(task != nullptr ? "model" : "design", checked);
    if (task != nullptr) record.update({{"loss", name_of(task->loss)}, {"classes", task->classes}});
    print_record(record);
  } else {
    print(describe_design(checked));
    if (task != nullptr) print(fmt::format("loss: {}\n", name_of(task->loss)));
    if (task != nullptr && classifies(task->loss)) print(fmt::format("classes: {}\n", fmt::join(task->classes, ", ")));
  }
}

void inspect_array(const Arguments& arguments) {
  if (arguments.print_design) fail("{} holds no design: --design takes a .safetensors or .weft file", arguments.file);
  const ArrayHeader array = read_array_header(arguments.file);
  if (arguments.json) {
    print_record({{"kind", "array"}, {"type", name_of(array.dtype)}, {"shape", list_of(array.shape)}});
  } else {
    print(fmt::format("{} array of the shape {}\n", array.dtype, array.shape));
  }
}

}  // namespace

void run_inspect(const Arguments& arguments) {
  if (names_design(arguments.file)) {
    inspect_network(sole_graph(read_design(arguments.file).set_named("")), nullptr, arguments);
  } else if (has_extension(arguments.file, ".safetensors")) {
    const Model model = load_model(arguments.file);
    inspect_network(model.graph(), &model.task(), arguments);
  } else {
    inspect_array(arguments);
  }
}

}  // namespace weft::cli
