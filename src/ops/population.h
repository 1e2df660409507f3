#pragma once

#include <string_view>

#include "core/axes.h"
#include "tensor/primitives.h"

namespace weft {

/// The elements that are reduced or normalized together.
struct Population {
  Population(const Shape& shape, AxisSet along) : axes(along) {
    for (int axis = 0; axis < shape.rank(); ++axis) count *= contains(axes, axis) ? shape[axis] : 1;
  }

  AxisSet axes;
  Index count = 1;
};

/// No axes means all of them.
inline AxisSet chosen_axes(std::string_view caller, const Tensor& x, const Shape& axes) {
  return axes.empty() ? all_axes(x.rank()) : resolve_axes(caller, axes, x.shape());
}

/// The sum of each population, on axes of size 1.
inline Tensor total_along(const Tensor& x, AxisSet axes) { return primitive::reduce(Reduction::sum, x, axes); }

/// Each element's row-major place in its population, in a shape that broadcasts to x's.
inline Tensor places_in(Population population, const Tensor& x, DType type) {
  Shape shape = x.shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!contains(population.axes, axis)) shape[axis] = 1;
  }
  const DeviceScope scope(x.device());
  return Tensor::arange(population.count, type).reshape(shape);
}

}  // namespace weft
