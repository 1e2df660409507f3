#include "exchange/header_filtering.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "compiler/winograd_rule.h"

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
    tiles = spread(spread(tiles, winograd::x, 1), winograd::x, 3);
    filters = spread(spread(filters, winograd::w, 2), winograd::w, 4);
    filters = reshaped(filters, {4, 4, channels, shape_of(filters)[3]});
    const NodeId sums = add(ir::Contract{{0, 1, 2, 3, 4, 5}, {0, 1, 6, 5}, {0, 1, 2, 3, 4, 6}}, {tiles, filters},
                            {4, 4, images, down, across, channels});
    const NodeId y = reshaped(collect(collect(sums, 4), 2), {images, 2 * down, 2 * across, channels});
    return permuted(sliced(sliced(y, 1, 0, result[2]), 2, 0, result[3]), {0, 3, 1, 2});
  }

 private:
  static constexpr winograd::Cut cut{.places = 2, .taps = 3};

  struct Term {
    double weight;
    NodeId array;
  };

  /// The values at the four points, on a new first axis, of each patch along an axis.
  NodeId spread(NodeId x, winograd::Role role, int axis) {
    const std::vector<double> matrix = cut.matrix(role);
    const Index span = cut.span(role);
    const Index patches = ((shape_of(x)[axis] - span) / cut.places) + 1;
    std::vector<NodeId> points;
    for (Index point = 0; point < cut.points(); ++point) {
      std::vector<Term> terms;
      // Even places go first, since the points 1 and −1 share their sum.
      for (const Index place : {0, 2, 1, 3}) {
        if (place < span)
          terms.push_back({matrix[(point * span) + place], sliced(x, axis, place, patches, cut.places)});
      }
      points.push_back(total_of(std::move(terms)));
    }
    return stacked(std::move(points), 0);
  }

  /// A patch's results from the points on the first axis, on a new axis of this number.
  NodeId collect(NodeId sums, int axis) {
    const std::vector<double> matrix = cut.matrix(winograd::y);
    std::vector<NodeId> results;
    for (Index place = 0; place < cut.places; ++place) {
      std::vector<Term> terms;
      for (Index point = 0; point < cut.points(); ++point) {
        terms.push_back(
            {matrix[(point * cut.places) + place], reshaped(sliced(sums, 0, point, 1), shape_of(sums).from(1))});
      }
      results.push_back(total_of(std::move(terms)));
    }
    return stacked(std::move(results), axis);
  }

  /// Weights of 0, 1 and −1 take no multiplication.
  NodeId total_of(std::vector<Term> terms) {
    std::erase_if(terms, [](const Term& term) { return term.weight == 0; });
    if (terms.size() > 1 && terms[0].weight < 0) std::swap(terms[0], terms[1]);
    const auto scaled = [&](NodeId x, double weight) {
      return weight == 1 ? x : mapped(Function::multiply, x, add(ir::Constant{weight}, {}, {}));
    };
    NodeId total = scaled(terms[0].array, terms[0].weight);
    for (const auto& [weight, array] : std::span(terms).subspan(1)) {
      total = mapped(weight < 0 ? Function::subtract : Function::add, total, scaled(array, std::abs(weight)));
    }
    return total;
  }

  Shape shape_of(NodeId id) const { return program_[id].shape; }
  NodeId add(const ir::Primitive& primitive, std::vector<NodeId> operands, const Shape& shape) {
    return program_.add({primitive, std::move(operands), shape, type_});
  }
  NodeId mapped(Function function, NodeId a, NodeId b) { return add(ir::Map{function}, {a, b}, shape_of(a)); }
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

/// The transforms subtract neighbours, which would make NaN of an infinity. A NaN stays within its own windows.
void refuse_infinity(ir::Program& program, NodeId input) {
  const Shape shape = program[input].shape;
  const DType type = program[input].type;
  const NodeId size = program.add({ir::Map{Function::abs}, {input}, shape, type});
  const NodeId infinity = program.add({ir::Constant{std::numeric_limits<double>::infinity()}, {}, {}, type});
  const NodeId holds = program.add({ir::Map{Function::not_equal}, {size, infinity}, shape, type});
  program.add({ir::Require{{"an input is infinite"}}, {holds}, shape, type});
}

}  // namespace

ir::Program with_minimal_filtering(const ir::Program& program, Index arguments) {
  const bool filters =
      std::ranges::any_of(program.nodes, [&](const ir::Node& node) { return repays_filtering(program, node); });
  ir::Program result{.input_count = program.input_count};
  std::vector<NodeId> renamed;
  for (const ir::Node& original : program.nodes) {
    ir::Node node = original;
    for (NodeId& operand : node.operands) operand = renamed[operand];
    renamed.push_back(repays_filtering(program, original)
                          ? Filtering(result, node.type).convolve(node.operands[0], node.operands[1], node.shape)
                          : result.add(std::move(node)));
    const auto* input = std::get_if<ir::Input>(&original.primitive);
    if (filters && input != nullptr && input->binding < arguments && original.type >= DType::float32)
      refuse_infinity(result, renamed.back());
  }
  for (const NodeId output : program.outputs) result.outputs.push_back(renamed[output]);
  return result;
}

}  // namespace weft::header
