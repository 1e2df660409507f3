#include <fmt/format.h>

#include <algorithm>

#include "compiler/cost.h"
#include "compiler/epilogues.h"
#include "compiler/lower_enclosures.h"
#include "compiler/lower_pooling.h"
#include "compiler/passes.h"
#include "compiler/unfolding.h"
#include "compiler/values.h"
#include "core/overloaded.h"

namespace weft {
namespace {

using namespace ir;
using Kind = Placement::Kind;

// Float32 sums of more terms than this keep their running totals in float64.
constexpr double most_float32_terms = 4096;

class Lowering {
 public:
  Lowering(const Program& program, const Placements& placements, const Machine& machine, Plan& plan)
      : program_(program),
        placements_(placements),
        machine_(machine),
        plan_(plan),
        values_(program, placements, machine, plan),
        epilogues_(program, placements, machine),
        pools_(program, placements, machine, values_),
        enclosures_(program, placements, plan, values_) {}

  std::vector<Kernel> run() {
    std::vector<NodeId> assignments;
    for (NodeId id = 0; id < program_.size(); ++id) {
      if (is<Assign>(program_[id].primitive)) {
        assignments.push_back(id);
      } else if (!epilogues_.is_absorbed(id)) {
        lower(id);
      }
    }
    values_.finish_outputs();
    assign(assignments);
    return values_.take_kernels();
  }

 private:
  void lower(NodeId id) {
    const Node& node = program_[id];
    const Epilogue* epilogue = epilogues_.ending_at(id);
    const OriginScope origin(program_[epilogue != nullptr ? epilogue->product : id].origin);
    if (epilogue != nullptr) return product(epilogue->product, id, *epilogue);
    if (is_view(node.primitive)) return view(id);
    if (!is<Input, Constant, Pad>(node.primitive) && iterations_of(placements_[id].loops) == 0) return nothing(id);
    std::visit(
        Overloaded{
            [&](const Input& input) {
              const int buffer =
                  plan_.add_buffer({Buffer::Kind::input, node.type, node.shape.elements(), input.binding});
              values_.define(id, {buffer, {node.shape, input.strides}});
            },
            [&](const Constant& constant) {
              values_.define(id, values_.constant(constant.value, node.shape, node.type));
            },
            [&](const Iota&) { numbered(id); },
            [&](const Random&) { numbered(id); },
            [&](const Shuffle&) { numbered(id); },
            [&](const Map&) { values_.define(id, map(id, placements_[id].stage)); },
            [&](const Cast&) { compute(id, operands(id), copy_body(program_[node.operands[0]].type, node.type)); },
            [&](const BitCast&) { bit_casting(id); },
            [&](const Scan& scan) { scanning(id, scan); },
            [&](const SortOrder& order) { sorting(id, order); },
            [&](const Reduce& reduce) { reduction(id, reduce.reduction); },
            [&](const Contract&) { product(id, id, {}); },
            [&](const Convolve&) { product(id, id, {}); },
            [&](const Pool&) { pooling(id); },
            [&](const PoolChoice&) { pools_.choose(id, operands(id)); },
            [&](const Unpool&) { values_.define(id, pools_.unpool(id, operands(id), placements_[id].stage)); },
            [&](const Pad&) { enclosures_.pad(id, operand(id, 0)); },
            [&](const Concatenate&) { concatenation(id); },
            [&](const Gather& gather) { indexed(id, gather.axis, std::nullopt); },
            [&](const Scatter& scatter) { indexed(id, scatter.axis, scatter.reduction, scatter.overwrites); },
            [&](const Require& require) { check(id, require.fault); },
            [](const auto& /*views and assignments*/) {}},
        node.primitive);
  }

  Slot slot_of(NodeId id) const { return {placements_[id].stage, placements_[id].row_loop}; }

  Value operand(NodeId id, std::size_t place) {
    const NodeId source = program_[id].operands[place];
    const int stage = placements_[id].stage;
    if (stage % 2 == 0 || !placements_.is_in_tile(program_, id, place) || placements_[source].stage == stage ||
        !is_cheaper_again(source)) {
      return values_.operand(id, place);
    }
    const auto [again, is_new] = recomputed_.try_emplace({source, stage});
    if (is_new) {
      again->second =
          is<Map>(program_[source].primitive) ? map(source, stage) : pools_.unpool(source, operands(source), stage);
    }
    return again->second;
  }

  std::vector<Value> operands(NodeId id) {
    std::vector<Value> all;
    for (std::size_t place = 0; place < program_[id].operands.size(); ++place) all.push_back(operand(id, place));
    return all;
  }

  /// A tile that outlives a barrier goes to memory and back. One cheap step from a tile that does so anyway,
  /// or from much smaller ones, is better taken again.
  bool is_cheaper_again(NodeId id) const {
    if (is<Unpool>(program_[id].primitive))
      return program_[id].shape.elements() > 3 * program_[program_[id].operands[0]].shape.elements();
    const auto* map = std::get_if<Map>(&program_[id].primitive);
    if (map == nullptr || cycles_of(map->function) > 1) return false;
    int tiles = 0;
    for (std::size_t place = 0; place < program_[id].operands.size(); ++place) {
      if (!placements_[id].loops[placements_[id].row_loop].operands[place].moves()) continue;
      const bool kept = placements_.is_in_tile(program_, id, place) &&
                        placements_[program_[id].operands[place]].stage < placements_[id].stage;
      if (!kept || ++tiles > 1) return false;
    }
    return true;
  }

  template <class Body>
  void compute(NodeId id, const std::vector<Value>& reads, Body body) {
    const Value result = values_.room_for(id, reads);
    values_.emit(id, reads, {result}, std::move(body));
    values_.define(id, result);
  }

  /// A reduction of no terms, or a result with no elements.
  void nothing(NodeId id) {
    const Node& node = program_[id];
    Reduction reduction = Reduction::sum;
    if (const auto* reduce = std::get_if<Reduce>(&node.primitive)) reduction = reduce->reduction;
    if (const auto* scatter = std::get_if<Scatter>(&node.primitive)) reduction = scatter->reduction;
    values_.define(id, values_.constant(identity_of(reduction), node.shape, node.type));
  }

  void view(NodeId id) {
    const Node& node = program_[id];
    const Placement& placement = placements_[id];
    const Shape shape = values_.local_shape(id);
    Value source = operand(id, 0);
    std::optional<Layout> layout = layout_of_view(node.primitive, source.layout, shape);
    if (!layout) {
      const Shape& old_shape = source.layout.shape;
      const int row_axis = placement.kind == Kind::rows ? placements_[node.operands[0]].row_axis() : -1;
      // A whole one goes in the node's own room, which may be an output.
      const Value packed = row_axis >= 0 ? values_.tile_array(old_shape, row_axis, node.type)
                                         : Value{values_.room_for(id, {}).buffer, Layout::row_major(old_shape)};
      values_.copy(source, packed, placement.stage, row_axis);
      source = packed;
      layout = packed.layout.reshaped(shape);
    }
    values_.define(id, {source.buffer, layout.value()});
  }

  Value map(NodeId id, int stage) {
    const std::vector<Value> reads = operands(id);
    const Node& node = program_[id];
    MapBody body;
    const int arity = static_cast<int>(reads.size());
    for (int place = 0; place < arity; ++place)
      body.instructions.push_back({Instruction::Kind::read, node.type, {place}});
    body.instructions.push_back(
        {Instruction::Kind::apply, node.type, {0, 1, 2}, std::get<Map>(node.primitive).function});
    body.results.push_back({arity, std::nullopt});
    Value result = values_.room_for(id, reads);
    Kernel kernel = values_.kernel_over(placements_[id].loops, {stage, placements_[id].row_loop}, reads, {result});
    kernel.body = std::move(body);
    values_.emit(std::move(kernel));
    return result;
  }

  void bit_casting(NodeId id) {
    MapBody body = copy_body(program_[program_[id].operands[0]].type, program_[id].type);
    body.instructions.back().kind = Instruction::Kind::bit_cast;
    compute(id, operands(id), std::move(body));
  }

  void scanning(NodeId id, const Scan& scan) {
    const Index length = program_[id].shape[scan.axis];
    if (length == 0) return nothing(id);
    const Value source = operand(id, 0);
    const Value result = values_.room_for(id, {source});
    const auto directed = [&](const Value& value) {
      return scan.reverse ? Value{value.buffer, value.layout.sliced(scan.axis, length - 1, length, -1)} : value;
    };
    const Value from = directed(source);
    const Value to = directed(result);
    values_.emit(id, {from}, {to},
                 ScanBody{scan.reduction, length, from.layout.strides[scan.axis], to.layout.strides[scan.axis]});
    values_.define(id, result);
  }

  /// How many of the first places along an axis of a node anything reads, or 1 if none.
  Index places_read(NodeId id, int axis) const {
    const Index all = program_[id].shape[axis];
    Index most = std::ranges::count(program_.outputs, id) > 0 ? all : 1;
    for (const Node& reader : program_.nodes) {
      if (std::ranges::count(reader.operands, id) == 0) continue;
      const auto* slice = std::get_if<Slice>(&reader.primitive);
      if (slice == nullptr || slice->axis != axis || slice->step != 1) return all;
      most = std::max(most, slice->start + reader.shape[axis]);
    }
    return most;
  }

  void sorting(NodeId id, const SortOrder& order) {
    const Index length = program_[id].shape[order.axis];
    if (length <= 1) return nothing(id);
    const Value keys = operand(id, 0);
    const Value result = values_.room_for(id, {keys});
    const Index write_stride = result.layout.strides[order.axis];
    Kernel kernel = values_.kernel_over(placements_[id].loops, slot_of(id), {keys}, {result});
    kernel.body = SortBody{order.descending, length, keys.layout.strides[order.axis], write_stride};
    // Choosing beats sorting while few are wanted. Those places get a loop, the only one that cannot be divided.
    if (const Index wanted = places_read(id, order.axis); !machine_.grid && 4 * wanted <= length) {
      kernel.extents.push_back(wanted);
      kernel.reads[0].strides.push_back(0);
      kernel.writes[0].strides.push_back(write_stride);
    }
    values_.emit(std::move(kernel));
    values_.define(id, result);
  }

  void numbered(NodeId id) {
    NumberedBody body{.shuffled = is<Shuffle>(program_[id].primitive) ? program_[id].shape.elements() : 0};
    const Layout numbering = Layout::row_major(program_[id].shape);
    for (const Loop& loop : placements_[id].loops) body.steps.push_back(numbering.strides[loop.result.axis]);
    compute(id, operands(id), std::move(body));
  }

  /// The summed loop of a whole node that workers should divide, because its result is too small to divide; or −1.
  int loop_for_partials(NodeId id) const {
    const Placement& placement = placements_[id];
    const double cycles = cycles_of(program_[id], iterations_of(placement.loops), machine_);
    if (placement.kind != Kind::whole || plan_.workers == 1 || machine_.grid ||
        cycles < plan_.workers * cycles_per_part)
      return -1;
    // Images with their channels last are divided by rows, so each worker sums those that it has.
    constexpr Index few_results = 4096;
    const Loop& first = placement.loops[0];
    if (placement.row_loop < 0 && program_[id].shape.rank() > 2 && !is<Contract>(program_[id].primitive) &&
        first.operands[0].axis == 0 && !first.result.moves() && first.extent % plan_.workers == 0 &&
        program_[id].shape.elements() <= few_results)
      return 0;
    int longest = -1;
    Index most = std::max<Index>(program_[id].shape.elements() / 16, Index{8} * plan_.workers);
    for (const Loop& loop : placement.loops) {
      if (loop.result.moves() && is_product(program_[id].primitive)) most = std::max(most, 8 * loop.extent);
    }
    for (std::size_t loop = 0; loop < placement.loops.size(); ++loop) {
      if (placement.loops[loop].result.moves() || placement.loops[loop].extent <= most) continue;
      longest = static_cast<int>(loop);
      most = placement.loops[loop].extent;
    }
    return longest;
  }

  /// Whether a reduction keeps its operand's outermost axis, with plenty of rows for each worker. The kernels around it
  /// divide that axis, so dividing another would send half of the operand between the cores.
  bool keeps_outer_rows(NodeId id, const Value& source) const {
    const std::vector<Loop>& loops = placements_[id].loops;
    const auto outermost = std::ranges::max_element(loops, {}, [&](const Loop& loop) {
      return loop.operands[0].moves() ? source.layout.strides[loop.operands[0].axis] : 0;
    });
    return outermost != loops.end() && outermost->result.moves() && outermost->extent >= Index{32} * plan_.workers;
  }

  /// Emits a kernel that folds into `type`, through partial results where several workers or a wider type call for it.
  template <class Body>
  void fold(NodeId id, const std::vector<Value>& reads, Body body, Reduction reduction, DType type) {
    const Node& node = program_[id];
    const Placement& placement = placements_[id];
    const int divided = is<Reduce>(node.primitive) && keeps_outer_rows(id, reads[0]) ? -1 : loop_for_partials(id);
    if (placement.kind != Kind::row_sum && divided < 0 && type == node.type) return compute(id, reads, std::move(body));
    if (placement.kind == Kind::rows) {
      const Value wide = values_.tile_array(node.shape, placement.row_axis(), type);
      const Value result = values_.room_for(id, {});
      values_.emit(id, reads, {wide}, std::move(body));
      values_.copy(wide, result, placement.stage, placement.row_axis());
      return values_.define(id, result);
    }
    int count = placement.kind == Kind::row_sum ? plan_.tiling.workers : 1;
    const bool per_worker = placement.kind == Kind::row_sum || divided >= 0;
    const Value partials = values_.whole_array(node.shape, axes_in_order(node.shape.rank()), type,
                                               per_worker ? Buffer::Kind::partial : Buffer::Kind::shared);
    Kernel kernel = values_.kernel_over(placement.loops, slot_of(id), reads, {partials});
    kernel.body = std::move(body);
    if (divided >= 0) {
      kernel.divisible = axis_bit(divided);
      count = plan_.workers;
    }
    values_.emit(std::move(kernel));
    values_.define_from_partials(id, partials, count, reduction);
  }

  void reduction(NodeId id, Reduction reduction) {
    const Node& node = program_[id];
    MapBody body = copy_body(node.type, node.type);
    body.results[0].reduction = reduction;
    const double terms = iterations_of(placements_[id].loops) / static_cast<double>(node.shape.elements());
    // On a grid, each thread has few terms.
    const bool widens =
        reduction == Reduction::sum && node.type == DType::float32 && terms > most_float32_terms && !machine_.grid;
    fold(id, operands(id), std::move(body), reduction, widens ? DType::float64 : node.type);
  }

  /// Computes the product `id` and its epilogue, whose last node is `last`.
  void product(NodeId id, NodeId last, const Epilogue& epilogue) {
    const Node& node = program_[id];
    std::vector<Value> reads = operands(id);
    std::vector<Loop> loops = placements_[id].loops;
    ProductBody body = epilogue.body;
    body.accumulates = has_overlapping_windows(node.primitive);
    if (suits_library(node, placements_[id], machine_) || (machine_.grid && body.accumulates)) {
      return product_on_grid(id, reads);
    }
    if (last == id && !body.accumulates) {
      body.is_whole = is_whole_product(node.primitive);
      return fold(id, reads, body, Reduction::sum, node.type);
    }
    if (epilogue.reader >= 0) {
      const Value extra = operand(epilogue.reader, epilogue.place);
      reads.push_back({extra.buffer, extra.layout.broadcast(values_.local_shape(last))});
      for (Loop& loop : loops) loop.operands.push_back(loop.result);
    }
    const Value result = values_.room_for(last, {}, id);
    Kernel kernel = values_.kernel_over(loops, slot_of(id), reads, {result});
    kernel.body = body;
    if (body.accumulates) {
      values_.fill(id, result, 0);
      keep_windows_together(kernel, loops);
    }
    if (epilogue.second_reader >= 0) {
      values_.copy(operand(epilogue.second_reader, epilogue.second_place), result, placements_[id].stage,
                   placements_[id].row_axis());
      std::get<ProductBody>(kernel.body).accumulates = true;
    }
    values_.emit(std::move(kernel));
    values_.define(last, result);
  }

  /// A product with no epilogue that a library takes, or that is turned round so that no two threads write one place.
  void product_on_grid(NodeId id, const std::vector<Value>& reads) {
    const Node& node = program_[id];
    const Value result = values_.room_for(id, {});
    Kernel kernel = values_.kernel_over(placements_[id].loops, slot_of(id), reads, {result});
    auto& body = kernel.body.emplace<ProductBody>();
    if (suits_library(node, placements_[id], machine_)) {
      body.library_call = machine_.grid->offer(node, kernel, {reads[0].layout, reads[1].layout, result.layout});
    }
    if (body.library_call < 0 && has_overlapping_windows(node.primitive)) {
      kernel = Unfolding(values_, node, placements_[id], placements_[id].stage).convolution(reads, result);
    }
    values_.emit(std::move(kernel));
    values_.define(id, result);
  }

  void pooling(NodeId id) {
    pools_.pool(id, operands(id), epilogues_.choice_of(id));
    for (const NodeId taker : epilogues_.takers_of(id)) lower(taker);
  }

  void concatenation(NodeId id) {
    const Value room = values_.room_for(id, {});
    enclosures_.concatenate(id, operands(id), room);
  }

  /// A scatter has a reduction, and a gather none.
  void indexed(NodeId id, int axis, std::optional<Reduction> reduction, bool overwrites = false) {
    const bool scatters = reduction.has_value();
    const std::vector<Value> reads = operands(id);
    const Value result = values_.room_for(id, reads);
    const Layout& table = scatters ? result.layout : reads[0].layout;
    const Shape& shape = program_[scatters ? id : program_[id].operands[0]].shape;
    const int fault =
        add_fault({fmt::format("{}: an index is outside axis {} of {}, which runs from 0 to {}",
                               scatters ? "scatter" : "gather", axis, to_string(shape), shape[axis] - 1)});
    if (scatters) values_.fill(id, result, identity_of(*reduction));
    values_.emit(
        id, reads, {result},
        IndexedBody{scatters, shape[axis], table.strides[axis], fault, reduction.value_or(Reduction::sum), overwrites});
    values_.define(id, result);
  }

  void check(NodeId id, const Fault& fault) {
    MapBody body;
    body.instructions.push_back({Instruction::Kind::read, program_[id].type});
    body.checks.push_back({0, add_fault(fault)});
    values_.emit(id, operands(id), {}, std::move(body));
  }

  int add_fault(Fault fault) {
    plan_.faults.push_back(std::move(fault));
    return static_cast<int>(plan_.faults.size()) - 1;
  }

  void assign(const std::vector<NodeId>& assignments) {
    const int stage = placements_.last_stage;
    std::vector<bool> overwritten(plan_.buffers.size());
    for (const NodeId id : assignments) overwritten[values_.whole(program_[id].operands[0]).buffer] = true;
    std::vector<Value> sources;
    for (const NodeId id : assignments) {
      const NodeId source = program_[id].operands[1];
      sources.push_back(values_.whole(source));
      if (!overwritten[sources.back().buffer]) continue;
      // Its old elements are wanted, as in a swap.
      const Shape& shape = program_[source].shape;
      sources.back() = values_.whole_array(shape, axes_in_order(shape.rank()), program_[source].type);
      values_.copy(values_.whole(source), sources.back(), stage);
    }
    for (std::size_t number = 0; number < assignments.size(); ++number) {
      values_.copy(sources[number], values_.whole(program_[assignments[number]].operands[0]), stage);
    }
  }

  const Program& program_;
  const Placements& placements_;
  const Machine& machine_;
  Plan& plan_;
  Values values_;
  Epilogues epilogues_;
  PoolLowering pools_;
  EnclosureLowering enclosures_;
  /// By node and stage.
  std::map<std::pair<NodeId, int>, Value> recomputed_;
};

}  // namespace

std::vector<Kernel> lower(const Program& program, const Placements& placements, const Machine& machine, Plan& plan) {
  plan.tiling = placements.tiling;
  plan.workers = placements.workers;
  return Lowering(program, placements, machine, plan).run();
}

}  // namespace weft
