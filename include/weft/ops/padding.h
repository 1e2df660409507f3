#pragma once

#include "weft/ops/arguments.h"

namespace weft {

/// What new cells hold. Two before 1 2 3 are 3 2 (reflect), 1 1 (edge), 2 3 (wrap) or 2 1 (symmetric), and the pattern
/// goes on however wide the padding is.
enum class PadMode : std::uint8_t { constant, reflect, edge, wrap, symmetric };

/// Surrounds the last axes, as many as `before` and `after` have entries, with `value`. A negative entry removes cells.
Tensor pad(const Tensor& x, const Integers& before, const Integers& after, double value = 0);
/// The same with copies of the cells that are left after any are removed. The constant is 0.
Tensor pad(const Tensor& x, const Integers& before, const Integers& after, PadMode mode);

/// Crops or pads with zeros to `sizes` along `axes`, which are by default all. An odd cell comes or goes at the end.
Tensor centre_crop_pad(const Tensor& x, const Integers& sizes, const Integers& axes = {});

}  // namespace weft
