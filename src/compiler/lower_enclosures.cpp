#include "compiler/lower_enclosures.h"

namespace weft {

using namespace ir;

void EnclosureLowering::pad(NodeId id, const Value& source) {
  const auto& pad = std::get<Pad>(program_[id].primitive);
  const Value result = values_.room_for(id, {source});
  const Value inside = values_.part_of(id, result, 0);
  if (source.buffer == inside.buffer && source.layout == inside.layout) {
    fill_margins(id, result, inside.layout.shape, pad);
  } else {
    values_.fill(id, result, pad.value);
    values_.copy(source, inside, placements_[id].stage, placements_[id].row_axis());
  }
  values_.define(id, result);
}

void EnclosureLowering::fill_margins(NodeId id, Value rest, const Shape& inside, const Pad& pad) {
  for (int axis = 0; axis < inside.rank(); ++axis) {
    const auto range = [&](Index start, Index count) {
      return Value{rest.buffer, rest.layout.sliced(axis, start, count, 1)};
    };
    const Index end = pad.before[axis] + inside[axis];
    values_.fill(id, range(0, pad.before[axis]), pad.value);
    values_.fill(id, range(end, rest.layout.shape[axis] - end), pad.value);
    rest = range(pad.before[axis], inside[axis]);
  }
}

void EnclosureLowering::concatenate(NodeId id, const std::vector<Value>& parts, const Value& result) {
  plan_.buffers[result.buffer].is_written_in_parts = true;
  const int axis = std::get<Concatenate>(program_[id].primitive).axis;
  Index start = 0;
  for (const Value& part : parts) {
    const Value room{result.buffer, result.layout.sliced(axis, start, part.layout.shape[axis], 1)};
    if (part.buffer != room.buffer || part.layout != room.layout)
      values_.copy(part, room, placements_[id].stage, placements_[id].row_axis());
    start += part.layout.shape[axis];
  }
  values_.define(id, result);
}

}  // namespace weft
