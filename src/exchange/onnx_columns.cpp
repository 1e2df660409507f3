#include "exchange/onnx_columns.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "core/fail.h"
#include "core/hash.h"
#include "data/categories.h"
#include "data/spelling.h"
#include "exchange/onnx_builder.h"
#include "exchange/onnx_tensor.h"
#include "exchange/table_model.h"

namespace weft {
namespace {

constexpr std::string_view labels_domain = "ai.onnx.ml";

/// ONNX matches text exactly, so the likely spellings that a table's reader would match are listed too.
std::map<std::string, float> codes_by_text(const Feature& feature) {
  std::map<std::string, float> codes;
  const auto list = [&](const std::string& text, double code) {
    for (const std::string& spaced : {text, text + ' ', ' ' + text}) codes.emplace(spaced, static_cast<float>(code));
  };
  for (float code = 0; const std::string& name : feature.categories) codes[name] = code++;
  for (const char* word : {"", "NA", "Na", "na", "NaN", "NAN", "Nan", "nan", "N/A", "N/a", "n/a", "#N/A", "#n/a"})
    list(word, std::numeric_limits<double>::quiet_NaN());
  const Categories categories(feature.categories);
  for (const std::string& name : feature.categories) {
    std::set<std::string> texts = usual_spellings(name);
    if (name.find_first_not_of("-0123456789") == std::string::npos) texts.insert(name + ".0");
    // A column of numbers, such as postal codes, has lost its leading zeros.
    constexpr std::size_t most_digits = 10;
    if (name.find_first_not_of("0123456789") == std::string::npos) {
      for (std::string text = '0' + name; text.size() <= most_digits; text.insert(0, "0")) texts.insert(text);
    }
    for (const std::string& text : texts) {
      if (const double code = categories.code_of(text); code != Categories::unknown) list(text, code);
    }
  }
  return codes;
}

class FrontWriter {
 public:
  FrontWriter(const Schema& schema, const onnx::ValueInfoProto& rows)
      : schema_(schema), rows_(rows), type_(dtype_from_onnx(rows.type().tensor_type().elem_type()).value()) {}

  onnx::GraphProto write() {
    for (const Feature& feature : schema_.features) declare(feature);
    *graph_.add_output() = rows_;
    const std::string output = builder_.fresh_name(rows_.name());
    const std::string last_axis = constant(Tensor::from_values<Index>({-1}, {1}));
    std::vector<std::string> columns;
    for (int place = 0; const Feature& feature : schema_.features) {
      std::string cells = graph_.input(place++).name();
      if (feature.kind == Feature::Kind::category) cells = codes_of(cells, feature);
      columns.push_back(add("Unsqueeze", {cells, last_axis}).name());
    }
    const std::string matrix = with(add("Concat", columns), "axis", -1);
    if (schema_.window > 0) take_last_window(matrix);
    graph_.mutable_node()->rbegin()->set_output(0, output);
    graph_.mutable_output(0)->set_name(output);
    return graph_;
  }

 private:
  onnx::NodeProto& add(std::string_view type, const std::vector<std::string>& inputs) {
    return builder_.add(type, fmt::format("raw_columns.{}", type), inputs);
  }

  static onnx::AttributeProto& attribute_in(onnx::NodeProto& node, const char* name,
                                            onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(type);
    return attribute;
  }

  /// The node's result, once it has this attribute.
  static std::string with(onnx::NodeProto& node, const char* name, Index value) {
    attribute_in(node, name, onnx::AttributeProto::INT).set_i(value);
    return node.name();
  }

  static std::string with_list(onnx::NodeProto& node, const char* name, const Shape& values) {
    attribute_in(node, name, onnx::AttributeProto::INTS).mutable_ints()->Add(values.begin(), values.end());
    return node.name();
  }

  std::string constant(const Tensor& values) {
    onnx::NodeProto& node = add("Constant", {});
    *attribute_in(node, "value", onnx::AttributeProto::TENSOR).mutable_t() = tensor_to_onnx(values);
    return node.name();
  }

  void declare(const Feature& feature) {
    onnx::ValueInfoProto& input = *graph_.add_input() = rows_;
    input.set_name(builder_.fresh_name(feature.name.empty() ? "unnamed" : feature.name));
    auto& tensor = *input.mutable_type()->mutable_tensor_type();
    tensor.mutable_shape()->mutable_dim()->RemoveLast();
    if (schema_.window > 0)
      tensor.mutable_shape()->mutable_dim(1)->set_dim_param(fmt::format("at_least_{}_rows", schema_.window));
    if (feature.kind == Feature::Kind::category) tensor.set_elem_type(onnx::TensorProto::STRING);
  }

  std::string codes_of(const std::string& texts, const Feature& feature) {
    onnx::NodeProto& node = add("LabelEncoder", {texts});
    node.set_domain(std::string(labels_domain));
    attribute_in(node, "default_float", onnx::AttributeProto::FLOAT).set_f(-1);
    onnx::AttributeProto& keys = attribute_in(node, "keys_strings", onnx::AttributeProto::STRINGS);
    onnx::AttributeProto& values = attribute_in(node, "values_floats", onnx::AttributeProto::FLOATS);
    for (const auto& [text, code] : codes_by_text(feature)) {
      keys.add_strings(text);
      values.add_floats(code);
    }
    return type_ == DType::float32 ? node.name() : with(add("Cast", {node.name()}), "to", onnx_number_of(type_));
  }

  std::string whole_numbers(const std::vector<Index>& numbers) {
    return constant(Tensor::from_values(numbers, {numbers.size()}));
  }

  /// Gives a missing cell the latest value before it, whose row is the running maximum of the known rows' numbers.
  void take_last_window(const std::string& rows) {
    const Index steps = schema_.window;
    const auto as_float = [&](const std::string& x) { return with(add("Cast", {x}), "to", onnx::TensorProto::FLOAT); };
    const std::string one = constant(Tensor::ones({}));
    const std::string along_rows = whole_numbers({1});
    const std::string ones = add("Expand", {one, add("Shape", {rows}).name()}).name();
    const std::string numbers = with(add("CumSum", {ones, constant(Tensor::ones({}, DType::int64))}), "exclusive", 1);
    const std::string known =
        add("Where", {add("IsNaN", {as_float(rows)}).name(), constant(Tensor::zeros({})), numbers}).name();
    // Unlike a slice, this is an error where there are too few rows.
    std::vector<Index> last(static_cast<std::size_t>(steps));
    std::iota(last.begin(), last.end(), -steps);
    const std::string window = with(add("Gather", {known, whole_numbers(last)}), "axis", 1);
    onnx::NodeProto& pooling = add("MaxPool", {with_list(add("Transpose", {window}), "perm", {0, 2, 1})});
    with_list(pooling, "kernel_shape", {steps});
    const std::string within =
        with_list(add("Transpose", {with_list(pooling, "pads", {steps - 1, 0})}), "perm", {0, 2, 1});
    const Index end = steps > 1 ? 1 - steps : std::numeric_limits<Index>::max();
    const std::string earlier = add("Slice", {known, whole_numbers({0}), whole_numbers({end}), along_rows}).name();
    const std::string latest = add("Max", {within, add("ReduceMax", {earlier, along_rows}).name()}).name();
    with(add("GatherElements", {rows, with(add("Cast", {latest}), "to", onnx::TensorProto::INT64)}), "axis", 1);
  }

  const Schema& schema_;
  const onnx::ValueInfoProto& rows_;
  DType type_;
  onnx::GraphProto graph_;
  exporting::OnnxBuilder builder_{graph_};
};

std::string metadata_text(const onnx::ModelProto& model, std::string_view key) {
  for (const auto& entry : model.metadata_props()) {
    if (entry.key() == key) return entry.value();
  }
  return {};
}

std::string hash_of_front(const onnx::GraphProto& graph, int nodes, const onnx::ValueInfoProto& rows) {
  Hash hash;
  for (const auto& input : graph.input()) hash.add(input.SerializeAsString());
  for (int place = 0; place < nodes; ++place) hash.add(graph.node(place).SerializeAsString());
  hash.add(rows.SerializeAsString());
  return fmt::format("{:016x}", hash.value());
}

}  // namespace

onnx::GraphProto column_front(const Schema& schema, const onnx::ValueInfoProto& rows) {
  return FrontWriter(schema, rows).write();
}

void put_column_front(onnx::ModelProto& model, const onnx::GraphProto& front) {
  onnx::GraphProto& graph = *model.mutable_graph();
  *graph.mutable_input() = front.input();
  *graph.add_value_info() = front.output(0);
  auto& nodes = *graph.mutable_node();
  nodes.MergeFrom(front.node());
  std::rotate(nodes.pointer_begin(), nodes.pointer_end() - front.node_size(), nodes.pointer_end());
  for (const auto& [key, text] : {std::pair(rows_key, front.output(0).name()),
                                  {front_key, hash_of_front(front, front.node_size(), front.output(0))}}) {
    onnx::StringStringEntryProto& entry = *model.add_metadata_props();
    entry.set_key(std::string(key));
    entry.set_value(text);
  }
  if (std::none_of(nodes.begin(), nodes.end(), [](const auto& node) { return node.domain() == labels_domain; })) return;
  const auto& imports = model.opset_import();
  if (std::any_of(imports.begin(), imports.end(), [](const auto& set) { return set.domain() == labels_domain; }))
    return;
  onnx::OperatorSetIdProto& labels = *model.add_opset_import();
  labels.set_domain(std::string(labels_domain));
  labels.set_version(2);
}

void take_column_front(onnx::ModelProto& model) {
  const std::string name = metadata_text(model, rows_key);
  onnx::GraphProto& graph = *model.mutable_graph();
  const auto last = std::find_if(graph.node().begin(), graph.node().end(),
                                 [&](const auto& node) { return node.output_size() == 1 && node.output(0) == name; });
  const auto rows = std::find_if(graph.value_info().begin(), graph.value_info().end(),
                                 [&](const auto& value) { return value.name() == name; });
  if (last == graph.node().end() || rows == graph.value_info().end()) return;
  const auto count = static_cast<int>(last - graph.node().begin()) + 1;
  if (hash_of_front(graph, count, *rows) != metadata_text(model, front_key)) return;
  graph.mutable_node()->DeleteSubrange(0, count);
  graph.clear_input();
  *graph.add_input() = *rows;
}

}  // namespace weft
