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

}  // namespace

Strips::Strips(const MapBody& body, const Kernel& kernel) : outer(nest_of(kernel, leading_operand(kernel))) {
  const std::size_t operands = kernel.reads.size() + kernel.writes.size();
  columns = take_innermost(outer, operands);
  const bool transposes = bring_transposed_axis_inwards(outer, columns);
  rows = take_innermost(outer, operands);
  height = rows.extent;
  width = columns.extent;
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
