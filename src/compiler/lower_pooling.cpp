#include "compiler/lower_pooling.h"

#include "compiler/epilogues.h"
#include "compiler/unfolding.h"

namespace weft {

using namespace ir;

void PoolLowering::pool(NodeId id, const std::vector<Value>& reads, NodeId choice) {
  const auto& pool = std::get<Pool>(program_[id].primitive);
  auto kind = pool.reduction == Reduction::sum ? WindowBody::Kind::sum : WindowBody::Kind::maximum;
  if (reads.size() == 2) kind = WindowBody::Kind::take_chosen;
  std::vector<Value> writes{values_.room_for(id, reads)};
  if (choice >= 0) writes.push_back(values_.room_for(choice, reads));
  values_.emit(id, reads, writes, WindowBody(kind, pool.window, reads[0].layout));
  values_.define(id, writes[0]);
  if (choice >= 0) values_.define(choice, writes[1]);
}

void PoolLowering::choose(NodeId id, const std::vector<Value>& reads) {
  const Window& window = std::get<PoolChoice>(program_[id].primitive).window;
  const Value result = values_.room_for(id, reads);
  values_.emit(id, reads, {result}, WindowBody(WindowBody::Kind::choice, window, reads[0].layout));
  values_.define(id, result);
}

Value PoolLowering::unpool(NodeId id, std::vector<Value> reads, int stage) {
  const Node& node = program_[id];
  const Placement& placement = placements_[id];
  const Window& window = std::get<Unpool>(node.primitive).window;
  const Value result = values_.room_for(id, reads);
  const bool overlaps = has_overlapping_windows(node.primitive);
  if (machine_.grid && overlaps) {
    values_.emit(Unfolding(values_, node, placement, stage).unpooling(reads, result));
    return result;
  }
  const Shape small = reads[0].layout.shape;
  if (!machine_.grid && placement.kind == Placement::Kind::whole &&
      order_of(reads[0].layout) != order_of(result.layout)) {
    // Vectors need the same innermost axis on both sides.
    const Value reordered = values_.whole_array(small, order_of(result.layout), node.type);
    values_.copy(reads[0], reordered, stage);
    reads[0] = reordered;
  }
  WindowBody body(reads.size() == 2 ? WindowBody::Kind::send_chosen : WindowBody::Kind::spread, window, result.layout);
  body.accumulates = overlaps;
  bool covers = true;
  for (int axis = 0; axis < window.size.rank(); ++axis) {
    covers = covers && window.size[axis] * small[axis + 2] == result.layout.shape[axis + 2];
  }
  if (body.accumulates || !covers)
    values_.copy(values_.constant(0, {}, node.type), result, stage, placement.row_axis());
  Kernel kernel = values_.kernel_over(placement.loops, {stage, placement.row_loop}, reads, {result});
  if (body.accumulates) keep_windows_together(kernel, placement.loops);
  kernel.body = std::move(body);
  values_.emit(std::move(kernel));
  return result;
}

void keep_windows_together(Kernel& kernel, const std::vector<Loop>& loops) {
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    if (loops[loop].result.axis >= 2) kernel.divisible &= ~axis_bit(static_cast<int>(loop));
  }
}

}  // namespace weft
