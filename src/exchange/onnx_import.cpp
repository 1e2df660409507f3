#include "weft/exchange/onnx_import.h"

#include <algorithm>
#include <cctype>
#include <limits>
#include <set>

#include "exchange/import_call.h"
#include "exchange/import_values.h"
#include "exchange/onnx_claims.h"
#include "exchange/onnx_columns.h"
#include "exchange/onnx_notes.h"
#include "exchange/onnx_tensor.h"
#include "io/input_file.h"
#include "model/folding.h"

namespace weft {
namespace importing {
namespace {

/// Functions that call functions can double a graph at each level.
constexpr int deepest_nesting = 64;
constexpr Index most_inlined_nodes = 100'000;
constexpr std::size_t most_inlined_bytes = std::size_t{1} << 30;
constexpr std::size_t most_faults_listed = 100;

using Opsets = std::map<std::string, Index, std::less<>>;

std::string domain_of(const std::string& written) { return written == "ai.onnx" ? "" : written; }

Opsets opsets_of(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
  Opsets opsets;
  for (const auto& entry : imports) opsets[domain_of(entry.domain())] = entry.version();
  if (const auto own = opsets.find(""); own != opsets.end() && (own->second < 1 || own->second > newest_opset)) {
    fail("it uses operator set {}, but those from {} to {} are supported", own->second, oldest_opset, newest_opset);
  }
  return opsets;
}

template <class Fields, class Message>
Fields newer_fields_of(const Message& message) {
  Fields fields;
  if (!fields.ParseFromString(message.SerializeAsString())) fail("a function or a call of one is damaged");
  return fields;
}

struct Function {
  const onnx::FunctionProto* body;
  onnx::NewerFunctionFields newer;
};

struct Scope;

/// An attribute, and where it was written, since a graph in it reads names from there.
struct Binding {
  const onnx::AttributeProto* attribute;
  const Scope* scope;
};
using Bindings = std::map<std::string, Binding>;

/// What the nodes of one graph, or of one call of a function, can see.
struct Scope {
  const Opsets& opsets;
  const Bindings& arguments;
  const Scope* outer = nullptr;
  /// In front of ids, inside a function.
  std::string prefix{};
  std::unordered_map<std::string, std::string> sources{};

  std::string source_of(const std::string& name) const {
    if (name.empty()) return "";
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->sources.find(name); found != scope->sources.end()) return found->second;
    }
    fail("it reads \"{}\", which is neither an input, a stored tensor nor an earlier node's output", name);
  }

  /// With references replaced by what the function was called with.
  Bindings attributes_of(const onnx::NodeProto& node) const {
    Bindings found;
    for (const auto& attribute : node.attribute()) {
      if (attribute.ref_attr_name().empty()) {
        found[attribute.name()] = {&attribute, this};
      } else if (const auto argument = arguments.find(attribute.ref_attr_name()); argument != arguments.end()) {
        found[attribute.name()] = argument->second;
      }
    }
    return found;
  }
};

/// A limit was passed, so there is no use in looking for more faults.
struct TooLarge {
  std::string message;
};

class Reader {
 public:
  Reader(const onnx::ModelProto& model, std::filesystem::path folder) : model_(model), folder_(std::move(folder)) {
    for (const auto& body : model.functions()) {
      Function function{&body, newer_fields_of<onnx::NewerFunctionFields>(body)};
      const Key key{domain_of(body.domain()), body.name(), function.newer.overload()};
      functions_.emplace(key, std::move(function));
    }
  }

  Draft read() {
    const Opsets opsets = opsets_of(model_.opset_import());
    const Bindings none;
    try {
      draft_.graph = read_graph(model_.graph(), {opsets, none});
    } catch (const TooLarge& limit) {
      throw Error(limit.message);
    }
    if (faults_.empty()) return std::move(draft_);
    for (const std::string& name : unknown_) faults_.push_back(fmt::format("the operator {} is not supported", name));
    if (faults_.size() == 1) fail("{}", faults_.front());
    fail("{} faults:\n  {}", faults_.size(), fmt::join(faults_, "\n  "));
  }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;

  void attempt(const std::function<std::string()>& place, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      // Each cause is told once, at its first place.
      if (faults_.size() < most_faults_listed && causes_.insert(error.what()).second) {
        faults_.push_back(fmt::format("{}: {}", place(), error.what()));
      }
    }
  }

  template <class Stored>
  void read_initializer(const std::string& name, const Stored& stored, Scope& scope, Builder& builder) {
    std::string& source = scope.sources[name] = name;
    attempt([&] { return fmt::format("tensor \"{}\"", name); },
            [&] {
              const Tensor values = tensor_from_onnx(stored, folder_);
              if (calls_ > 0) count_inlined(1, values.bytes().size());
              source = builder.store(scope.prefix + name, values, /*trainable=*/values.elements() > 1);
            });
  }

  Graph read_graph(const onnx::GraphProto& written, Scope scope) {
    const bool is_main = depth_ == 0;
    Graph graph{.name = is_main ? "" : written.name()};
    Builder builder(draft_, graph, stored_);
    std::set<std::string> stored_names;
    for (const auto& stored : written.initializer()) stored_names.insert(stored.name());
    for (const auto& stored : written.sparse_initializer()) stored_names.insert(stored.values().name());
    for (const auto& value : written.input()) {
      if (stored_names.contains(value.name())) continue;
      if (is_main) {
        draft_.reserve(scope.sources[value.name()] = value.name());
        attempt([&] { return fmt::format("input \"{}\"", value.name()); },
                [&] { graph.inputs.push_back(input_of(value)); });
      } else {
        graph.inputs.push_back({scope.sources[value.name()] = draft_.fresh_id(scope.prefix + value.name())});
      }
    }
    for (const auto& stored : written.initializer()) read_initializer(stored.name(), stored, scope, builder);
    for (const auto& stored : written.sparse_initializer()) {
      read_initializer(stored.values().name(), stored, scope, builder);
    }
    read_nodes(written.node(), scope, builder);
    for (const auto& value : written.output()) {
      Graph::Output& output = graph.outputs.emplace_back(Graph::Output{value.name()});
      attempt([&] { return fmt::format("output \"{}\"", value.name()); },
              [&] { output.source = scope.source_of(value.name()); });
    }
    return graph;
  }

  void read_nodes(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, Scope& scope, Builder& builder) {
    if (++depth_ > deepest_nesting) {
      throw TooLarge{fmt::format("its functions call themselves, or are nested more than {} deep", deepest_nesting)};
    }
    for (const auto& node : nodes) {
      if (calls_ > 0) count_inlined(1, node.ByteSizeLong());
      Sources results(node.output().begin(), node.output().end());
      const auto place = [&] {
        const std::string& name = node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
        return fmt::format("node \"{}\" ({})", name, node.op_type());
      };
      attempt(place, [&] { results = read_node(node, scope, builder); });
      for (int port = 0; port < std::min<int>(node.output_size(), results.size()); ++port) {
        scope.sources[node.output(port)] = results[port];
      }
    }
    --depth_;
  }

  void count_inlined(Index nodes, std::size_t bytes) {
    if ((inlined_nodes_ += nodes) <= most_inlined_nodes && (inlined_bytes_ += bytes) <= most_inlined_bytes) return;
    throw TooLarge{fmt::format("its functions expand past the limit of {} nodes or {} MiB", most_inlined_nodes,
                               most_inlined_bytes >> 20)};
  }

  Sources read_node(const onnx::NodeProto& node, const Scope& scope, Builder& builder) {
    const std::string domain = domain_of(node.domain());
    OnnxCall call{.type = node.op_type(), .outputs = static_cast<std::size_t>(node.output_size())};
    if (call.outputs == 0) return {};
    // Split counts even the parts that it drops.
    while (call.type != "Split" && call.outputs > 1 && node.output(call.outputs - 1).empty()) --call.outputs;
    for (const std::string& name : node.input()) call.inputs.push_back(scope.source_of(name));
    const Bindings attributes = scope.attributes_of(node);
    if (domain.empty() && call.type == "Constant") {
      return {builder.store(scope.prefix + node.output(0), read_constant(attributes))};
    }

    std::string wish = node.name().empty() ? call.type : node.name();
    if (node.name().empty())
      std::ranges::transform(wish, wish.begin(), [](unsigned char c) { return std::tolower(c); });
    call.id = draft_.fresh_id(scope.prefix + wish);
    const bool is_known = domain.empty() && is_supported(call.type);
    if (!is_known && !functions_.empty()) {
      const auto found = functions_.find({domain, call.type, newer_fields_of<onnx::NewerNodeFields>(node).overload()});
      if (found != functions_.end()) return inline_call(found->second, call, attributes, scope, builder);
    }
    const auto opset = scope.opsets.find(domain);
    if (is_known && opset == scope.opsets.end()) fail("the file does not say which operator set it uses");
    call.opset = opset == scope.opsets.end() ? 1 : opset->second;
    if (!is_known) return keep_unknown(node, call, attributes, builder);
    for (const auto& [name, binding] : attributes) read_attribute(name, binding, call);
    return add_call(builder, std::move(call));
  }

  Sources inline_call(const Function& function, const OnnxCall& call, Bindings arguments, const Scope& caller,
                      Builder& builder) {
    const onnx::FunctionProto& body = *function.body;
    if (std::ssize(call.inputs) > body.input_size() || call.outputs > static_cast<std::size_t>(body.output_size())) {
      fail("it has {} inputs and {} outputs, but the function has {} and {}", call.inputs.size(), call.outputs,
           body.input_size(), body.output_size());
    }
    // Each call copies these, even that of a function with no nodes.
    constexpr std::size_t entry_bytes = 256;
    count_inlined(0, entry_bytes * (caller.opsets.size() + body.opset_import_size() + body.input_size() +
                                    function.newer.attribute_proto_size()));
    Opsets opsets = opsets_of(body.opset_import());
    opsets.insert(caller.opsets.begin(), caller.opsets.end());
    Scope scope{.opsets = opsets, .arguments = arguments, .prefix = call.id + "."};
    for (const auto& fallback : function.newer.attribute_proto())
      arguments.try_emplace(fallback.name(), &fallback, &scope);
    for (int place = 0; place < body.input_size(); ++place) scope.sources[body.input(place)] = call.input(place);
    ++calls_;
    read_nodes(body.node(), scope, builder);
    --calls_;
    Sources results;
    while (results.size() < call.outputs) results.push_back(scope.source_of(body.output(results.size())));
    return results;
  }

  Sources keep_unknown(onnx::NodeProto node, const OnnxCall& call, const Bindings& attributes, Builder& builder) {
    const std::string domain = domain_of(node.domain());
    const std::string name = fmt::format("{}::{}", domain.empty() ? "ai.onnx" : domain, call.type);
    unknown_.insert(name);
    node.clear_attribute();
    for (const auto& [key, binding] : attributes) {
      if (binding.attribute->has_g() || binding.attribute->graphs_size() > 0) {
        fail("an unknown operator that holds graphs cannot be kept");
      }
      if (calls_ > 0) count_inlined(0, binding.attribute->ByteSizeLong());
      (*node.add_attribute() = *binding.attribute).set_name(key);
    }
    builder.add({.id = call.id,
                 .operator_name = name,
                 .inputs = call.inputs,
                 .notes = {{std::string(onnx_notes::domain), domain},
                           {std::string(onnx_notes::opset), std::to_string(call.opset)},
                           {std::string(onnx_notes::node), onnx_notes::to_hex(node.SerializeAsString())}}});
    return result_names(call.id, call.outputs);
  }

  Tensor read_constant(const Bindings& attributes) {
    if (attributes.size() != 1) fail("it must have one attribute, not {}", attributes.size());
    const auto& [name, binding] = *attributes.begin();
    const onnx::AttributeProto& value = *binding.attribute;
    const Tensor values = constant_of(name, value, folder_);
    if (calls_ > 0) count_inlined(0, values.bytes().size());
    return values;
  }

  void read_attribute(const std::string& name, const Binding& binding, OnnxCall& call) {
    const onnx::AttributeProto& value = *binding.attribute;
    if (calls_ > 0) count_inlined(0, value.ByteSizeLong());
    if (value.type() == onnx::AttributeProto::GRAPH) {
      const Scope& outer = *binding.scope;
      call.bodies[name] = read_graph(value.g(), {outer.opsets, outer.arguments, &outer, outer.prefix});
      return;
    }
    call.attributes[name] = value_of(name, value, folder_);
    if (call.type == "ConstantOfShape" && value.has_t()) call.settled["type"] = onnx_type_name(value.t().data_type());
  }

  const onnx::ModelProto& model_;
  std::filesystem::path folder_;
  std::map<Key, Function> functions_;
  Draft draft_;
  Builder::Stored stored_;
  std::vector<std::string> faults_;
  std::set<std::string> causes_;
  std::set<std::string> unknown_;
  int depth_ = 0;
  int calls_ = 0;
  Index inlined_nodes_ = 0;
  std::size_t inlined_bytes_ = 0;
};

/// Statistics and quantization scales are stored as weights are, but gradients must not move them.
void hold_statistics(Graph& graph) {
  std::set<std::string> held;
  for_each_node(graph, [&](const Graph::Node& node) {
    const std::string& name = node.operator_name;
    const std::size_t first = name == "BatchNormalization" ? 3 : 1;
    if (name != "BatchNormalization" && name != "QuantizeLinear" && name != "DequantizeLinear") return;
    for (std::size_t port = first; port < node.inputs.size(); ++port) held.insert(node.inputs[port]);
  });
  for_each_node(graph, [&](Graph::Node& node) {
    if (node.operator_name == "Parameter" && held.contains(node.id)) node.attributes["trainable"] = false;
  });
}

void keep_output_types(const onnx::GraphProto& written, const Graph& graph, TextMap& metadata) {
  const auto hides_types = [](const Graph::Node& node) {
    const Operator* entry = find_operator(node.operator_name);
    return entry == nullptr || entry->reads_values || !node.wires.empty() || !node.bodies.empty();
  };
  if (std::ranges::none_of(graph.nodes, hides_types)) return;
  for (const auto& output : written.output()) {
    metadata[std::string(onnx_notes::output_type) + output.name()] =
        onnx_notes::to_hex(output.type().SerializeAsString());
  }
}

}  // namespace
}  // namespace importing

WeightedDesign parse_onnx(std::string_view bytes, const std::filesystem::path& folder) {
  const DeviceScope on_host(host_device());
  onnx::ModelProto model;
  if (bytes.size() > std::numeric_limits<int>::max() ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
    fail("it is not an ONNX model, or is damaged or cut short");
  }
  require_modest_claims(model);
  take_column_front(model);
  Draft draft = importing::Reader(model, folder).read();
  fold_constants(draft);
  fold_layers(draft);
  importing::hold_statistics(draft.graph);
  WeightedDesign weighted{design_of(draft.graph), draft.state()};
  weighted.design.metadata = importing::metadata_of(model);
  importing::keep_output_types(model.graph(), draft.graph, weighted.design.metadata);
  return weighted;
}

WeightedDesign read_onnx(const std::filesystem::path& path) {
  return read_file(path, [&](InputFile& file) {
    if (file.size() > std::numeric_limits<int>::max()) fail("an ONNX file holds at most 2 GiB, besides external data");
    return parse_onnx(file.read_text(file.size(), "the model"), std::filesystem::absolute(path).parent_path());
  });
}

}  // namespace weft
