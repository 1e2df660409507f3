#include <algorithm>
#include <map>
#include <span>

#include "compiler/passes.h"

// An array that is used many times gets its gradient as a long sum, of padded slices or of small products.
namespace weft {
namespace {

using namespace ir;
using Terms = std::vector<NodeId>;

// Enough terms to repay storing a product's sums, while the stacked factors of a tile still fit the cache.
constexpr Index stacked_products = 8;

bool is_sum(const Program& program, NodeId id) {
  const auto is_as_large = [&](NodeId operand) { return program[operand].shape == program[id].shape; };
  return is_map(program[id].primitive, Function::add) && std::ranges::all_of(program[id].operands, is_as_large);
}

/// For each tree of additions, the terms that nothing else reads, in the program's order.
std::map<NodeId, Terms> terms_by_sum(const Program& program) {
  std::vector<int> uses(program.nodes.size());
  for (const NodeId output : program.outputs) ++uses[output];
  for (const Node& node : program.nodes) {
    for (const NodeId operand : node.operands) ++uses[operand];
  }
  std::vector<NodeId> sum_of(program.nodes.size(), -1);
  for (NodeId id = program.size() - 1; id >= 0; --id) {
    if (!is_sum(program, id)) continue;
    for (const NodeId operand : program[id].operands) {
      if (uses[operand] == 1) sum_of[operand] = sum_of[id] >= 0 ? sum_of[id] : id;
    }
  }
  std::map<NodeId, Terms> sums;
  for (NodeId id = 0; id < program.size(); ++id) {
    if (sum_of[id] >= 0 && program[id].shape.elements() > 0) sums[sum_of[id]].push_back(id);
  }
  return sums;
}

class Joiner {
 public:
  explicit Joiner(const Program& program) : program_(program), renamed_(program.nodes.size(), absent) {
    for (const auto& [sum, terms] : terms_by_sum(program)) {
      group_slices(terms);
      group_products(terms);
    }
  }

  std::optional<Program> run() {
    if (groups_.empty()) return std::nullopt;
    result_.input_count = program_.input_count;
    for (NodeId id = 0; id < program_.size(); ++id) {
      if (const auto group = groups_.find(id); group == groups_.end()) {
        renamed_[id] = copy(program_[id]);
      } else if (!group->second.empty()) {
        renamed_[id] = is<Pad>(program_[id].primitive) ? concatenation(group->second) : product(group->second);
      }
    }
    for (const NodeId output : program_.outputs) result_.outputs.push_back(renamed_[output]);
    return std::move(result_);
  }

 private:
  /// Stands for a term that a later one has taken over.
  static constexpr NodeId absent = -1;

  const Shape& operand_shape(NodeId id, std::size_t place = 0) const {
    return program_[program_[id].operands[place]].shape;
  }
  Index start_of(NodeId pad, int axis) const { return std::get<Pad>(program_[pad].primitive).before[axis]; }

  /// The one axis along which a node puts zeros round its operand, or −1.
  int padded_axis(NodeId id) const {
    const auto* pad = std::get_if<Pad>(&program_[id].primitive);
    if (pad == nullptr || pad->value != 0 || pad->step.elements() != 1 || operand_shape(id).elements() == 0) return -1;
    int found = -1;
    for (int axis = 0; axis < pad->before.rank(); ++axis) {
      if (operand_shape(id)[axis] == program_[id].shape[axis]) continue;
      if (found >= 0) return -1;
      found = axis;
    }
    return found;
  }

  /// The last of the terms takes over, so that the work stays where its operands are fresh.
  void add_group(std::span<const NodeId> terms) {
    if (terms.size() < 2) return;
    for (const NodeId term : terms) groups_[term];
    groups_[std::ranges::max(terms)].assign(terms.begin(), terms.end());
  }

  void group_slices(const Terms& terms) {
    std::map<int, Terms> by_axis;
    for (const NodeId term : terms) by_axis[padded_axis(term)].push_back(term);
    by_axis.erase(-1);
    for (auto& entry : by_axis) {
      const int axis = entry.first;
      std::ranges::stable_sort(entry.second, {}, [&](NodeId pad) { return start_of(pad, axis); });
      Terms apart;
      for (const NodeId pad : entry.second) {
        if (apart.empty() || start_of(pad, axis) >= start_of(apart.back(), axis) + operand_shape(apart.back())[axis])
          apart.push_back(pad);
      }
      add_group(apart);
    }
  }

  /// As a weight's gradient does, over the rows.
  bool sums_first_axes(NodeId id) const {
    const auto* contract = std::get_if<Contract>(&program_[id].primitive);
    return contract != nullptr && !contract->a.empty() && !contract->b.empty() && contract->a[0] == contract->b[0] &&
           std::ranges::count(contract->result, contract->a[0]) == 0 && operand_shape(id).elements() > 0 &&
           std::max(contract->a.rank(), contract->b.rank()) < max_rank;
  }

  void group_products(Terms terms) {
    std::erase_if(terms, [&](NodeId term) { return !sums_first_axes(term); });
    for (auto first = terms.begin(); first != terms.end();) {
      const Node& node = program_[*first];
      const Shape& a = operand_shape(*first, 0);
      const Shape& b = operand_shape(*first, 1);
      // A large result waits for more, so that all the results together stay small beside their factors.
      const Index count = std::max(a.rank() <= 2 && b.rank() <= 2 ? stacked_products : 1,
                                   4 * node.shape.elements() / (a.elements() + b.elements()));
      const auto end = std::find_if(first, first + std::min(count, terms.end() - first), [&](NodeId other) {
        return program_[other].primitive != node.primitive || operand_shape(other, 0) != a ||
               operand_shape(other, 1) != b;
      });
      add_group({first, end});
      first = end;
    }
  }

  NodeId copy(Node node) {
    for (NodeId& operand : node.operands) operand = renamed_[operand];
    // Only an addition reads a term.
    if (std::ranges::count(node.operands, absent) > 0) return std::ranges::max(node.operands);
    return result_.add(std::move(node));
  }

  NodeId concatenation(const Terms& pads) {
    const int axis = padded_axis(pads.front());
    Node joined{Concatenate{axis}, {}, program_[pads.front()].shape, program_[pads.front()].type};
    Index end = 0;
    const auto fill_to = [&](Index place) {
      Shape gap = joined.shape;
      gap[axis] = place - end;
      if (place > end) joined.operands.push_back(result_.add({Constant{0}, {}, gap, joined.type}));
    };
    for (const NodeId pad : pads) {
      fill_to(start_of(pad, axis));
      joined.operands.push_back(renamed_[program_[pad].operands[0]]);
      end = start_of(pad, axis) + operand_shape(pad)[axis];
    }
    fill_to(joined.shape[axis]);
    return result_.add(std::move(joined));
  }

  NodeId stack(const Terms& products, std::size_t place) {
    Node joined{Concatenate{0}, {}, operand_shape(products.front(), place), program_[products.front()].type};
    joined.shape.insert(0, 1);
    // Gradients come last step first. In the steps' own order, this may be a stack that the program has anyway.
    for (auto term = products.rbegin(); term != products.rend(); ++term) {
      const NodeId factor = renamed_[program_[*term].operands[place]];
      joined.operands.push_back(result_.add({Reshape{}, {factor}, joined.shape, joined.type}));
    }
    joined.shape[0] = std::ssize(products);
    return result_.add(std::move(joined));
  }

  NodeId product(const Terms& products) {
    Node joined = program_[products.front()];
    auto& contract = std::get<Contract>(joined.primitive);
    const Index label = std::min(std::ranges::min(contract.a), std::ranges::min(contract.b)) - 1;
    contract.a.insert(0, label);
    contract.b.insert(0, label);
    joined.operands = {stack(products, 0), stack(products, 1)};
    return result_.add(std::move(joined));
  }

  const Program& program_;
  Program result_;
  std::vector<NodeId> renamed_;
  /// By term: all of its group if it is the last, and otherwise none.
  std::map<NodeId, Terms> groups_;
};

}  // namespace

std::optional<Program> join_sums(const Program& program) { return Joiner(program).run(); }

}  // namespace weft
