#include "studio/subject.h"

#include <algorithm>

#include "model/check_set.h"
#include "model/feeds.h"
#include "studio/page_design.h"
#include "studio/studio.h"
#include "weft/random.h"

namespace weft::studio {
namespace {

std::string full_name(const CheckedGraph::Node& node, const Weight& weight) {
  return fmt::format("{}.{}", node.id, weight.name);
}

/// Tells whether any stored weight is among them.
bool add_weights(State& weights, const CheckedGraph::Node& node, const StoredWeights& stored) {
  const std::size_t before = weights.size();
  // A node with a fault, or behind one, may need its weights again.
  if (node.weights.empty() && !node.result()) std::ranges::copy(stored.of(node.id), std::back_inserter(weights));
  const bool fits = stored.fit(node);
  for (const Weight& weight : node.weights) {
    const std::string name = full_name(node, weight);
    weights.push_back({name, fits ? stored.at(name) : weight.initial_value(node.weight_type).detached()});
  }
  return fits && weights.size() > before;
}

}  // namespace

Subject::Subject(Studio& studio, const Fields& request)
    : stored{design_from_page(request["design"])}, set_number(request.integer("set", 0, max_exact_integer, 0)) {
  if (request.has("document")) stored.weights = studio.documents.weights(request.text("document"));
}

const DesignSet& Subject::set() const {
  if (set_number >= stored.design.sets.size()) fail("the design has no set number {}", set_number);
  return stored.design.sets[set_number];
}

WeightedDesign Subject::fitted_set(const TextMap& variables) const {
  return with_fitting_weights({{.sets = {set()}, .metadata = stored.design.metadata}, stored.weights}, variables);
}

StoredWeights::StoredWeights(const WeightedDesign& stored, const DesignSet& set, const Graph& graph) {
  for (const auto& [name, tensor] : stored.weights_of(set, graph)) tensors_[name] = tensor;
}

State StoredWeights::of(const std::string& id) const {
  State weights;
  const std::string prefix = id + '.';
  for (auto next = tensors_.lower_bound(prefix); next != tensors_.end() && next->first.starts_with(prefix); ++next) {
    if (next->first.rfind('.') == id.size()) weights.push_back({next->first, next->second});
  }
  return weights;
}

bool StoredWeights::fit(const CheckedGraph::Node& node) const {
  return std::ranges::all_of(node.weights, [&](const Weight& weight) {
    const auto found = tensors_.find(full_name(node, weight));
    return found != tensors_.end() && found->second.shape() == weight.shape;
  });
}

WeightedDesign with_fitting_weights(const WeightedDesign& stored, const TextMap& variables) {
  WeightedDesign fitted{stored.design};
  if (stored.weights.empty()) return fitted;
  seed(0);
  std::map<std::string, Tensor> named;
  bool keeps_any = false;
  for (const DesignSet& set : stored.design.sets) {
    CheckedSet checked;
    try {
      checked.variables = variables_and_sizes(set, variables);
    } catch (const Error&) {
      // The nodes that use variables then have faults, and keep what they have.
    }
    examine_graphs(set, checked);
    for (std::size_t place = 0; place < set.graphs.size(); ++place) {
      const Graph& graph = set.graphs[place];
      const StoredWeights own(stored, set, graph);
      State weights;
      for (const CheckedGraph::Node& node : checked.graphs[place].nodes) keeps_any |= add_weights(weights, node, own);
      const std::string prefix = (set.name.empty() ? "" : set.name + '/') + graph.name + '/';
      for (const auto& [name, tensor] : weights) {
        const bool is_taken = !named.try_emplace(name, tensor).first->second.is(tensor);
        if (is_taken && prefix != "/") named[prefix + name] = tensor;
      }
    }
  }
  for (const auto& [name, tensor] : named) {
    if (keeps_any) fitted.weights.push_back({name, tensor});
  }
  return fitted;
}

}  // namespace weft::studio
