#include "model/weight_owners.h"

#include "weft/ops/catalogue.h"

namespace weft {

WeightOwners::WeightOwners(const Graph& graph) { add(graph); }

void WeightOwners::add(const Graph& graph) {
  for (const Graph::Node& node : graph.nodes) {
    const Operator* entry = find_operator(node.operator_name);
    has_paths_[node.id] = entry != nullptr && entry->declare && entry->category == Category::sequence;
    for (const Graph& body : node.bodies) add(body);
  }
}

bool WeightOwners::claim(std::string_view weight) const {
  // Ids may be paths too, so "block.conv.weight" does not belong to just any node named "block".
  std::string_view id = weight.substr(0, weight.rfind('.'));
  if (has_paths_.contains(id)) return true;
  while (id.find('.') != std::string_view::npos) {
    id = id.substr(0, id.rfind('.'));
    if (const auto found = has_paths_.find(id); found != has_paths_.end()) return found->second;
  }
  return false;
}

}  // namespace weft
