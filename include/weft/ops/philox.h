#pragma once

#include "weft/tensor.h"

namespace weft {

struct RandomBits {
  /// uint32
  Tensor values;
  /// The state to draw the next values from.
  Tensor state;
};

/// Philox 4×32 with ten rounds, as a pure function of `state`: six uint32, of which four are a counter and two a key,
/// each with its lowest word first. Element i is word i mod 4 of the block at the counter plus ⌊i / 4⌋.
RandomBits philox(const Tensor& state, const Shape& shape);

}  // namespace weft
