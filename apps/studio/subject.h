#pragma once

#include <map>

#include "studio/api.h"
#include "weft/model/check.h"
#include "weft/model/weighted_design.h"

namespace weft::studio {

struct Studio;

/// A design as the page holds it, with its document's weights, which edits may have left unfit.
struct Subject {
  Subject(Studio& studio, const Fields& request);

  const DesignSet& set() const;
  /// Only that set, with weights that fit it.
  WeightedDesign fitted_set(const TextMap& variables = {}) const;

  WeightedDesign stored;
  std::size_t set_number = 0;
};

/// One graph's stored weights.
class StoredWeights {
 public:
  StoredWeights(const WeightedDesign& stored, const DesignSet& set, const Graph& graph);

  /// Those under the node's id, by their full names.
  State of(const std::string& id) const;
  /// Whether there is one of the right shape for each that the node needs.
  bool fit(const CheckedGraph::Node& node) const;
  /// Throws if there is none.
  const Tensor& at(const std::string& name) const { return tensors_.at(name); }

 private:
  std::map<std::string, Tensor> tensors_;
};

/// The design with just the weights that its nodes need: stored ones where all of a node's fit, and otherwise new ones.
/// If none fit it has none, and so starts at random.
WeightedDesign with_fitting_weights(const WeightedDesign& stored, const TextMap& variables = {});

}  // namespace weft::studio
