#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/placement.h"

namespace weft {

/// An array in a buffer. In a tile buffer, its axis of rows has a tile's length and a stride of 1.
struct Value {
  int buffer = -1;
  Layout layout;
};

/// When a kernel runs and, if that is tile by tile, over which loop.
struct Slot {
  int stage = 0;
  int row_loop = -1;
};

/// The lowering's memory: where each node's result lies, and the kernels so far.
/// It moves arrays between tiles and the whole batch where a kernel needs that.
class Values {
 public:
  Values(const ir::Program& program, const Placements& placements, const Machine& machine, Plan& plan);

  /// A node's shape as its own kernels see it.
  Shape local_shape(ir::NodeId id) const;
  Value constant(double number, const Shape& shape, DType type);
  /// A new whole array with its axes nested in `order`.
  Value whole_array(const Shape& shape, const Shape& order, DType type, Buffer::Kind kind = Buffer::Kind::shared);
  /// A new tile, with the rows innermost so that they fill the vector lanes.
  Value tile_array(Shape shape, int row_axis, DType type);
  /// New room for a node's result, laid out to suit `operands`. An output goes straight to the caller's array.
  Value room_for(ir::NodeId id, const std::vector<Value>& operands) { return room_for(id, operands, id); }
  /// The same, for a result that the kernel of the node `producer` writes.
  Value room_for(ir::NodeId id, const std::vector<Value>& operands, ir::NodeId producer);
  /// Where the operand in this place lies in the room of a `Pad` or `Concatenate`.
  Value part_of(ir::NodeId id, Value room, std::size_t place) const;

  /// Records a node's result, and copies a tile out if something needs the whole.
  void define(ir::NodeId id, const Value& value);
  /// Records a node's result as the fold of `count` workers' partial results.
  void define_from_partials(ir::NodeId id, const Value& partials, int count, Reduction reduction);
  const Value& whole(ir::NodeId id) const { return whole_[id]; }
  /// The operand in this place, in the form that the node's kernel reads.
  Value operand(ir::NodeId id, std::size_t place);

  /// A kernel with no body yet. Each of `writes` moves as the loops' result does.
  Kernel kernel_over(const std::vector<Loop>& loops, Slot slot, const std::vector<Value>& reads,
                     const std::vector<Value>& writes) const;
  /// Gives the kernel the current origin.
  void emit(Kernel kernel) { kernels_.emplace_back(std::move(kernel)).origin = OriginScope::current(); }
  /// Emits a kernel over a node's own loops, in its own stage.
  void emit(ir::NodeId id, const std::vector<Value>& reads, const std::vector<Value>& writes,
            decltype(Kernel::body) body);
  /// Sets all of `room`, which is part of a node's result, to a number.
  void fill(ir::NodeId id, const Value& room, double number);
  /// Broadcasts `from` into `to`. `row_axis` is `to`'s, in a tiled stage.
  void copy(const Value& from, const Value& to, int stage, int row_axis = -1);
  /// Copies each output that is not in the caller's array yet.
  void finish_outputs();
  std::vector<Kernel> take_kernels();

 private:
  Value whole_operand(ir::NodeId id, std::size_t place);
  Value output_array(std::size_t number);
  Shape axis_order(ir::NodeId id, const std::vector<Value>& operands) const;
  /// A new whole matrix whose runs along `axis` start on cache lines, and not all in the same few cache sets.
  Value padded_matrix(const Shape& shape, int axis, DType type);
  Value product_operand(ir::NodeId id, std::size_t place);
  Value home_of(ir::NodeId id, const Shape& order);
  Value room_in_order(ir::NodeId id, const Shape& order);
  bool could_lie_in(ir::NodeId id, std::size_t place) const;

  const ir::Program& program_;
  const Placements& placements_;
  const Machine& machine_;
  Plan& plan_;
  std::vector<Value> whole_, tile_;
  /// A result that is padded or concatenated is computed where it will lie. These are that node and the result's place
  /// among its operands, and the room of each such node that has some already.
  std::map<ir::NodeId, std::pair<ir::NodeId, std::size_t>> enclosures_;
  std::map<ir::NodeId, Value> early_rooms_;
  /// For each node, the first output that it is, or −1.
  std::vector<int> output_of_;
  std::vector<bool> output_written_;
  /// For each node, how many matrix products read it.
  std::vector<int> products_reading_;
  /// Copies of whole arrays with the rows innermost, by node, axis of rows and stage.
  std::map<std::array<int, 3>, Value> imports_;
  std::vector<Kernel> kernels_;
};

/// The axes from the largest stride to the smallest.
Shape order_of(const Layout& layout);

}  // namespace weft
