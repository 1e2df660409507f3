#include "exchange/import_call.h"

#include <algorithm>

#include "core/fail.h"
#include "exchange/onnx_tensor.h"

namespace weft::importing {
namespace {

bool is_port(const Operator& entry, std::string_view name) {
  return std::ranges::find(entry.inputs, name, &Port::name) != entry.inputs.end();
}

void connect(const Operator& entry, const Sources& sources, Graph::Node& node) {
  const std::vector<std::string_view>& names = entry.onnx->inputs;
  if (names.empty()) {
    node.inputs = sources;
    return;
  }
  for (std::size_t position = 0; position < sources.size(); ++position) {
    if (sources[position].empty()) continue;
    if (position >= names.size()) fail("it has {} inputs, but takes at most {}", sources.size(), names.size());
    if (is_port(entry, names[position])) {
      const std::size_t port = std::ranges::find(entry.inputs, names[position], &Port::name) - entry.inputs.begin();
      node.inputs.resize(std::max(node.inputs.size(), port + 1));
      node.inputs[port] = sources[position];
    } else {
      node.wires.emplace(attribute_named(entry.name, entry.attributes, names[position]).name, sources[position]);
    }
  }
}

void set_attribute(const Operator& entry, std::string_view name, AttributeValue value, Attributes& attributes) {
  const Attribute& attribute = attribute_named(entry.name, entry.attributes, name);
  if (const Index* number = std::get_if<Index>(&value); number && attribute.type == AttributeType::element_type) {
    if (*number == 0) return;
    if (!dtype_from_onnx(*number)) fail("the element type {} is not supported", onnx_type_name(*number));
    value = onnx_type_name(*number);
  }
  attributes.merge(complete_attributes(entry.name, {attribute}, {{std::string(attribute.name), std::move(value)}}));
}

Attributes attributes_for(const Operator& entry, const OnnxCall& call, const TextMap& wires) {
  Attributes attributes;
  std::vector<std::string> faults;
  const auto set = [&](const std::string& name, const AttributeValue& value) {
    try {
      set_attribute(entry, name, value, attributes);
    } catch (const Error& error) {
      faults.emplace_back(error.what());
    }
  };
  for (const auto& [name, value] : call.settled) set(name, value);
  for (const auto& [name, value] : call.attributes) {
    if (std::ranges::count(entry.onnx->attributes, name) > 0) {
      set(name, value);
    } else {
      faults.push_back(fmt::format("the attribute \"{}\" is not supported", name));
    }
  }
  for (const auto& [name, value] : entry.onnx->defaults) {
    if (!wires.contains(attribute_named(entry.name, entry.attributes, name).name)) set(name, value);
  }
  if (!faults.empty()) fail("{}", fmt::join(faults, "; "));
  return attributes;
}

}  // namespace

std::optional<AttributeValue> OnnxCall::take(const std::string& name) {
  auto found = attributes.extract(name);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

std::string Builder::add(Graph::Node node) { return graph_.nodes.emplace_back(std::move(node)).id; }

std::string Builder::add(std::string_view wish, std::string operator_name, Sources inputs, Attributes attributes,
                         TextMap wires) {
  return add({.id = draft_.fresh_id(wish),
              .operator_name = std::move(operator_name),
              .inputs = std::move(inputs),
              .attributes = std::move(attributes),
              .wires = std::move(wires)});
}

std::string Builder::store(std::string_view wish, const Tensor& values, bool trainable) {
  const std::string id = draft_.fresh_id(wish);
  stored_[id] = values;
  return add(draft_.stored_node(id, values, trainable));
}

Tensor Builder::stored(const std::string& source) const {
  const auto found = stored_.find(source);
  return found == stored_.end() ? Tensor() : found->second;
}

Sources result_names(const std::string& id, std::size_t count, std::size_t first) {
  Sources names;
  while (names.size() < count) names.push_back(result_name(id, first + names.size()));
  return names;
}

const Operator* entry_for(std::string_view type) {
  static const auto entries = [] {
    std::unordered_map<std::string_view, const Operator*> by_type;
    for (const Operator& entry : catalogue()) {
      if (entry.onnx && entry.onnx->name.empty()) by_type[entry.name] = &entry;
      if (entry.onnx && !entry.onnx->name.empty()) by_type.emplace(entry.onnx->name, &entry);
    }
    return by_type;
  }();
  const auto found = entries.find(type);
  return found == entries.end() ? nullptr : found->second;
}

Sources add_by_form(Builder& builder, OnnxCall call) {
  const Operator* const entry = entry_for(call.type);
  if (entry == nullptr) fail("the operator {} is not supported", call.type);
  Graph::Node node{.id = call.id, .operator_name = std::string(entry->name)};
  connect(*entry, call.inputs, node);
  node.attributes = attributes_for(*entry, call, node.wires);
  for (const std::string_view name : entry->bodies) {
    auto body = call.bodies.extract(std::string(name));
    if (!body) fail("the graph \"{}\" is missing", name);
    node.bodies.push_back(std::move(body.mapped()));
  }
  if (!call.bodies.empty()) fail("the attribute \"{}\" is not supported", call.bodies.begin()->first);
  builder.add(std::move(node));
  return result_names(call.id, call.outputs);
}

}  // namespace weft::importing
