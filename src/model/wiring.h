#pragma once

#include <string>
#include <utility>
#include <vector>

#include "weft/model/check.h"

// A graph with its names looked up: every value has a numbered slot in one frame, which its bodies share.
namespace weft {

using Slot = int;
/// An optional input that is left out.
constexpr Slot no_slot = -1;

using Frame = std::vector<Tensor>;

struct Block;

struct Step {
  const Graph::Node* node;
  /// Its place in `CheckedGraph::nodes`.
  std::size_t number;
  /// Null if the node has a fault.
  const Operator* entry = nullptr;
  std::vector<Slot> inputs{};
  std::vector<std::pair<const Attribute*, Slot>> wires{};
  /// For each port up to the last that is read.
  std::vector<Slot> outputs{};
  std::vector<Block> bodies;

  bool owns_weights() const { return entry != nullptr && entry->declare && inputs.size() <= 1; }
  /// `node "sum" (Add)`
  std::string place() const;
  /// Runs the operator on the frame's tensors, and puts its results there. An error does not name the node yet.
  void apply(Frame& frame, std::span<const Tensor> weights, bool training, std::span<const Body> runners) const;
  /// The node's attributes, with the values of those that are wired.
  Attributes wired_attributes(const Frame& frame) const;
};

struct Block {
  std::vector<Slot> inputs;
  std::vector<Step> steps;
  std::vector<Slot> outputs;

  void put_inputs(Frame& frame, std::span<const Tensor> values) const;
  std::vector<Tensor> outputs_in(const Frame& frame) const;
};

struct Wiring {
  Block main;
  Slot slot_count = 0;
  std::size_t node_count = 0;
  std::vector<Fault> faults;
};

/// Also gives `graph` proper names, complete attributes and its formulas' values. It must outlive the result, in place.
Wiring wire(Graph& graph, const Attributes& variables = {});

/// Calls `visit` on each step, those in bodies too.
template <class Visit>
void for_each_step(const Block& block, const Visit& visit) {
  for (const Step& step : block.steps) {
    visit(step);
    for (const Block& body : step.bodies) for_each_step(body, visit);
  }
}

}  // namespace weft
