#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <unordered_map>

#include "compiler/cost.h"
#include "compiler/passes.h"
#include "core/hash.h"

namespace weft {
namespace {

using namespace ir;

/// The program without the nodes that no output or effect needs.
Program pruned(const Program& program) {
  std::vector<bool> needed(program.nodes.size());
  for (const NodeId output : program.outputs) needed[output] = true;
  for (NodeId id = program.size() - 1; id >= 0; --id) {
    if (!needed[id] && !is_effect(program[id].primitive)) continue;
    needed[id] = true;
    for (const NodeId operand : program[id].operands) needed[operand] = true;
  }
  Program result{.nodes = {}, .outputs = {}, .input_count = program.input_count};
  std::vector<NodeId> renamed(program.nodes.size());
  for (NodeId id = 0; id < program.size(); ++id) {
    if (!needed[id]) continue;
    Node node = program[id];
    for (NodeId& operand : node.operands) operand = renamed[operand];
    renamed[id] = result.add(std::move(node));
  }
  for (const NodeId output : program.outputs) result.outputs.push_back(renamed[output]);
  return result;
}

/// Builds a program in which each node has been rewritten and stands once.
class Rewriter {
 public:
  explicit Rewriter(bool takes_chosen) : takes_chosen_(takes_chosen) {}

  NodeId add(Node node) {
    if (const std::optional<NodeId> simpler = rewrite(node)) return *simpler;
    Hash hash;
    hash.add(hash_of(node.primitive));
    hash.add(node.shape);
    for (const NodeId operand : node.operands) hash.add(operand);
    for (auto [known, end] = known_.equal_range(hash.value()); known != end; ++known) {
      if (program[known->second] == node) return known->second;
    }
    return known_.emplace(hash.value(), program.add(std::move(node)))->second;
  }

  Program program;

 private:
  std::optional<NodeId> rewrite(Node& node) {
    if (is<Map>(node.primitive)) return rewrite_map(node);
    if (is<Reduce>(node.primitive)) return sum_before_unpooling(node);
    if (is<Cast, Require>(node.primitive)) node.operands[0] = without_cast_of_predicate(node.operands[0]);
    if (is<Require>(node.primitive)) {
      // Any integer but zero passes, so it need not become a truth first.
      const Node& truth = program[node.operands[0]];
      if (is<Cast>(truth.primitive) && truth.type == DType::boolean && is_integer(program[truth.operands[0]].type))
        node.operands[0] = truth.operands[0];
      node.type = program[node.operands[0]].type;
    }
    if (is<Cast>(node.primitive) && program[node.operands[0]].type == node.type) return node.operands[0];
    if (is<Reshape, Broadcast>(node.primitive)) {
      const Node& operand = program[node.operands[0]];
      if (operand.primitive == node.primitive) node.operands[0] = operand.operands[0];
      if (program[node.operands[0]].shape == node.shape) return node.operands[0];
    }
    if (is_view(node.primitive)) {
      if (const auto value = constant(node.operands[0])) return add({Constant{*value}, {}, node.shape, node.type});
    }
    return std::nullopt;
  }

  /// A predicate is already 0 or 1 in its operands' type, so its trip through bool changes nothing.
  NodeId without_cast_of_predicate(NodeId id) const {
    if (!is<Cast>(program[id].primitive)) return id;
    const auto* map = std::get_if<Map>(&program[program[id].operands[0]].primitive);
    return map != nullptr && is_predicate(map->function) ? program[id].operands[0] : id;
  }

  std::optional<NodeId> rewrite_map(Node& node) {
    // Work on what a broadcast repeats, not on the repeats.
    Shape needed;
    for (NodeId& operand : node.operands) {
      if (is<Broadcast>(program[operand].primitive)) operand = program[operand].operands[0];
      if (const auto value = constant(operand)) operand = add({Constant{*value}, {}, {}, node.type});
      needed = broadcast_shapes("map", needed, program[operand].shape);
    }
    if (needed != node.shape) {
      return add({Broadcast{}, {add({node.primitive, node.operands, needed, node.type})}, node.shape, node.type});
    }
    const Function function = std::get<Map>(node.primitive).function;
    if (function == Function::multiply && constant(node.operands[0]) == 1) return node.operands[1];
    if ((function == Function::multiply || function == Function::divide) && constant(node.operands[1]) == 1) {
      return node.operands[0];
    }
    if (function == Function::select) return as_bound(node);
    if (function == Function::relu_gradient || function == Function::tanh_gradient ||
        function == Function::sigmoid_gradient || function == Function::gelu_gradient) {
      return move_before_unpooling(node);
    }
    return std::nullopt;
  }

  /// What each window of `x` has at the place that a `PoolChoice` found, if that can be had.
  std::optional<NodeId> chosen_from(NodeId x, NodeId choice) {
    const Node chooser = program[choice];
    const Window window = std::get<PoolChoice>(chooser.primitive).window;
    Node large = program[x];
    if (x == chooser.operands[0]) return add({Pool{Reduction::maximum, window}, {x}, chooser.shape, large.type});
    const int spatial_axes = std::min(window.size.rank(), large.shape.rank());
    if (large.shape.from(large.shape.rank() - spatial_axes).elements() == 1) return x;
    if (!takes_chosen_ || large.shape != program[chooser.operands[0]].shape) return std::nullopt;
    // A cheap step from one large array, as a normalization's are, is taken on the small side too. But a product's
    // bias stays in its epilogue.
    const auto is_large = [&](NodeId operand) { return program[operand].shape == large.shape; };
    const auto* map = std::get_if<Map>(&large.primitive);
    const auto is_layer = [&](NodeId operand) { return is_product(program[operand].primitive); };
    if (map != nullptr && cycles_of(map->function) <= 1 && std::ranges::count_if(large.operands, is_large) == 1 &&
        std::ranges::none_of(large.operands, is_layer)) {
      if (const std::optional<NodeId> small = on_small_side(large, choice, 0)) return small;
    }
    return add({Pool{Reduction::sum, window}, {x, choice}, chooser.shape, large.type});
  }

  /// A map of the chosen elements of its operands. Those before place `first` are small already.
  std::optional<NodeId> on_small_side(Node map, NodeId choice, std::size_t first) {
    // Bounds the depth of the recursion.
    constexpr int most_steps = 4;
    if (steps_ == most_steps) return std::nullopt;
    ++steps_;
    bool found_all = true;
    for (NodeId& operand : std::span(map.operands).subspan(first)) {
      const std::optional<NodeId> small = chosen_from(operand, choice);
      found_all = found_all && small;
      operand = small.value_or(operand);
    }
    --steps_;
    map.shape = program[choice].shape;
    return found_all ? std::optional(add(std::move(map))) : std::nullopt;
  }

  /// A map that is linear in a max pooling's gradient matters only where the pooling chose. So it can run on the small
  /// side, and its large operands need not be kept.
  std::optional<NodeId> move_before_unpooling(Node map) {
    const Node unpool = program[map.operands[0]];
    if (!is<Unpool>(unpool.primitive) || unpool.operands.size() != 2 || unpool.shape != map.shape ||
        !is<PoolChoice>(program[unpool.operands[1]].primitive))
      return std::nullopt;
    map.operands[0] = unpool.operands[0];
    const std::optional<NodeId> small = on_small_side(map, unpool.operands[1], 1);
    if (!small) return std::nullopt;
    return add({unpool.primitive, {*small, unpool.operands[1]}, map.shape, map.type});
  }

  /// So do the sums over whole images that a bias's gradient and a normalization's take of it.
  std::optional<NodeId> sum_before_unpooling(Node sum) {
    const auto [reduction, axes] = std::get<Reduce>(sum.primitive);
    NodeId terms = sum.operands[0];
    const int rank = program[terms].shape.rank();
    if (reduction != Reduction::sum || rank < 3 || (axes | all_axes(2)) != all_axes(rank)) return std::nullopt;
    if (is_map(program[terms].primitive, Function::multiply))
      terms = move_before_unpooling(program[terms]).value_or(terms);
    if (!is<Unpool>(program[terms].primitive) || program[terms].operands.size() != 2) return std::nullopt;
    sum.operands[0] = program[terms].operands[0];
    return add(std::move(sum));
  }

  /// Choosing a constant wherever a value passes it is one function, and not two.
  std::optional<NodeId> as_bound(const Node& node) {
    const Node& condition = program[node.operands[0]];
    const NodeId bound = node.operands[1];
    const NodeId value = node.operands[2];
    if (condition.primitive != Primitive{Map{Function::less}} || std::isnan(constant(bound).value_or(NAN)))
      return std::nullopt;
    const bool raises = condition.operands[0] == value && condition.operands[1] == bound;
    if (!raises && (condition.operands[0] != bound || condition.operands[1] != value)) return std::nullopt;
    return add({Map{raises ? Function::maximum : Function::minimum}, {value, bound}, node.shape, node.type});
  }

  std::optional<double> constant(NodeId id) const {
    const auto* found = std::get_if<Constant>(&program[id].primitive);
    return found != nullptr ? std::optional(found->value) : std::nullopt;
  }

  bool takes_chosen_;
  int steps_ = 0;
  std::unordered_multimap<std::uint64_t, NodeId> known_;
};

}  // namespace

Program simplify(const Program& program, bool takes_chosen) {
  Rewriter rewriter(takes_chosen);
  rewriter.program.input_count = program.input_count;
  std::vector<NodeId> renamed;
  for (Node node : program.nodes) {
    for (NodeId& operand : node.operands) operand = renamed[operand];
    renamed.push_back(rewriter.add(std::move(node)));
  }
  for (const NodeId output : program.outputs) rewriter.program.outputs.push_back(renamed[output]);
  return pruned(rewriter.program);
}

}  // namespace weft
