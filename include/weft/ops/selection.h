#pragma once

#include <optional>

#include "weft/tensor.h"

// Operators that find what is not zero. NaN is not zero, and −0 is.
namespace weft {

/// The slices along `axis`, or else the elements, at which the vector `condition` is not zero. It may be shorter than
/// the axis. It decides the result's size, so in a compiled function it must come from constants and shapes.
Tensor compress(const Tensor& x, const Tensor& condition, std::optional<int> axis = {});

/// The int64 coordinates [rank, count] of the elements that are not zero, in row-major order. For a compiled
/// function, see `nonzero_coordinates`.
Tensor nonzero(const Tensor& x);

struct NonZeroCoordinates {
  /// uint32 [1]
  Tensor count;
  /// uint32 [elements, rank], with zeros in the rows past the count.
  Tensor coordinates;
};

/// `nonzero` with results of a fixed size.
NonZeroCoordinates nonzero_coordinates(const Tensor& x);

}  // namespace weft
