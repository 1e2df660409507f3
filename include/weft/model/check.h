#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weft/model/graph.h"
#include "weft/ops/catalogue.h"

namespace weft {

/// The most numbers that a graph's weights may hold: 8 GiB in float32.
constexpr Index max_weights = Index{1} << 31;
/// The most loops and branches inside one another.
constexpr int max_body_depth = 12;

struct Fault {
  /// The node's id, or the input's or output's name.
  std::string subject;
  /// Starts with the place: `node "sum" (Add): …`.
  std::string message;
};

/// Throws one error that lists them all, unless there are none.
void throw_faults(std::span<const Fault> faults);

struct TensorType {
  Shape shape;
  DType type = DType::float32;

  bool operator==(const TensorType&) const = default;
};

struct CheckOptions {
  /// As `DesignSet::values` gives them.
  Attributes variables{};
  /// Shapes for the first inputs. Where one is absent, its free sizes count as `CheckedGraph::batch`.
  std::vector<std::optional<Shape>> shapes{};
};

/// What checking learns of a graph. A type is absent if it depends on data, or on a node with a fault.
struct CheckedGraph {
  struct Node {
    std::string id;
    /// By port, as far as they are used.
    std::vector<std::optional<TensorType>> results{};
    std::vector<Weight> weights{};
    DType weight_type = DType::float32;
    Index parameters = 0;
    /// Arithmetic steps, with one trip of its bodies. A product's term counts as two, and a copy as none.
    double flops = 0;
    /// For each of its bodies.
    std::vector<std::vector<std::optional<TensorType>>> body_inputs{};

    std::optional<TensorType> result() const { return results.empty() ? std::nullopt : results.front(); }
  };

  static constexpr Index batch = 64;

  /// With each operator's proper name and all of its attributes, and values for formulas, so that it depends on no
  /// default and no variable.
  Graph graph;
  /// In the order of the graph's nodes, followed by those in bodies.
  std::vector<Node> nodes{};
  std::vector<std::optional<TensorType>> outputs{};
  Index parameters = 0;
  std::vector<Fault> faults{};
};

/// Works out every shape without allocating a tensor, and finds every fault that does not follow from another.
CheckedGraph examine_graph(const Graph& graph, const CheckOptions& options = {});
/// The same, but throws the faults.
CheckedGraph check_graph(const Graph& graph, const CheckOptions& options = {});

}  // namespace weft
