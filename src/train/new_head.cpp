#include "train/new_head.h"

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "model/final_nodes.h"
#include "weft/model/check.h"

namespace weft {

std::string replace_head(Draft& draft, Index old_outputs, Index outputs) {
  if (Graph::Node* activation = final_activation(draft.graph)) bypass(*activation);
  std::set<std::string> renewed;
  Graph::Node* head = nullptr;
  for (Graph::Node* node : final_nodes(draft.graph)) {
    renewed.insert(node->id);
    if (node->operator_name == "Dense" || node->operator_name == "Conv") {
      head = node;
      break;
    }
    if (node->operator_name != "Reshape" || !node->wires.empty()) continue;
    auto& sizes = std::get<std::vector<Index>>(node->attributes.at("shape"));
    if (const auto size = std::find(sizes.rbegin(), sizes.rend(), old_outputs); size != sizes.rend()) *size = outputs;
  }
  const char* const count = head != nullptr && head->operator_name == "Conv" ? "channels" : "outputs";
  if (head == nullptr || !head->wires.empty() || head->attributes[count] != AttributeValue(old_outputs)) {
    fail(
        "the data needs {} outputs and the network has {}, but it does not end in a Dense or Conv layer that could be "
        "replaced: convert it to a design, and edit that",
        outputs, old_outputs);
  }
  head->attributes[count] = outputs;
  for (const CheckedGraph::Node& node : check_graph(draft.graph).nodes) {
    if (!renewed.contains(node.id)) continue;
    for (const Weight& weight : node.weights) {
      draft.weights[fmt::format("{}.{}", node.id, weight.name)] = weight.initial_value(node.weight_type).detached();
    }
  }
  return head->id;
}

}  // namespace weft
