#pragma once

#include <algorithm>

#include "core/overloaded.h"
#include "exchange/onnx_tensor.h"
#include "support/expect.h"
#include "weft/exchange/onnx_import.h"
#include "weft/model/network.h"

// Builds ONNX files in tests.
namespace weft::onnx_file {

using Names = std::vector<std::string>;
using List = std::vector<Index>;

inline Tensor floats(const std::vector<float>& values, const Shape& shape) {
  return Tensor::from_values(values, shape);
}
inline Tensor floats(const std::vector<float>& values) { return floats(values, {values.size()}); }
inline Tensor noise(const Shape& shape) { return Tensor::random_normal(0, 0.5, shape); }

inline onnx::AttributeProto& add_attribute(onnx::NodeProto& node, const std::string& name,
                                           onnx::AttributeProto::AttributeType type) {
  onnx::AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

/// `owner` is a graph or a function.
template <class Owner>
onnx::NodeProto& add_node(Owner& owner, const std::string& type, const Names& inputs, const Names& outputs,
                          const Attributes& attributes = {}) {
  using Kind = onnx::AttributeProto;
  onnx::NodeProto& node = *owner.add_node();
  node.set_op_type(type);
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  node.mutable_output()->Add(outputs.begin(), outputs.end());
  for (const auto& entry : attributes) {
    const auto add = [&](Kind::AttributeType kind) -> Kind& { return add_attribute(node, entry.first, kind); };
    std::visit(Overloaded{[&](bool value) { add(Kind::INT).set_i(value ? 1 : 0); },
                          [&](Index value) { add(Kind::INT).set_i(value); },
                          [&](double value) { add(Kind::FLOAT).set_f(static_cast<float>(value)); },
                          [&](const std::string& value) { add(Kind::STRING).set_s(value); },
                          [&](const List& list) { add(Kind::INTS).mutable_ints()->Add(list.begin(), list.end()); },
                          [&](const std::vector<double>& list) {
                            add(Kind::FLOATS).mutable_floats()->Add(list.begin(), list.end());
                          }},
               entry.second);
  }
  return node;
}

inline onnx::GraphProto& add_body(onnx::NodeProto& node, const std::string& name, const Names& inputs,
                                  const Names& outputs) {
  onnx::GraphProto& body = *add_attribute(node, name, onnx::AttributeProto::GRAPH).mutable_g();
  for (const std::string& input : inputs) body.add_input()->set_name(input);
  for (const std::string& output : outputs) body.add_output()->set_name(output);
  return body;
}

/// A model of the float32 input "x" and the output "y". A size of -1 is free.
struct File {
  File(Index opset, const Shape& shape) {
    model.set_ir_version(8);
    model.add_opset_import()->set_version(opset);
    add_input("x", shape);
    graph().add_output()->set_name("y");
  }

  onnx::GraphProto& graph() { return *model.mutable_graph(); }

  void add_input(const std::string& name, const Shape& shape, int type = onnx::TensorProto::FLOAT) {
    onnx::ValueInfoProto& input = *graph().add_input();
    input.set_name(name);
    auto& tensor = *input.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    tensor.mutable_shape();
    for (const Index size : shape) tensor.mutable_shape()->add_dim()->set_dim_value(size);
  }

  onnx::NodeProto& node(const std::string& type, const Names& inputs, const Names& outputs = {"y"},
                        const Attributes& attributes = {}) {
    return add_node(graph(), type, inputs, outputs, attributes);
  }

  onnx::TensorProto& store(const std::string& name, const Tensor& values) {
    onnx::TensorProto& stored = *graph().add_initializer() = tensor_to_onnx(values);
    stored.set_name(name);
    return stored;
  }

  std::string bytes() const { return model.SerializeAsString(); }
  WeightedDesign read() const { return parse_onnx(bytes()); }
  Tensor run(const Tensor& x) const;

  onnx::ModelProto model;
};

inline const Graph& graph_of(const WeightedDesign& weighted) { return weighted.design.sets.at(0).graphs.at(0); }

inline Tensor answer(const Graph& graph, const State& weights, const Tensor& x) {
  const Network network(check_graph(graph, {.shapes = {x.shape()}}), weights);
  network.eval();
  return network(std::vector{x}).front();
}

inline Tensor File::run(const Tensor& x) const {
  const WeightedDesign weighted = read();
  return answer(graph_of(weighted), weighted.weights, x);
}

inline Names operators_of(const Graph& graph) {
  Names names;
  for (const Graph::Node& node : graph.nodes) names.push_back(node.operator_name);
  return names;
}

}  // namespace weft::onnx_file
