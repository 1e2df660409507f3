#pragma once

#include <map>
#include <string>
#include <vector>

#include "exchange/onnx_builder.h"
#include "exchange/onnx_kernels.h"

// From one call of the catalogue to one of ONNX's nodes.
namespace weft::exporting {

struct ExportCall {
  std::string id;
  const Operator* entry;
  /// By port. One that is left out has no name.
  std::vector<Value> inputs{};
  Attributes attributes{};
  std::map<std::string_view, Value> wires{};
  /// By port, up to the last that must be written.
  std::vector<Known> results{};
  Index opset = base_opset;
  /// Whether the node is valid, but ONNX Runtime refuses it or answers otherwise, so that others are better.
  bool is_doubtful = false;

  std::string_view type() const { return entry->onnx && !entry->onnx->name.empty() ? entry->onnx->name : entry->name; }
  bool has_input(std::size_t port) const { return port < inputs.size() && !inputs[port].name.empty(); }
  /// Whether an attribute is neither wired nor changed from its default.
  bool is_default(std::string_view name) const;
};

/// Rewrites the call's attributes as ONNX wants them. False if ONNX's operator cannot say what the call does.
bool put_in_onnx_terms(ExportCall& call);

// These take a call that is in ONNX's terms.

/// Whether its operands have one type, which the operator takes.
bool has_onnx_types(const ExportCall& call);
/// Whether a float64 operand would have to be rounded for it.
bool loses_float64(const ExportCall& call);
/// Writes the node, between casts where it needs them, and gives its results.
std::vector<Value> write_call(OnnxBuilder& builder, const ExportCall& call);
void write_attributes(const ExportCall& call, onnx::NodeProto& node);

}  // namespace weft::exporting
