#include "compiler/epilogues.h"

namespace weft {

using namespace ir;

bool has_overlapping_windows(const Primitive& primitive) {
  if (const auto* unpool = std::get_if<Unpool>(&primitive)) {
    const auto& [size, stride, dilation] = unpool->window;
    for (int axis = 0; axis < size.rank(); ++axis) {
      if ((size[axis] - 1) * dilation[axis] >= stride[axis]) return true;
    }
  }
  const auto* convolve = std::get_if<Convolve>(&primitive);
  return convolve != nullptr && convolve->finds == Convolve::Finds::x;
}

bool suits_library(const Node& node, const Placement& placement, const Machine& machine) {
  // Below this, starting the kernels that a library cannot fuse costs about as much as it gains.
  const double least = is<Contract>(node.primitive) ? 0x1p26 : 0x1p27;
  return machine.grid && machine.grid->offer && placement.kind == Placement::Kind::whole &&
         iterations_of(placement.loops) >= least;
}

Epilogues::Epilogues(const Program& program, const Placements& placements, const Machine& machine)
    : absorbed_(program.nodes.size()) {
  std::vector<std::vector<NodeId>> users(program.nodes.size());
  for (NodeId id = 0; id < program.size(); ++id) {
    for (const NodeId operand : program[id].operands) users[operand].push_back(id);
  }
  for (const NodeId output : program.outputs) users[output].push_back(output);

  const auto runs_with = [&](NodeId id, NodeId other) {
    return placements[id].kind == placements[other].kind && placements[id].stage == placements[other].stage &&
           placements[id].row_axis() == placements[other].row_axis() && program[id].shape == program[other].shape;
  };
  // The only user of a node, if it applies this function there and then, and no other product has taken it.
  const auto follower = [&](NodeId id, Function function) {
    const NodeId user = users[id].size() == 1 ? users[id][0] : id;
    const bool free = user != id && !absorbed_[user] && !epilogues_.contains(user);
    return free && is_map(program[user].primitive, function) && runs_with(id, user) ? user : -1;
  };

  for (NodeId id = 0; id < program.size(); ++id) {
    const Node& node = program[id];
    if (iterations_of(placements[id].loops) == 0) continue;
    if (const auto* pool = std::get_if<Pool>(&node.primitive);
        pool != nullptr && pool->reduction == Reduction::maximum) {
      for (const NodeId sibling : users[node.operands[0]]) {
        if (sibling < id || program[sibling].primitive != Primitive{PoolChoice{pool->window}} ||
            !runs_with(id, sibling))
          continue;
        choices_[id] = sibling;
        absorbed_[sibling] = true;
        for (const NodeId taker : users[sibling]) {
          if (!is<Pool>(program[taker].primitive) || program[taker].operands[0] > id || !runs_with(id, taker)) continue;
          takers_[id].push_back(taker);
          absorbed_[taker] = true;
        }
      }
    }
    if (!is_product(node.primitive) || has_overlapping_windows(node.primitive) ||
        placements[id].kind == Placement::Kind::row_sum || suits_library(node, placements[id], machine)) {
      continue;
    }
    Epilogue epilogue{.product = id, .body = {}};
    NodeId last = id;
    const auto extend_to = [&](NodeId next) {
      absorbed_[last] = true;
      last = next;
    };
    if (const NodeId sum = follower(last, Function::add); sum >= 0) {
      epilogue = {id, {.adds = true}, sum, program[sum].operands[0] == id ? 1U : 0U};
      extend_to(sum);
    }
    if (const NodeId sum = follower(last, Function::add); sum >= 0 && is<Convolve>(node.primitive) && !machine.grid) {
      epilogue.second_reader = sum;
      epilogue.second_place = program[sum].operands[0] == last ? 1 : 0;
      extend_to(sum);
    }
    if (const NodeId rectifier = follower(last, Function::relu); rectifier >= 0) {
      epilogue.body.rectifies = true;
      extend_to(rectifier);
    }
    if (const NodeId gate = follower(id, Function::relu_gradient); gate >= 0 && program[gate].operands[0] == id) {
      epilogue = {id, {.gates = true}, gate, 1};
      extend_to(gate);
    }
    if (last != id) epilogues_[last] = epilogue;
  }
}

const Epilogue* Epilogues::ending_at(NodeId id) const {
  const auto found = epilogues_.find(id);
  return found == epilogues_.end() ? nullptr : &found->second;
}

std::vector<NodeId> Epilogues::takers_of(NodeId pool) const {
  const auto found = takers_.find(pool);
  return found == takers_.end() ? std::vector<NodeId>{} : found->second;
}

NodeId Epilogues::choice_of(NodeId pool) const {
  const auto found = choices_.find(pool);
  return found == choices_.end() ? -1 : found->second;
}

}  // namespace weft
