#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/wiring.h"
#include "weft/nn/state.h"

namespace weft {

/// What is known of a value before any data arrives.
struct Known {
  std::optional<DType> type{};
  std::optional<int> rank{};
  /// One for each try of the free sizes. Empty if the data decides.
  std::vector<Shape> shapes{};

  void learn(const TensorType& next);
  /// Absent unless it is the same at every try.
  std::optional<Index> size(int axis) const;
  bool has_one_element() const;
};

/// The types and shapes of all of a graph's values.
struct Survey {
  struct Node {
    /// With the values of those that are wired, at each try at which they are known.
    std::vector<Attributes> attributes;
    /// With their roles, in the order of `Operator::weights`.
    std::vector<std::pair<NamedTensor, Weight::Role>> weights;
  };

  std::size_t tries;
  std::vector<Known> slots;
  /// By `Step::number`.
  std::vector<Node> nodes;
};

using WeightsByName = std::map<std::string, Tensor, std::less<>>;

/// Throws a node's fault. Nothing is known of what follows an unknown operator.
Survey survey_graph(const Wiring& wiring, const WeightsByName& weights, std::span<const Known> inputs,
                    std::size_t tries);

/// Runs the graph, to learn the types and ranks of values whose shapes depend on data, as far as the samples reach.
void survey_by_running(const Wiring& wiring, const WeightsByName& weights, std::span<const Tensor> samples,
                       Survey& survey);

}  // namespace weft
