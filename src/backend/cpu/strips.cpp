#include "backend/cpu/strips.h"

#include <algorithm>

namespace weft::cpu {
namespace {

/// The operand that moves along the most loops, and among equals a write.
std::size_t leading_operand(const Kernel& kernel) {
  std::size_t leading = 0;
  std::size_t number = 0;
  std::ptrdiff_t fewest = std::ssize(kernel.extents);
  for (const auto* operands : {&kernel.reads, &kernel.writes}) {
    for (const Access& operand : *operands) {
      if (const auto still = std::ranges::count(operand.strides, 0); still <= fewest) {
        fewest = still;
        leading = number;
      }
      ++number;
    }
  }
  return leading;
}

/// An operand that is strided along the columns is read fastest with the strip's rows along its own runs.
bool bring_transposed_axis_inwards(std::vector<Axis>& axes, const Axis& columns) {
  for (std::size_t operand = 0; operand < columns.strides.size(); ++operand) {
    const auto axis = std::ranges::find_if(axes, [&](const Axis& outer) { return outer.strides[operand] == 1; });
    if (columns.strides[operand] <= 1 || axis == axes.end()) continue;
    std::rotate(axis, axis + 1, axes.end());
    return true;
  }
  return false;
}

/// A plain store would first fetch the line that it overwrites, which is a third of a sum's traffic with memory.
int write_to_stream(const Kernel& kernel, const Plan& plan, const Axis& columns) {
  // Where strips start would change a sum's rounding.
  if (kernel.is_tiled() || kernel.team >= 0 || kernel.folded_write() != nullptr) return -1;
  for (std::size_t write = 0; write < kernel.writes.size(); ++write) {
    const Buffer& buffer = plan.buffer_of(kernel.writes[write]);
    const auto size = static_cast<Index>(size_of(buffer.type));
    const std::size_t operand = kernel.reads.size() + write;
    if (size >= 4 && buffer.elements * size > cached_result_bytes && columns.extent * size >= register_bytes &&
        columns.strides[operand] == 1 &&
        std::ranges::count(kernel.reads, kernel.writes[write].buffer, &Access::buffer) == 0) {
      return static_cast<int>(operand);
    }
  }
  return -1;
}

}  // namespace

Strips::Strips(const MapBody& body, const Kernel& kernel, const Plan& plan)
    : outer(nest_of(kernel, leading_operand(kernel))) {
  const std::size_t operands = kernel.reads.size() + kernel.writes.size();
  columns = take_innermost(outer, operands);
  const bool transposes = bring_transposed_axis_inwards(outer, columns);
  rows = take_innermost(outer, operands);
  height = rows.extent;
  width = columns.extent;
  if (!transposes) streamed = write_to_stream(kernel, plan, columns);
  if (streamed >= 0) {
    // In strips this short, memory takes one's stores while the next is being read.
    constexpr Index streamed_elements = 256;
    height = 1;
    width = streamed_elements;
    return;
  }
  const bool is_one_read = body.instructions.size() == 1 && body.results.size() == 1 && body.checks.empty();
  // A plain copy from one buffer to another needs no register.
  if (is_one_read && !body.results[0].reduction && kernel.reads[0].buffer != kernel.writes[0].buffer) return;

  Index widest = 4;
  for (const Instruction& instruction : body.instructions)
    widest = std::max(widest, static_cast<Index>(size_of(instruction.type)));
  const Index capacity = register_bytes / widest;
  width = std::min(width, transposes ? capacity / std::min<Index>(height, 16) : capacity);
  // Folding each row where it lies takes only one element of a register for the row.
  if (is_one_read && body.results[0].reduction && columns.strides == std::vector<Index>{1, 0} && rows.strides[1] != 0) {
    height = std::min(height, capacity);
    return;
  }
  // Rows this long repay their steps alone, and then nothing has to be copied into a run.
  const bool long_rows = !transposes && width >= capacity / 4;
  height = long_rows ? 1 : std::min(height, capacity / width);
}

Strides Strips::strides_of(int operand) const {
  return {height == 1 ? 0 : rows.strides[operand], width == 1 ? 1 : columns.strides[operand]};
}

bool Strips::is_run(Strides strides) const {
  return strides.column == 1 &&
         (strides.row == packed || height == 1 || (strides.row == width && width == columns.extent));
}

}  // namespace weft::cpu
