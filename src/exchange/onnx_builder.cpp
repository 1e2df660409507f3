#include "exchange/onnx_builder.h"

#include <algorithm>

#include "core/fail.h"
#include "exchange/onnx_tensor.h"

namespace weft::exporting {
namespace {

/// Equal constants up to this size are stored once.
constexpr Index most_shared_elements = 16;

template <class Visit>
void for_each_node(onnx::GraphProto& graph, const Visit& visit) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    visit(node);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) for_each_node(*attribute.mutable_g(), visit);
    }
  }
}

std::unordered_set<std::string> results_in(const onnx::GraphProto& graph) {
  std::unordered_set<std::string> names;
  for (const onnx::NodeProto& node : graph.node()) names.insert(node.output().begin(), node.output().end());
  return names;
}

onnx::NodeProto constant_node(const std::string& name, onnx::TensorProto values) {
  onnx::NodeProto node;
  node.set_op_type("Constant");
  node.set_name(name);
  node.add_output(name);
  onnx::AttributeProto& value = *node.add_attribute();
  value.set_name("value");
  value.set_type(onnx::AttributeProto::TENSOR);
  *value.mutable_t() = std::move(values);
  return node;
}

}  // namespace

std::string OnnxBuilder::fresh_name(const std::string& wish) {
  std::string name = wish;
  while (!names_.try_emplace(name, 1).second) name = fmt::format("{}_{}", wish, ++names_[wish]);
  return name;
}

onnx::NodeProto& OnnxBuilder::add(std::string_view type, const std::string& id, const std::vector<std::string>& inputs,
                                  std::size_t outputs) {
  onnx::NodeProto& node = *current_->add_node();
  node.set_op_type(std::string(type));
  node.set_name(fresh_name(id));
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(node.name());
  for (std::size_t port = 1; port < outputs; ++port) node.add_output(fresh_name(fmt::format("{}:{}", id, port)));
  return node;
}

onnx::AttributeProto OnnxBuilder::body(std::string_view name,
                                       const std::function<std::vector<Value>(onnx::GraphProto&)>& fill) {
  onnx::AttributeProto attribute;
  attribute.set_name(std::string(name));
  attribute.set_type(onnx::AttributeProto::GRAPH);
  onnx::GraphProto* const outer = std::exchange(current_, attribute.mutable_g());
  current_->set_name(std::string(name));
  const std::vector<Value> outputs = fill(*current_);
  // Each output must be a result of its own.
  std::unordered_set<std::string> unclaimed = results_in(*current_);
  for (const Value& output : outputs) {
    const std::string own =
        unclaimed.erase(output.name) > 0 ? output.name : add("Identity", output.name, {output.name}).name();
    *current_->add_output() = declaration(own, output.type);
  }
  current_ = outer;
  return attribute;
}

Value OnnxBuilder::store(const std::string& wish, const Tensor& values, bool is_initializer) {
  stored_.push_back({fresh_name(wish), values, is_initializer});
  return {{values.dtype(), values.rank(), {values.shape()}}, stored_.back().name};
}

Value OnnxBuilder::weight(const std::string& name, const Tensor& values) { return store(name, values, true); }

Value OnnxBuilder::constant(const std::string& wish, const Tensor& values) {
  const bool looks_trainable = is_floating(values.dtype()) && values.elements() > 1;
  if (values.elements() > most_shared_elements) return store(wish, values, !looks_trainable);
  const Tensor packed = values.detached().to_host().contiguous();
  std::string key = fmt::format("{}{}", values.dtype(), values.shape());
  for (const std::byte byte : packed.bytes()) key += static_cast<char>(byte);
  const auto [place, is_new] = small_constants_.try_emplace(key);
  if (is_new) place->second = store(wish, packed, !looks_trainable);
  return place->second;
}

Value OnnxBuilder::cast(const Value& value, std::optional<DType> type) {
  // A value of unknown type comes from an operator that was ONNX's already, so it is left to suit.
  if (!type || value.type.value_or(*type) == type) return value;
  onnx::NodeProto& node = add("Cast", fmt::format("{}.{}", value.name, *type), {value.name});
  onnx::AttributeProto& target = *node.add_attribute();
  target.set_name("to");
  target.set_type(onnx::AttributeProto::INT);
  target.set_i(onnx_number_of(*type));
  return {{type, value.rank, value.shapes}, node.name()};
}

Value OnnxBuilder::with_rank(const Value& value, std::optional<int> rank) {
  if (!rank || value.rank.value_or(*rank) == rank) return value;
  const Value shape = constant("shape", Tensor::from_scalar(-1, {*rank}, DType::int64));
  return {{value.type, rank}, add("Reshape", value.name + ".reshaped", {value.name, shape.name}).name()};
}

void OnnxBuilder::need_opset(const std::string& domain, Index version) {
  opsets[domain] = std::max(opsets[domain], version);
}

void OnnxBuilder::finish(const std::vector<Value>& outputs, DataFile& data) {
  std::unordered_set<std::string> unclaimed = results_in(main_);
  std::unordered_map<std::string, std::string> new_names;
  for (int place = 0; const Value& output : outputs) {
    const std::string& wanted = main_.output(place++).name();
    if (output.name == wanted) continue;
    new_names[unclaimed.erase(output.name) > 0 ? output.name : add("Identity", wanted, {output.name}).name()] = wanted;
  }
  std::unordered_set<std::string> read;
  for_each_node(main_, [&](onnx::NodeProto& node) {
    for (auto* names : {node.mutable_input(), node.mutable_output()}) {
      for (std::string& name : *names) {
        if (const auto found = new_names.find(name); found != new_names.end()) name = found->second;
      }
    }
    read.insert(node.input().begin(), node.input().end());
  });

  std::erase_if(stored_, [&](const Stored& stored) { return !read.contains(stored.name); });
  std::vector<Tensor> tensors;
  for (const Stored& stored : stored_) tensors.push_back(stored.values);
  std::vector<onnx::TensorProto> messages = data.store(tensors, main_.ByteSizeLong());
  const int computed = main_.node_size();
  for (auto message = messages.begin(); const Stored& stored : stored_) {
    if (stored.is_initializer) {
      (*main_.add_initializer() = std::move(*message++)).set_name(stored.name);
    } else {
      *main_.add_node() = constant_node(stored.name, std::move(*message++));
    }
  }
  auto& nodes = *main_.mutable_node();
  std::rotate(nodes.pointer_begin(), nodes.pointer_begin() + computed, nodes.pointer_end());
}

onnx::ValueInfoProto declaration(const std::string& name, std::optional<DType> type) {
  onnx::ValueInfoProto declared;
  declared.set_name(name);
  if (type) declared.mutable_type()->mutable_tensor_type()->set_elem_type(onnx_number_of(*type));
  return declared;
}

}  // namespace weft::exporting
