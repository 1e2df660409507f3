#include "exchange/header_filtering.h"

#include <algorithm>

namespace weft::header {
namespace {

using ir::NodeId;

// With fewer channels the additions cost more than is saved, and with fewer tiles, reading the larger filters does.
constexpr Index fewest_channels = 16;
constexpr Index fewest_tiles = 16;
constexpr Index channel_pairs_per_tile = 2048;

bool repays_filtering(const ir::Program& program, const ir::Node& node) {
  const auto* convolve = std::get_if<ir::Convolve>(&node.primitive);
  if (convolve == nullptr || *convolve != ir::Convolve{ir::Convolve::Finds::y, {{3, 3}, {1, 1}, {1, 1}}, 1})
    return false;
  const Shape& filters = program[node.operands[1]].shape;
  const Index tiles = node.shape[0] * divide_up(node.shape[2], 2) * divide_up(node.shape[3], 2);
  return std::min(filters[0], filters[1]) >= fewest_channels && std::min(node.shape[2], node.shape[3]) > 1 &&
         tiles >= std::max(fewest_tiles, filters[0] * filters[1] / channel_pairs_per_tile);
}

/// Adds the steps of one convolution to a program. Channels stay last throughout, where they fill the vectors.
class Filtering {
 public:
  Filtering(ir::Program& program, DType type) : program_(program), type_(type) {}

  NodeId convolve(NodeId x, NodeId filters, const Shape& result) {
    const Index images = result[0];
    const Index down = divide_up(result[2], 2);
    const Index across = divide_up(result[3], 2);
    const Index channels = result[1];
    NodeId tiles = permuted(x, {0, 2, 3, 1});
    if (const Shape whole{images, 2 * down + 2, 2 * across + 2, shape_of(tiles)[3]}; whole != shape_of(tiles))
      tiles = add(ir::Pad{{0, 0, 0, 0}, {1, 1, 1, 1}, 0}, {tiles}, whole);
    // [4 across, 4 down, images, down, across, channels in], and [4 across, 4 down, channels out, channels in].
    tiles = spread_image(spread_image(tiles, 1), 3);
    filters = spread_filter(spread_filter(filters, 2), 4);
    filters = reshaped(filters, {4, 4, channels, shape_of(filters)[3]});
    const NodeId sums = add(ir::Contract{{0, 1, 2, 3, 4, 5}, {0, 1, 6, 5}, {0, 1, 2, 3, 4, 6}}, {tiles, filters},
                            {4, 4, images, down, across, channels});
    const NodeId y = reshaped(collect(collect(sums, 4), 2), {images, 2 * down, 2 * across, channels});
    return permuted(sliced(sliced(y, 1, 0, result[2]), 2, 0, result[3]), {0, 3, 1, 2});
  }

 private:
  /// Along an axis, four values for each overlapping run of four, on a new first axis.
  NodeId spread_image(NodeId x, int axis) {
    const auto tap = [&](Index place) { return sliced(x, axis, place, shape_of(x)[axis] / 2 - 1, 2); };
    return stacked({minus(tap(0), tap(2)), plus(tap(1), tap(2)), minus(tap(2), tap(1)), minus(tap(1), tap(3))}, 0);
  }

  /// Likewise, four values for the three taps.
  NodeId spread_filter(NodeId filters, int axis) {
    const auto tap = [&](Index place) { return sliced(filters, axis, place, 1); };
    const auto halved = [&](NodeId x) { return mapped(Function::multiply, x, add(ir::Constant{0.5}, {}, {})); };
    const NodeId ends = plus(tap(0), tap(2));
    return stacked({tap(0), halved(plus(ends, tap(1))), halved(minus(ends, tap(1))), tap(2)}, 0);
  }

  /// Two results for the four sums on the first axis, on a new axis of this number.
  NodeId collect(NodeId sums, int axis) {
    const auto sum = [&](Index place) { return reshaped(sliced(sums, 0, place, 1), shape_of(sums).from(1)); };
    return stacked({plus(plus(sum(0), sum(1)), sum(2)), minus(minus(sum(1), sum(2)), sum(3))}, axis);
  }

  Shape shape_of(NodeId id) const { return program_[id].shape; }
  NodeId add(const ir::Primitive& primitive, std::vector<NodeId> operands, const Shape& shape) {
    return program_.add({primitive, std::move(operands), shape, type_});
  }
  NodeId mapped(Function function, NodeId a, NodeId b) { return add(ir::Map{function}, {a, b}, shape_of(a)); }
  NodeId plus(NodeId a, NodeId b) { return mapped(Function::add, a, b); }
  NodeId minus(NodeId a, NodeId b) { return mapped(Function::subtract, a, b); }
  NodeId reshaped(NodeId x, const Shape& shape) { return add(ir::Reshape{}, {x}, shape); }

  NodeId permuted(NodeId x, const Shape& order) {
    Shape shape;
    for (const Index axis : order) shape.push_back(shape_of(x)[static_cast<int>(axis)]);
    return add(ir::Permute{order}, {x}, shape);
  }

  NodeId sliced(NodeId x, int axis, Index start, Index count, Index step = 1) {
    Shape shape = shape_of(x);
    shape[axis] = count;
    return add(ir::Slice{axis, start, step}, {x}, shape);
  }

  NodeId stacked(std::vector<NodeId> parts, int axis) {
    Shape shape = shape_of(parts.front());
    shape.insert(axis, 1);
    for (NodeId& part : parts) part = reshaped(part, shape);
    shape[axis] = std::ssize(parts);
    return add(ir::Concatenate{axis}, std::move(parts), shape);
  }

  ir::Program& program_;
  DType type_;
};

}  // namespace

ir::Program with_minimal_filtering(const ir::Program& program) {
  ir::Program result{.input_count = program.input_count};
  std::vector<NodeId> renamed;
  for (const ir::Node& original : program.nodes) {
    ir::Node node = original;
    for (NodeId& operand : node.operands) operand = renamed[operand];
    renamed.push_back(repays_filtering(program, original)
                          ? Filtering(result, node.type).convolve(node.operands[0], node.operands[1], node.shape)
                          : result.add(std::move(node)));
  }
  for (const NodeId output : program.outputs) result.outputs.push_back(renamed[output]);
  return result;
}

}  // namespace weft::header
