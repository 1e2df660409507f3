#include "compiler/loops.h"

#include <map>

#include "core/overloaded.h"
#include "ir/shape_rules.h"

namespace weft {
namespace {

using namespace ir;
using Loops = std::vector<Loop>;

Loops contraction_loops(const Contract& contract, const Shape& a, const Shape& b) {
  std::map<Index, Index> extents;
  for (int axis = 0; axis < a.rank(); ++axis) extents[contract.a[axis]] = a[axis];
  for (int axis = 0; axis < b.rank(); ++axis) extents[contract.b[axis]] = b[axis];
  Loops loops;
  for (const auto& [label, extent] : extents) {
    loops.push_back({extent,
                     {{axis_labelled(contract.a, label)}, {axis_labelled(contract.b, label)}},
                     {axis_labelled(contract.result, label)}});
  }
  return loops;
}

Loops convolution_loops(const Convolve& convolve, std::vector<Shape> shapes, const Shape& result) {
  const auto found = static_cast<std::ptrdiff_t>(convolve.finds);
  shapes.insert(shapes.begin() + found, result);
  const Shape& filters = shapes[1];
  const Shape& y = shapes[2];
  Loops loops;
  const auto add = [&](Index extent, Move in_x, Move in_filters, Move in_y) {
    std::vector moves{in_x, in_filters, in_y};
    const Move in_result = moves[found];
    moves.erase(moves.begin() + found);
    loops.push_back({extent, std::move(moves), in_result});
  };
  const Index group_filters = filters[0] / convolve.groups;
  add(y[0], {0}, {}, {0});
  add(convolve.groups, {1, filters[1]}, {0, group_filters}, {1, group_filters});
  add(group_filters, {}, {0}, {1});
  add(filters[1], {1}, {1}, {});
  for (int axis = 2; axis < y.rank(); ++axis) {
    add(y[axis], {axis, convolve.window.stride[axis - 2]}, {}, {axis});
    add(filters[axis], {axis, convolve.window.dilation[axis - 2]}, {axis}, {});
  }
  return loops;
}

/// Over the gathered slices, with the table and the indices as operands.
Loops gather_loops(int gathered, const Shape& slices, int index_rank) {
  Loops loops;
  for (int axis = 0; axis < slices.rank(); ++axis) {
    const bool indexes = axis >= gathered && axis < gathered + index_rank;
    const int in_table = axis < gathered ? axis : axis - index_rank + 1;
    loops.push_back({slices[axis], {{indexes ? -1 : in_table}, {indexes ? axis - gathered : -1}}, {axis}});
  }
  return loops;
}

/// An axis survives a reshape if it keeps its size and the number of elements before it.
Loops reshape_loops(const Shape& from, const Shape& to) {
  Loops loops;
  Index before = 1;
  for (int axis = 0; axis < to.rank(); before *= to[axis++]) {
    Index before_source = 1;
    for (int source = 0; source < from.rank(); before_source *= from[source++]) {
      if (before_source == before && from[source] == to[axis]) loops.push_back({to[axis], {{source}}, {axis}});
    }
  }
  return loops;
}

/// Over `shape`, with the same axis of each array.
Loops aligned_loops(const Shape& shape, std::size_t operands) {
  Loops loops;
  for (int axis = 0; axis < shape.rank(); ++axis) loops.push_back({shape[axis], {operands, Move{axis}}, {axis}});
  return loops;
}

/// Over the lines along an axis. The kernel's body walks each line itself.
Loops line_loops(const Shape& shape, int axis) {
  Loops loops = aligned_loops(shape, 1);
  loops.erase(loops.begin() + axis);
  return loops;
}

Loops all_loops_of(const Node& node, const std::vector<Shape>& shapes) {
  const auto pooling_loops = [&](const Window& window) {
    Loops loops = aligned_loops(node.shape, shapes.size());
    for (int axis = 2; axis < node.shape.rank(); ++axis) loops[axis].operands[0].scale = window.stride[axis - 2];
    return loops;
  };
  return std::visit(
      Overloaded{[&](const Random&) { return elementwise_loops(node.shape, {Shape{}}); },
                 [&](const Shuffle&) { return elementwise_loops(node.shape, {Shape{}}); },
                 [&](const Reduce& reduce) {
                   Loops loops = aligned_loops(shapes[0], 1);
                   for (Loop& loop : loops) {
                     if (contains(reduce.axes, loop.result.axis)) loop.result = {};
                   }
                   return loops;
                 },
                 [&](const Scan& scan) { return line_loops(node.shape, scan.axis); },
                 [&](const SortOrder& order) { return line_loops(node.shape, order.axis); },
                 [&](const Contract& contract) { return contraction_loops(contract, shapes[0], shapes[1]); },
                 [&](const Convolve& convolve) { return convolution_loops(convolve, shapes, node.shape); },
                 [&](const Pool& pool) { return pooling_loops(pool.window); },
                 [&](const PoolChoice& choice) { return pooling_loops(choice.window); },
                 [&](const Unpool& unpool) {
                   Loops loops = aligned_loops(shapes[0], shapes.size());
                   for (int axis = 2; axis < node.shape.rank(); ++axis)
                     loops[axis].result.scale = unpool.window.stride[axis - 2];
                   return loops;
                 },
                 [&](const Reshape&) { return reshape_loops(shapes[0], node.shape); },
                 [&](const Permute& permute) {
                   Loops loops = aligned_loops(node.shape, 1);
                   for (Loop& loop : loops) loop.operands[0].axis = static_cast<int>(permute.order[loop.result.axis]);
                   return loops;
                 },
                 [&](const Slice&) { return aligned_loops(node.shape, 1); },
                 [&](const Pad& pad) {
                   Loops loops = aligned_loops(shapes[0], 1);
                   for (Loop& loop : loops) loop.result.scale = pad.step[loop.result.axis];
                   return loops;
                 },
                 [&](const Concatenate&) { return aligned_loops(node.shape, shapes.size()); },
                 [&](const Gather& gather) { return gather_loops(gather.axis, node.shape, shapes[1].rank()); },
                 [&](const Scatter& scatter) {
                   Loops loops = gather_loops(scatter.axis, shapes[0], shapes[1].rank());
                   for (Loop& loop : loops) std::swap(loop.operands[0], loop.result);
                   return loops;
                 },
                 [&](const auto& /*elementwise*/) { return elementwise_loops(node.shape, shapes); }},
      node.primitive);
}

}  // namespace

Loops elementwise_loops(const Shape& shape, const std::vector<Shape>& operands) {
  Loops loops;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    Loop loop{shape[axis], {}, {axis}};
    for (const Shape& operand : operands) {
      const int own = axis - (shape.rank() - operand.rank());
      loop.operands.push_back({own >= 0 && operand[own] != 1 ? own : -1});
    }
    loops.push_back(std::move(loop));
  }
  return loops;
}

Loops loops_of(const Program& program, NodeId id) {
  std::vector<Shape> shapes;
  for (const NodeId operand : program[id].operands) shapes.push_back(program[operand].shape);
  Loops loops = all_loops_of(program[id], shapes);
  std::erase_if(loops, [](const Loop& loop) { return loop.extent == 1; });
  return loops;
}

bool is_plain(const Program& program, NodeId id, const Loop& loop) {
  const auto spans = [&](Move move, const Shape& shape) {
    return !move.moves() || (move.scale == 1 && shape[move.axis] == loop.extent);
  };
  const Node& node = program[id];
  for (std::size_t place = 0; place < node.operands.size(); ++place) {
    if (!spans(loop.operands[place], program[node.operands[place]].shape)) return false;
  }
  return spans(loop.result, node.shape);
}

double iterations_of(const Loops& loops) {
  double product = 1;
  for (const Loop& loop : loops) product *= static_cast<double>(loop.extent);
  return product;
}

double operations_of(const Program& program) {
  double total = 0;
  for (NodeId id = 0; id < program.size(); ++id) {
    const Primitive& primitive = program[id].primitive;
    if (is<Scan, SortOrder>(primitive)) {
      total += static_cast<double>(program[id].shape.elements());
    } else if (!is_view(primitive) && !is<Input, Constant>(primitive)) {
      total += iterations_of(loops_of(program, id));
    }
  }
  return total;
}

}  // namespace weft
