#include <algorithm>
#include <array>

#include "core/fail.h"
#include "model/folding.h"
#include "weft/autograd.h"
#include "weft/ops/catalogue.h"

namespace weft {
namespace {

/// None gives more elements than it takes.
constexpr std::array<std::string_view, 9> rearranging{"Cast",  "Concat",  "Flatten",   "Identity", "Reshape",
                                                      "Slice", "Squeeze", "Transpose", "Unsqueeze"};

class ConstantFolder {
 public:
  explicit ConstantFolder(Draft& draft) : draft_(draft), readers_(count_readers(draft.graph)) {
    for (const auto& [name, values] : draft.weights) allowance_ += passes * values.elements();
  }

  void fold(Graph& graph) {
    for (Graph::Node& node : graph.nodes) {
      for (Graph& body : node.bodies) fold(body);
      // A node with a fault is left for checking, which tells of all such at once.
      try {
        settle_wires(node);
        if (std::ranges::count(rearranging, node.operator_name) > 0) work_out(node);
      } catch (const Error&) {
        continue;
      }
      if (node.operator_name == "Constant" || node.operator_name == "Parameter") stored_[node.id] = &node;
    }
  }

 private:
  /// How often the weights may be gone through. Concatenating a tensor with itself doubles it at each node.
  static constexpr Index passes = 16;

  /// Throws once the allowance is spent, which leaves the node to be run.
  Tensor read(const Graph::Node& stored) {
    const auto shape = stored.attributes.find("shape");
    const auto* sizes = shape != stored.attributes.end() ? std::get_if<std::vector<Index>>(&shape->second) : nullptr;
    const Index elements = sizes != nullptr ? Shape(*sizes).elements() : 0;
    // Settings are small, and are folded whatever came before.
    if (elements > 2 * max_rank) {
      if (elements > allowance_) fail("too much has been folded");
      allowance_ -= elements;
    }
    return draft_.stored_values(stored);
  }

  void settle_wires(Graph::Node& node) {
    std::erase_if(node.wires, [&](const auto& wire) {
      const auto found = stored_.find(wire.second);
      if (found == stored_.end()) return false;
      node.attributes[wire.first] = attribute_of(read(*found->second));
      return true;
    });
  }

  void work_out(Graph::Node& node) {
    if (!node.wires.empty()) return;
    const bool is_copy = node.operator_name == "Identity";
    std::vector<Tensor> inputs;
    bool trainable = false;
    for (const std::string& source : node.inputs) {
      const auto found = stored_.find(source);
      if (found == stored_.end()) return;
      if (found->second->operator_name == "Parameter") {
        // Tied weights stay tied. But a plain copy is how exporters store two weights that happen to be equal.
        if (readers_.at(source) > 1 && !is_copy) return;
        trainable = trainable || std::get<bool>(found->second->attributes.at("trainable"));
      }
      inputs.push_back(read(*found->second));
    }
    const Operator& entry = operator_named(node.operator_name);
    const Tensor values = entry({.inputs = inputs, .attributes = entry.complete(node.attributes)}).front();
    node = draft_.stored_node(node.id, values.contiguous(), trainable);
  }

  Draft& draft_;
  /// In elements.
  Index allowance_ = Index{1} << 24;
  std::unordered_map<std::string, Index> readers_;
  std::unordered_map<std::string, const Graph::Node*> stored_;
};

}  // namespace

void fold_constants(Draft& draft) {
  const NoGradients no_history;
  draft.prune();
  ConstantFolder(draft).fold(draft.graph);
  draft.prune();
}

}  // namespace weft
