#pragma once

#include <optional>

#include "weft/model/graph.h"
#include "weft/tensor.h"

namespace weft {

/// Whether the ranks and all sizes but the free ones are equal.
bool fits(const Dimensions& wanted, const Shape& shape);

/// A shape that fits, and differs from `found` only by axes of size 1.
std::optional<Shape> aligned_shape(const Dimensions& wanted, const Shape& found);
/// A shape that fits and has as many elements, if at most one size is free.
std::optional<Shape> filled_shape(const Dimensions& wanted, Index elements);
/// A shape that fits, and that `found` can take without mixing its rows and columns up: by axes of size 1, by dividing
/// axes, or by flattening each row.
std::optional<Shape> regrouped_shape(const Dimensions& wanted, const Shape& found);

/// `values` as `type`. Throws if an element would change, except that floats may round to a narrower float.
Tensor converted_input(const Tensor& values, DType type);

}  // namespace weft
