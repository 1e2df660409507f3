#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/listing.h"
#include "cli/output.h"
#include "model/schema_format.h"
#include "weft/io/array_file.h"
#include "weft/model/design.h"
#include "weft/model/weights_file.h"

namespace weft::cli {
namespace {

std::string describe_columns(const Schema& schema) {
  std::string text = fmt::format("target: {}\n", schema.target);
  if (schema.window > 0) text += fmt::format("window: {}\nhorizon: {}\n", schema.window, schema.horizon);
  for (Index place = 0; const Feature& feature : schema.features) {
    text += fmt::format("feature {}: {}, a {}{}{}\n", place++, feature.name, name_of(feature.kind),
                        feature.categories.empty() ? "" : ": ", fmt::join(feature.categories, ", "));
  }
  return text;
}

Shape row_of(const CheckedGraph::Node& node) {
  return node.result() && !node.result()->shape.empty() ? node.result()->shape.from(1) : Shape();
}

std::string describe_nodes(const CheckedGraph& checked) {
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
  return fmt::format("{}parameters: {}\n", table_of(lines, /*counts=*/3), checked.parameters);
}

Record record_of_nodes(const CheckedGraph& checked) {
  Record record{
      {"kind", "model"}, {"parameters", checked.parameters}, {"inputs", Record::array()}, {"nodes", Record::array()}};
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

void inspect_model(const Arguments& arguments) {
  const Model model = load_model(arguments.file);
  const Task& task = model.task();
  const CheckedGraph checked = check_graph(model.graph());
  if (arguments.print_design) {
    print(to_json(design_of(checked.graph)));
  } else if (arguments.json) {
    Record record = record_of_nodes(checked);
    record.update({{"loss", name_of(task.loss)}, {"classes", task.classes}});
    if (task.schema) record["columns"] = Record::parse(text_of(*task.schema));
    print_record(record);
  } else {
    print(fmt::format("{}loss: {}\n", describe_nodes(checked), name_of(task.loss)));
    if (classifies(task.loss)) print(fmt::format("classes: {}\n", fmt::join(task.classes, ", ")));
    if (task.schema) print(describe_columns(*task.schema));
  }
}

void report_array(const std::optional<std::string>& key, const ArrayHeader& array, bool json) {
  if (!json)
    return print(fmt::format("{}{} array of the shape {}\n", key ? *key + ": " : "", array.dtype, array.shape));
  Record record{{"kind", "array"}, {"type", name_of(array.dtype)}, {"shape", list_of(array.shape)}};
  if (key) record["name"] = *key;
  print_record(record);
}

void inspect_arrays(const Arguments& arguments) {
  if (arguments.print_design) {
    fail("{} holds no design: --design takes a .safetensors, .weft or .onnx file", arguments.file);
  }
  if (!has_extension(arguments.file, ".npz") && !names_pth(arguments.file))
    return report_array({}, read_array_header(arguments.file), arguments.json);
  for (const auto& [key, tensor] : read_weights(arguments.file)) {
    report_array(key, {tensor.dtype(), tensor.shape()}, arguments.json);
  }
}

}  // namespace

void run_inspect(const Arguments& arguments) {
  if (std::error_code absent; std::filesystem::is_directory(arguments.file, absent)) {
    inspect_folder(arguments);
  } else if (names_design(arguments.file) || has_extension(arguments.file, ".onnx")) {
    inspect_design(arguments);
  } else if (has_extension(arguments.file, ".safetensors")) {
    inspect_model(arguments);
  } else {
    inspect_arrays(arguments);
  }
}

}  // namespace weft::cli
