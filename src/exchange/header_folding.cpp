#include "exchange/header_folding.h"

#include <algorithm>

#include "compiler/passes.h"
#include "exchange/header_filtering.h"
#include "tensor/apply.h"

namespace weft::header {
namespace {

// More than this are mostly the numbers of a loop's trips. In the kernels' text, they would make each trip's differ.
constexpr Index most_written_constants = 128;

bool is_number(const ir::Node& node) { return ir::is<ir::Constant>(node.primitive) && node.shape.elements() == 1; }

/// A node's values if they are known now and worth keeping, given its operands'.
Tensor known_value(const ir::Program& program, ir::NodeId id, const std::vector<Tensor>& values,
                   const Capture& capture) {
  const ir::Node& node = program[id];
  if (const auto* input = std::get_if<ir::Input>(&node.primitive)) {
    const InputSource& source = capture.inputs[input->binding];
    return source.storage ? Tensor(std::make_shared<TensorState>(source.storage, source.layout, source.type)).to_host()
                          : Tensor();
  }
  if (const auto* constant = std::get_if<ir::Constant>(&node.primitive))
    return Tensor::from_scalar(constant->value, {}, node.type).broadcast_to(node.shape);
  std::vector<Tensor> operands;
  Index room = 0;
  for (const ir::NodeId operand : node.operands) {
    if (!operands.emplace_back(values[operand]).defined()) return {};
    room += ir::is<ir::Constant>(program[operand].primitive) ? 1 : program[operand].shape.elements();
  }
  if (operands.empty() || ir::is_effect(node.primitive) || node.shape.elements() > room) return {};
  return apply(node.primitive, operands, node.shape, node.type);
}

}  // namespace

Folded fold_weights(const Capture& capture, Index arguments) {
  const ir::Program program = simplify(with_minimal_filtering(capture.program, arguments));
  Folded folded{{.input_count = static_cast<int>(arguments)}, {}};
  std::vector<Tensor> values(program.nodes.size());
  std::vector<ir::NodeId> renamed(program.nodes.size(), -1);
  const bool stores_numbers = std::ranges::count_if(program.nodes, is_number) > most_written_constants;
  // A known node enters the program when a step that remains first reads it.
  const auto read = [&](ir::NodeId id) {
    if (renamed[id] >= 0) return renamed[id];
    const ir::Node& node = program[id];
    if (ir::is<ir::Constant>(node.primitive) && !(stores_numbers && is_number(node)))
      return renamed[id] = folded.program.add(node);
    const Tensor packed = values[id].contiguous();
    folded.stored.emplace_back(packed.bytes().begin(), packed.bytes().end());
    return renamed[id] = folded.program.add_input(Layout::row_major(node.shape), node.type);
  };
  for (ir::NodeId id = 0; id < program.size(); ++id) {
    if (ir::is<ir::Assign>(program[id].primitive)) continue;
    values[id] = known_value(program, id, values, capture);
    if (values[id].defined()) continue;
    ir::Node node = program[id];
    std::ranges::transform(node.operands, node.operands.begin(), read);
    renamed[id] = folded.program.add(std::move(node));
  }
  for (const ir::NodeId output : program.outputs) folded.program.outputs.push_back(read(output));
  return folded;
}

}  // namespace weft::header
