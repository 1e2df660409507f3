#include "compiler/values.h"

#include <algorithm>

namespace weft {
namespace {

using namespace ir;

// A few workers' results are added in one expression, which fuses with what follows. Many would make it too long.
constexpr int most_unrolled_partials = 16;

Shape with_axis_innermost(int rank, int axis) {
  Shape order = axes_in_order(rank);
  order.erase(axis);
  order.push_back(axis);
  return order;
}

bool unpools(const Program& program) {
  return std::ranges::any_of(program.nodes, [](const Node& node) { return is<Unpool, PoolChoice>(node.primitive); });
}

Access operand_of(const Value& value, const std::vector<Loop>& loops, const auto& move_of) {
  Access operand{value.buffer, value.layout.offset, {}};
  for (const Loop& loop : loops) {
    const Move move = move_of(loop);
    operand.strides.push_back(move.moves() ? move.scale * value.layout.strides[move.axis] : 0);
  }
  return operand;
}

}  // namespace

Shape order_of(const Layout& layout) {
  Shape order = axes_in_order(layout.shape.rank());
  std::ranges::stable_sort(order, std::greater{}, [&](Index axis) { return layout.strides[static_cast<int>(axis)]; });
  return order;
}

Values::Values(const Program& program, const Placements& placements, const Machine& machine, Plan& plan)
    : program_(program),
      placements_(placements),
      machine_(machine),
      plan_(plan),
      whole_(program.nodes.size()),
      tile_(program.nodes.size()),
      output_of_(program.nodes.size(), -1),
      output_written_(program.outputs.size()),
      products_reading_(program.nodes.size()) {
  for (const Node& node : program.nodes) {
    for (const NodeId operand : node.operands)
      products_reading_[operand] += static_cast<int>(is<Contract>(node.primitive));
  }
  for (auto number = std::ssize(program.outputs) - 1; number >= 0; --number) {
    output_of_[program.outputs[number]] = static_cast<int>(number);
  }
  // What is only reshaped on its way out has the output's elements in the output's order, so it can be made there.
  const auto is_whole = [&](NodeId id) { return placements[id].kind == Placement::Kind::whole; };
  for (NodeId id = program.size() - 1; id >= 0; --id) {
    if (output_of_[id] < 0 || !is<Reshape>(program[id].primitive) || !is_whole(id)) continue;
    if (const NodeId source = program[id].operands[0]; output_of_[source] < 0 && is_whole(source))
      output_of_[source] = output_of_[id];
  }
  for (NodeId id = 0; id < program.size() && !machine.grid; ++id) {
    for (std::size_t place = 0; place < program[id].operands.size(); ++place) {
      if (could_lie_in(id, place)) enclosures_.try_emplace(program[id].operands[place], id, place);
    }
  }
}

bool Values::could_lie_in(NodeId id, std::size_t place) const {
  const Node& node = program_[id];
  const NodeId part = node.operands[place];
  const Placement& placement = placements_[id];
  const auto* pad = std::get_if<Pad>(&node.primitive);
  const bool is_whole = placement.kind == Placement::Kind::whole;
  // Tiles that are concatenated are left to `drop_tile_copies`.
  if (pad != nullptr ? pad->step.elements() > 1 : !is<Concatenate>(node.primitive) || !is_whole) return false;
  const bool is_at_hand =
      is_whole ? placements_[part].kind == placement.kind
               : placements_.is_in_tile(program_, id, place) && placements_[part].stage == placement.stage;
  const Primitive& source = program_[part].primitive;
  const auto* convolve = std::get_if<Convolve>(&source);
  const bool writes_once =
      is<Map, Pool, Concatenate>(source) || (convolve != nullptr && convolve->finds == Convolve::Finds::y);
  return is_at_hand && writes_once && node.shape.rank() >= 3 && output_of_[id] < 0 && output_of_[part] < 0;
}

Value Values::part_of(NodeId id, Value room, std::size_t place) const {
  const Node& node = program_[id];
  const auto size = [&](std::size_t operand, int axis) { return program_[node.operands[operand]].shape[axis]; };
  if (const auto* pad = std::get_if<Pad>(&node.primitive)) {
    for (int axis = 0; axis < pad->before.rank(); ++axis) {
      if (size(0, axis) != node.shape[axis])
        room.layout = room.layout.sliced(axis, pad->before[axis], size(0, axis), pad->step[axis]);
    }
    return room;
  }
  const int axis = std::get<Concatenate>(node.primitive).axis;
  Index start = 0;
  for (std::size_t earlier = 0; earlier < place; ++earlier) start += size(earlier, axis);
  return {room.buffer, room.layout.sliced(axis, start, size(place, axis), 1)};
}

Shape Values::local_shape(NodeId id) const {
  Shape shape = program_[id].shape;
  if (placements_[id].kind == Placement::Kind::rows) shape[placements_[id].row_axis()] = plan_.tiling.tile_rows;
  return shape;
}

Value Values::constant(double number, const Shape& shape, DType type) {
  const int buffer =
      plan_.add_buffer({.kind = Buffer::Kind::constant, .type = type, .elements = 1, .values = {number}});
  return {buffer, Layout{}.broadcast(shape)};
}

Value Values::whole_array(const Shape& shape, const Shape& order, DType type, Buffer::Kind kind) {
  // Whole cache lines, so that workers' partial results share none.
  const Index elements = round_up(shape.elements(), 64 / static_cast<Index>(size_of(type)));
  return {plan_.add_buffer({kind, type, elements}), Layout::packed(shape, order)};
}

Value Values::tile_array(Shape shape, int row_axis, DType type) {
  // With an odd pitch, neighbouring threads meet different banks of local memory along every axis.
  shape[row_axis] = plan_.tiling.tile_rows | Index{machine_.grid.has_value()};
  Value tile = whole_array(shape, with_axis_innermost(shape.rank(), row_axis), type, Buffer::Kind::tile);
  tile.layout.shape[row_axis] = plan_.tiling.tile_rows;
  return tile;
}

Value Values::padded_matrix(const Shape& shape, int axis, DType type) {
  const Index line = 64 / static_cast<Index>(size_of(type));
  Shape padded = shape;
  const Index lines = divide_up(shape[axis], line);
  padded[axis] = (lines % 8 == 0 ? lines + 1 : lines) * line;
  Value matrix = whole_array(padded, with_axis_innermost(2, axis), type);
  matrix.layout.shape = shape;
  return matrix;
}

Value Values::output_array(std::size_t number) {
  const Node& node = program_[program_.outputs[number]];
  output_written_[number] = true;
  const int binding = program_.input_count + static_cast<int>(number);
  return {plan_.add_buffer({Buffer::Kind::output, node.type, node.shape.elements(), binding}),
          Layout::row_major(node.shape)};
}

Value Values::home_of(NodeId id, const Shape& order) {
  if (output_of_[id] >= 0) return {output_array(output_of_[id]).buffer, Layout::row_major(program_[id].shape)};
  return whole_array(program_[id].shape, order, program_[id].type);
}

Shape Values::axis_order(NodeId id, const std::vector<Value>& operands) const {
  const Node& node = program_[id];
  const int rank = node.shape.rank();
  if (const int row_axis = placements_[id].row_axis(); row_axis >= 0) {
    // An image's rows join its width in one run. A matrix's stand alone, so they must fill whole vectors.
    const bool fills_lanes = plan_.tiling.rows > 0 || rank > 2 || node.shape[row_axis] % machine_.lanes(node.type) == 0;
    if (fills_lanes) return with_axis_innermost(rank, row_axis);
  }
  if (const auto* convolve = std::get_if<Convolve>(&node.primitive)) {
    // With no rows to fill the lanes, channels do, if there are enough.
    const Index lanes = machine_.lanes(node.type);
    const bool is_depthwise = convolve->groups == node.shape[1] && convolve->groups % lanes == 0;
    // Fewer will do beside pooling, which would otherwise take its windows one at a time.
    const bool pools = std::ranges::any_of(program_.nodes, [](const Node& other) { return is<Pool>(other.primitive); });
    // But in prediction, a wide image does better with its width in the lanes, and is turned round for the pooling.
    const bool is_wide = node.shape[rank - 1] >= lanes && !unpools(program_);
    const bool many_channels = is_depthwise || node.shape[1] / convolve->groups * (pools && !is_wide ? 4 : 2) >= lanes;
    if (convolve->finds != Convolve::Finds::filters && many_channels && !machine_.grid)
      return with_axis_innermost(rank, 1);
  } else if (is<Map, Cast, BitCast, Scan, Pool, PoolChoice, Unpool, Pad>(node.primitive)) {
    // The last operand comes first, because for a gradient it is the one from the forward pass.
    for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
      const Layout& layout = operand->layout;
      const bool full = is<Map>(node.primitive) ? layout.shape == node.shape : layout.shape.rank() == rank;
      if (full && !layout.repeats()) return order_of(layout);
    }
  }
  return axes_in_order(rank);
}

Value Values::room_for(NodeId id, const std::vector<Value>& operands, NodeId producer) {
  if (const auto early = early_rooms_.extract(id)) return early.mapped();
  return room_in_order(id, axis_order(producer, operands));
}

Value Values::room_in_order(NodeId id, const Shape& order) {
  const Placement& placement = placements_[id];
  const bool is_tile = placement.kind == Placement::Kind::rows;
  const auto enclosure = enclosures_.extract(id);
  // A part needs runs of its own, long enough for vectors.
  const int innermost = order.empty() ? 0 : static_cast<int>(order[order.rank() - 1]);
  if (enclosure && (is_tile || program_[id].shape[innermost] * 2 >= machine_.lanes(program_[id].type))) {
    const auto [outer, place] = enclosure.mapped();
    if (!early_rooms_.contains(outer)) early_rooms_.emplace(outer, room_in_order(outer, order));
    const Value part = part_of(outer, early_rooms_.at(outer), place);
    plan_.buffers[part.buffer].is_written_in_parts = true;
    if (is_tile || part.layout.strides[innermost] == 1) return part;
  }
  return is_tile ? tile_array(program_[id].shape, placement.row_axis(), program_[id].type) : home_of(id, order);
}

void Values::define(NodeId id, const Value& value) {
  const Placement& placement = placements_[id];
  if (placement.kind != Placement::Kind::rows) {
    whole_[id] = value;
    return;
  }
  tile_[id] = value;
  if (placement.needed_whole < 0) return;
  const Node& node = program_[id];
  const bool is_factor = !machine_.grid && node.shape.rank() == 2 && output_of_[id] < 0 && products_reading_[id] > 0;
  whole_[id] = is_factor ? padded_matrix(node.shape, placement.row_axis(), node.type) : home_of(id, axis_order(id, {}));
  Value rows = whole_[id];
  rows.layout.shape = value.layout.shape;
  copy(value, rows, placement.stage, placement.row_axis());
}

void Values::define_from_partials(NodeId id, const Value& partials, int count, Reduction reduction) {
  const Node& node = program_[id];
  const Buffer buffer = plan_.buffers[partials.buffer];
  if (count == 1 && buffer.type == node.type) {
    whole_[id] = partials;
    return;
  }
  whole_[id] = home_of(id, order_of(partials.layout));
  if (count > most_unrolled_partials && buffer.type == node.type) {
    const std::vector<Loop> loops = elementwise_loops(node.shape, {node.shape});
    Kernel kernel = kernel_over(loops, {placements_[id].needed_whole}, {partials}, {whole_[id]});
    emit(folding_parts(std::move(kernel), count, buffer.elements, reduction, node.type));
    return;
  }
  std::vector<Value> parts(count, partials);
  MapBody body;
  const auto last = [&] { return static_cast<int>(body.instructions.size()) - 1; };
  for (int part = 0; part < count; ++part) {
    parts[part].layout.offset = part * buffer.elements;
    body.instructions.push_back({Instruction::Kind::read, buffer.type, {part}});
    if (part > 0)
      body.instructions.push_back({Instruction::Kind::apply, buffer.type, {last() - 1, last()}, folding(reduction)});
  }
  if (buffer.type != node.type) body.instructions.push_back({Instruction::Kind::cast, node.type, {last()}});
  body.results.push_back({last(), std::nullopt});
  Kernel kernel = kernel_over(elementwise_loops(node.shape, std::vector(parts.size(), node.shape)),
                              {placements_[id].needed_whole}, parts, {whole_[id]});
  kernel.body = std::move(body);
  emit(std::move(kernel));
}

/// A matrix that many products read, as each step of a recurrent layer does its weights, is laid out once for them all:
/// with the axis that their results run along innermost.
Value Values::product_operand(NodeId id, std::size_t place) {
  constexpr int many_products = 8;
  const NodeId source = program_[id].operands[place];
  const Value& value = whole_[source];
  const Shape& shape = value.layout.shape;
  if (machine_.grid || products_reading_[source] < many_products || shape.rank() != 2 || program_[id].shape.rank() == 0)
    return value;
  const Index innermost = axis_order(id, {}).back();
  const auto& loops = placements_[id].loops;
  const auto loop = std::ranges::find(loops, innermost, [](const Loop& each) { return each.result.axis; });
  if (loop == loops.end() || !loop->operands[place].moves()) return value;
  const int axis = loop->operands[place].axis;
  const auto [copied, is_new] = imports_.try_emplace({source, axis, placements_[id].stage});
  if (is_new) {
    copied->second = padded_matrix(shape, axis, program_[source].type);
    copy(value, copied->second, placements_[id].stage);
  }
  return copied->second;
}

Value Values::whole_operand(NodeId id, std::size_t place) {
  const Placement& placement = placements_[id];
  const NodeId source = program_[id].operands[place];
  if (is<Contract>(program_[id].primitive)) return product_operand(id, place);
  const Value& value = whole_[source];
  if (!is<Convolve, Pool, PoolChoice>(program_[id].primitive)) return value;
  // Windows take vectors from the same axis of all their arrays. The caller's output has its own order, though.
  int axis = placement.row_loop < 0 ? -1 : placement.loops[placement.row_loop].operands[place].axis;
  if (const auto* pool = std::get_if<Pool>(&program_[id].primitive); pool != nullptr && placement.row_loop < 0) {
    // With a stride, the width cannot give them, but the channels can.
    const Layout& layout = value.layout;
    const Index lanes = machine_.lanes(program_[id].type);
    if (!machine_.grid && pool->window.stride.back() > 1 && layout.strides.back() == 1 &&
        layout.shape[1] * 4 >= lanes && layout.shape[1] > 1 && !unpools(program_)) {
      axis = 1;
    }
  }
  if (axis < 0 || value.layout.strides[axis] <= 1 || output_of_[id] >= 0) return value;
  const auto [copied, is_new] = imports_.try_emplace({source, axis, placement.stage});
  if (is_new) {
    const Shape& shape = value.layout.shape;
    copied->second = whole_array(shape, with_axis_innermost(shape.rank(), axis), program_[source].type);
    copy(value, copied->second, placement.stage);
  }
  return copied->second;
}

Value Values::operand(NodeId id, std::size_t place) {
  const Placement& placement = placements_[id];
  const NodeId source = program_[id].operands[place];
  if (placement.kind == Placement::Kind::whole) return whole_operand(id, place);
  if (placements_.is_in_tile(program_, id, place)) return tile_[source];
  Value value = whole_[source];
  const int axis = placement.loops[placement.row_loop].operands[place].axis;
  if (axis < 0) return value;
  value.layout.shape[axis] = plan_.tiling.tile_rows;
  // A gather is a copy already, so it reads the whole array where it lies.
  if (value.layout.strides[axis] == 0 || is<Gather>(program_[id].primitive)) return value;
  const auto [import, is_new] = imports_.try_emplace({source, axis, placement.stage});
  if (is_new) {
    import->second = tile_array(value.layout.shape, axis, program_[source].type);
    copy(value, import->second, placement.stage, axis);
  }
  return import->second;
}

Kernel Values::kernel_over(const std::vector<Loop>& loops, Slot slot, const std::vector<Value>& reads,
                           const std::vector<Value>& writes) const {
  Kernel kernel;
  kernel.stage = slot.stage;
  for (const Loop& loop : loops) {
    if (loop.result.moves()) kernel.divisible |= axis_bit(static_cast<int>(kernel.extents.size()));
    kernel.extents.push_back(loop.extent);
  }
  if (kernel.is_tiled()) {
    kernel.divided = slot.row_loop;
    kernel.extents[slot.row_loop] = plan_.tiling.tile_rows;
  }
  for (std::size_t place = 0; place < reads.size(); ++place) {
    kernel.reads.push_back(operand_of(reads[place], loops, [&](const Loop& loop) { return loop.operands[place]; }));
  }
  for (const Value& write : writes)
    kernel.writes.push_back(operand_of(write, loops, [](const Loop& loop) { return loop.result; }));
  return kernel;
}

void Values::emit(NodeId id, const std::vector<Value>& reads, const std::vector<Value>& writes,
                  decltype(Kernel::body) body) {
  const Placement& placement = placements_[id];
  Kernel kernel = kernel_over(placement.loops, {placement.stage, placement.row_loop}, reads, writes);
  kernel.body = std::move(body);
  emit(std::move(kernel));
}

void Values::fill(NodeId id, const Value& room, double number) {
  copy(constant(number, {}, program_[id].type), room, placements_[id].stage, placements_[id].row_axis());
}

void Values::copy(const Value& from, const Value& to, int stage, int row_axis) {
  if (to.layout.shape.elements() == 0) return;
  const std::vector<Loop> loops = elementwise_loops(to.layout.shape, {from.layout.shape});
  const auto row_loop = std::ranges::find(loops, row_axis, [](const Loop& loop) { return loop.result.axis; });
  Kernel kernel = kernel_over(loops, {stage, static_cast<int>(row_loop - loops.begin())}, {from}, {to});
  kernel.body = copy_body(plan_.buffers[from.buffer].type, plan_.buffers[to.buffer].type);
  emit(std::move(kernel));
}

void Values::finish_outputs() {
  for (std::size_t number = 0; number < program_.outputs.size(); ++number) {
    if (!output_written_[number]) copy(whole_[program_.outputs[number]], output_array(number), placements_.last_stage);
  }
}

std::vector<Kernel> Values::take_kernels() {
  std::ranges::stable_sort(kernels_, {}, &Kernel::stage);
  return std::move(kernels_);
}

}  // namespace weft
