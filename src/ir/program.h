#pragma once

#include <vector>

#include "core/origin.h"
#include "ir/primitive.h"

namespace weft::ir {

using NodeId = int;

struct Node {
  Primitive primitive;
  std::vector<NodeId> operands;
  /// The result's, or for an effect, its first operand's.
  Shape shape;
  DType type;
  Origin origin = nullptr;

  /// Whatever their origins.
  bool operator==(const Node& other) const {
    return primitive == other.primitive && operands == other.operands && shape == other.shape && type == other.type;
  }
};

/// Primitives on fixed shapes, each after its operands. The caller binds an array to each input, and after those a
/// row-major array to each output.
struct Program {
  std::vector<Node> nodes;
  std::vector<NodeId> outputs;
  int input_count = 0;

  const Node& operator[](NodeId id) const { return nodes[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes.size()); }

  /// A node that a pass makes has no origin, and takes that of the one before it.
  NodeId add(Node node) {
    if (node.origin == nullptr && !nodes.empty()) node.origin = nodes.back().origin;
    nodes.push_back(std::move(node));
    return size() - 1;
  }
  NodeId add_input(const Layout& layout, DType type) {
    return add({Input{input_count++, layout.strides}, {}, layout.shape, type});
  }
};

}  // namespace weft::ir
