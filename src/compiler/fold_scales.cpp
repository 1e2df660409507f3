#include <algorithm>
#include <map>

#include "compiler/passes.h"
#include "ir/shape_rules.h"

// In prediction, a batch normalization only scales and shifts each channel by fixed amounts. The scale can go into
// the weights of the product before it, and all the shifts into one bias.
namespace weft {
namespace {

using namespace ir;

class ScaleFolder {
 public:
  ScaleFolder(const Program& program, const std::vector<bool>& fixed_inputs)
      : old_(program), is_fixed_(program.nodes.size()), users_(program.nodes.size()) {
    for (NodeId id = 0; id < old_.size(); ++id) {
      const Node& node = old_[id];
      for (const NodeId operand : node.operands) users_[operand].push_back(id);
      const auto* input = std::get_if<Input>(&node.primitive);
      const bool passes_on = is_view(node.primitive) || is<Constant, Map, Cast, Reduce>(node.primitive);
      is_fixed_[id] = input != nullptr
                          ? fixed_inputs[input->binding]
                          : passes_on && std::ranges::all_of(node.operands, [&](NodeId at) { return is_fixed_[at]; });
    }
    for (const NodeId output : old_.outputs) users_[output].push_back(output);
  }

  std::optional<Program> run() {
    std::map<NodeId, Chain> by_end;
    for (NodeId id = 0; id < old_.size(); ++id) {
      if (const std::optional<Chain> chain = chain_from(id)) by_end.emplace(chain->nodes.back(), *chain);
    }
    if (by_end.empty()) return std::nullopt;
    result_.input_count = old_.input_count;
    for (NodeId id = 0; id < old_.size(); ++id) {
      const auto ending = by_end.find(id);
      renamed_.push_back(ending == by_end.end() ? result_.add(with_new_operands(id)) : fold(ending->second));
    }
    for (const NodeId output : old_.outputs) result_.outputs.push_back(renamed_[output]);
    return std::move(result_);
  }

 private:
  /// A product, and then the maps that scale or shift it.
  struct Chain {
    std::vector<NodeId> nodes;
    std::size_t weight_place;
    /// Each with the weights' axis that it runs along.
    std::vector<std::pair<NodeId, int>> factors{};
  };

  /// The axis of a product's weights along which a factor of its result runs, or −1 if there is not just one.
  int weight_axis(const Node& product, std::size_t weight_place, const Shape& factor) const {
    const auto* longest = std::ranges::max_element(factor);
    if (factor.elements() == 1 || *longest != factor.elements()) return -1;
    const int axis = product.shape.rank() - static_cast<int>(factor.end() - longest);
    if (const auto* convolve = std::get_if<Convolve>(&product.primitive))
      return convolve->finds == Convolve::Finds::y && weight_place == 1 && axis == 1 ? 0 : -1;
    const auto& contract = std::get<Contract>(product.primitive);
    return axis_labelled(weight_place == 0 ? contract.a : contract.b, contract.result[axis]);
  }

  bool extend(Chain& chain) const {
    const NodeId last = chain.nodes.back();
    if (users_[last].size() != 1 || users_[last][0] == last) return false;
    const Node& next = old_[users_[last][0]];
    const auto is = [&](Function function) { return is_map(next.primitive, function); };
    const auto is_known = [&](NodeId operand) { return operand == last || is_fixed_[operand]; };
    if (next.shape != old_[last].shape || !std::ranges::all_of(next.operands, is_known)) return false;
    if (is(Function::multiply) || (is(Function::multiply_add) && next.operands[2] != last)) {
      const NodeId factor = next.operands[next.operands[0] == last ? 1 : 0];
      const int axis = weight_axis(old_[chain.nodes[0]], chain.weight_place, old_[factor].shape);
      if (axis < 0) return false;
      chain.factors.emplace_back(factor, axis);
    } else if (!is(Function::add) && !(is(Function::subtract) && next.operands[0] == last)) {
      return false;
    }
    chain.nodes.push_back(users_[last][0]);
    return true;
  }

  std::optional<Chain> chain_from(NodeId id) const {
    const Node& node = old_[id];
    if (!is_product(node.primitive) || is_fixed_[node.operands[0]] == is_fixed_[node.operands[1]]) return std::nullopt;
    Chain chain{{id}, is_fixed_[node.operands[0]] ? 0U : 1U};
    while (extend(chain)) {
    }
    return chain.factors.empty() ? std::nullopt : std::optional(chain);
  }

  Node with_new_operands(NodeId id) const {
    Node node = old_[id];
    for (NodeId& operand : node.operands) operand = renamed_[operand];
    return node;
  }

  NodeId fold(const Chain& chain) {
    Node product = with_new_operands(chain.nodes[0]);
    NodeId& weights = product.operands[chain.weight_place];
    const Shape shape = result_[weights].shape;
    for (const auto& [factor, axis] : chain.factors) {
      Shape along = Shape::filled(shape.rank(), 1);
      along[axis] = shape[axis];
      const NodeId aligned = result_.add({Reshape{}, {renamed_[factor]}, along, product.type});
      weights = result_.add({Map{Function::multiply}, {weights, aligned}, shape, product.type});
    }
    // The bias is what the maps make of a product of zero.
    NodeId bias = result_.add({Constant{0}, {}, product.shape, product.type});
    for (std::size_t link = 1; link < chain.nodes.size(); ++link) {
      Node map = with_new_operands(chain.nodes[link]);
      std::ranges::replace(map.operands, renamed_[chain.nodes[link - 1]], bias);
      bias = result_.add(std::move(map));
    }
    return result_.add({Map{Function::add}, {result_.add(product), bias}, product.shape, product.type});
  }

  const Program& old_;
  std::vector<bool> is_fixed_;
  std::vector<std::vector<NodeId>> users_;
  Program result_;
  std::vector<NodeId> renamed_;
};

}  // namespace

std::optional<Program> fold_scales(const Program& program, const std::vector<bool>& fixed_inputs) {
  return fixed_inputs.empty() ? std::nullopt : ScaleFolder(program, fixed_inputs).run();
}

}  // namespace weft
