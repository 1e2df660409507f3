#include "compiler/row_axis.h"

#include <map>
#include <numeric>

namespace weft {
namespace {

using namespace ir;

/// Disjoint sets of the axes of all nodes.
class Families {
 public:
  explicit Families(const Program& program) : parents_(program.nodes.size() * max_rank) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int of(NodeId id, int axis) {
    int member = id * max_rank + axis;
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  /// Joins all the axes that a loop moves along, and gives their family.
  int join(const Program& program, NodeId id, const Loop& loop) {
    int family = loop.result.moves() ? of(id, loop.result.axis) : -1;
    for (std::size_t place = 0; place < loop.operands.size(); ++place) {
      const NodeId operand = program[id].operands[place];
      // Equal constants are one node, which would tie unrelated axes of one size.
      if (!loop.operands[place].moves() || is<Constant>(program[operand].primitive)) continue;
      const int other = of(operand, loop.operands[place].axis);
      if (family < 0) family = other;
      parents_[other] = family;
    }
    return family;
  }

 private:
  std::vector<int> parents_;
};

bool is_layer(const Primitive& primitive) { return is_product(primitive) || is<Pool, PoolChoice, Unpool>(primitive); }

}  // namespace

RowAxis find_row_axis(const Program& program, const std::vector<std::vector<Loop>>& loops) {
  RowAxis found{.loop_of = std::vector(program.nodes.size(), -1)};
  if (std::ranges::none_of(program.nodes, [](const Node& node) { return is_layer(node.primitive); })) return found;
  Families families(program);
  const auto for_each_plain_loop = [&](const auto& visit) {
    for (NodeId id = 0; id < program.size(); ++id) {
      for (std::size_t loop = 0; loop < loops[id].size(); ++loop) {
        if (is_plain(program, id, loops[id][loop])) visit(id, loop, families.join(program, id, loops[id][loop]));
      }
    }
  };
  for_each_plain_loop([](NodeId, std::size_t, int) {});

  std::map<int, int> layers;
  for_each_plain_loop([&](NodeId id, std::size_t, int family) { layers[family] += is_layer(program[id].primitive); });
  int best = -1;
  int most_layers = 0;
  for (NodeId id = 0; id < program.size(); ++id) {
    const Node& node = program[id];
    if (!is_layer(node.primitive) || node.shape.empty()) continue;
    // A batch of one row has no loop, so it counts here: it must win over the axes of the weights' gradients.
    const int family = families.of(id, 0);
    if (best < 0 && node.shape[0] == 1) return found;
    if (layers[family] > most_layers) {
      best = family;
      most_layers = layers[family];
      found.rows = node.shape[0];
      found.type = node.type;
    }
  }

  // An axis that few layers have is no batch. It may be one sequence's steps, which would each get a strided share.
  const auto all_layers = std::ranges::count_if(program.nodes, is_layer, &Node::primitive);
  if (most_layers * 4 < all_layers) return {.loop_of = std::move(found.loop_of)};

  std::vector<int> row_loops(program.nodes.size());
  for_each_plain_loop([&](NodeId id, std::size_t loop, int family) {
    if (family >= 0 && family == best) found.loop_of[id] = ++row_loops[id] == 1 ? static_cast<int>(loop) : -1;
  });
  return found;
}

}  // namespace weft
