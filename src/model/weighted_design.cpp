#include "weft/model/weighted_design.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "io/confined_path.h"
#include "model/context.h"
#include "model/weight_owners.h"
#include "weft/io/atomic_file.h"
#include "weft/io/safetensors.h"
#include "weft/model/weights_file.h"

namespace weft {
namespace {

/// Never that of another file than the weights of the design which is being replaced.
std::string weights_name_for(const std::filesystem::path& design) {
  std::string replaced;
  try {
    replaced = read_design(design).weights;
  } catch (const Error&) {
    // There is no design yet, or none that names any weights.
  }
  std::string name = design.stem().string() + ".weights.safetensors";
  std::error_code unknown;
  for (int number = 2; name != replaced && std::filesystem::exists(design.parent_path() / name, unknown); ++number) {
    name = fmt::format("{}.weights-{}.safetensors", design.stem().string(), number);
  }
  return name;
}

}  // namespace
namespace {

/// Calls `visit` with each weight that names one of the graph's nodes, and its name there. Longer prefixes come later.
template <class Visit>
void for_each_claim(const State& weights, const DesignSet& set, const Graph& graph, const Visit& visit) {
  const WeightOwners owners(graph);
  std::vector<std::string> prefixes{""};
  if (!graph.name.empty()) prefixes.push_back(graph.name + '/');
  if (!set.name.empty()) prefixes.push_back(set.name + '/' + graph.name + '/');
  for (const std::string& prefix : prefixes) {
    for (const NamedTensor& weight : weights) {
      if (!weight.name.starts_with(prefix)) continue;
      const std::string_view name = std::string_view(weight.name).substr(prefix.size());
      if (owners.claim(name)) visit(weight, name);
    }
  }
}

}  // namespace

State WeightedDesign::weights_of(const DesignSet& set, const Graph& graph) const {
  std::map<std::string_view, Tensor> chosen;
  for_each_claim(weights, set, graph,
                 [&](const NamedTensor& weight, std::string_view name) { chosen[name] = weight.tensor; });
  State state;
  for (const auto& [name, tensor] : chosen) state.push_back({std::string(name), tensor});
  return state;
}

void WeightedDesign::require_weights_used() const {
  std::unordered_set<const NamedTensor*> used;
  for (const DesignSet& set : design.sets) {
    for (const Graph& graph : set.graphs) {
      for_each_claim(weights, set, graph, [&](const NamedTensor& weight, std::string_view) { used.insert(&weight); });
    }
  }
  std::vector<std::string_view> unused;
  for (const NamedTensor& weight : weights) {
    if (!used.contains(&weight)) unused.emplace_back(weight.name);
  }
  if (!unused.empty()) fail("these weights belong to no node of the design: {}", fmt::join(unused, ", "));
}

WeightedDesign load_design(const std::filesystem::path& path) {
  WeightedDesign weighted{.design = read_design(path)};
  if (weighted.design.weights.empty()) return weighted;
  weighted.weights = in_context(fmt::format("the weights of {}", path.string()),
                                [&] { return read_weights(path_inside(path.parent_path(), weighted.design.weights)); });
  return weighted;
}

void save_design(const std::filesystem::path& path, const WeightedDesign& weighted) {
  Design design = weighted.design;
  design.weights = weighted.weights.empty() ? "" : weights_name_for(path);
  // The design is written first and renamed last, so that only a rename can fail once the weights are replaced.
  AtomicFile file(path);
  file.write(to_json(design));
  file.flush();
  if (!weighted.weights.empty()) {
    Safetensors contents;
    for (const auto& [name, tensor] : weighted.weights) {
      if (!contents.tensors.emplace(name, tensor).second) {
        fail("cannot write {}: two weights are named \"{}\"", path.string(), name);
      }
    }
    write_safetensors(path_inside(path.parent_path(), design.weights), contents);
  }
  file.commit();
}

}  // namespace weft
