#include "core/fail.h"
#include "core/limits.h"
#include "model/wiring.h"
#include "tensor/known_values.h"

namespace weft {

std::string Step::place() const { return fmt::format("node \"{:.200}\" ({:.200})", node->id, node->operator_name); }

Attributes Step::wired_attributes(const Frame& frame) const {
  Attributes all = node->attributes;
  for (const auto& [attribute, slot] : wires) {
    const Tensor& values = frame[slot];
    const AttributeValue value = is_floating(values.dtype())
                                     ? AttributeValue(known_elements<double>(attribute->name, values))
                                     : known_elements<Index>(attribute->name, values);
    all.merge(complete_attributes(entry->name, {*attribute}, {{std::string(attribute->name), value}}));
  }
  return all;
}

void Step::apply(Frame& frame, std::span<const Tensor> weights, bool training, std::span<const Body> runners) const {
  std::vector<Tensor> operands;
  operands.reserve(inputs.size());
  for (const Slot slot : inputs) operands.push_back(slot == no_slot ? Tensor() : frame[slot]);
  const Attributes wired = wires.empty() ? Attributes() : wired_attributes(frame);
  const std::vector<Tensor> results = (*entry)({.inputs = operands,
                                                .attributes = wires.empty() ? node->attributes : wired,
                                                .weights = weights,
                                                .training = training,
                                                .wanted = outputs.size(),
                                                .bodies = runners});
  if (results.size() < outputs.size()) {
    fail("its output number {} is read, but it gives {}, counted from 0", outputs.size() - 1, results.size());
  }
  for (std::size_t port = 0; port < outputs.size(); ++port) {
    if (outputs[port] == no_slot) continue;
    if (results[port].defined()) require_result_size(results[port].shape(), size_of(results[port].dtype()));
    frame[outputs[port]] = results[port];
  }
}

void Block::put_inputs(Frame& frame, std::span<const Tensor> values) const {
  if (values.size() != inputs.size()) fail("its body has {} inputs, but is given {}", inputs.size(), values.size());
  for (std::size_t place = 0; place < inputs.size(); ++place) frame[inputs[place]] = values[place];
}

std::vector<Tensor> Block::outputs_in(const Frame& frame) const {
  std::vector<Tensor> values;
  values.reserve(outputs.size());
  for (const Slot slot : outputs) values.push_back(slot == no_slot ? Tensor() : frame[slot]);
  return values;
}

}  // namespace weft
