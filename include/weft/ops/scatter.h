#pragma once

#include "weft/tensor.h"

// Copies of a tensor with some places changed. Negative indices count from the end, and one out of range throws.
namespace weft {

/// How updates meet what is there. When several `overwrite` one place, the last in row-major order stays.
enum class Scattering : std::uint8_t { overwrite, add, multiply, maximum, minimum };

/// Sends each of `updates` to the place that `gather_elements` would take it from. `indices` has their shape.
Tensor scatter_elements(const Tensor& x, const Tensor& indices, const Tensor& updates, int axis = 0,
                        Scattering scattering = Scattering::overwrite);
/// Sends each slice of `updates` to the place that `gather_nd` would take it from.
Tensor scatter_nd(const Tensor& x, const Tensor& indices, const Tensor& updates,
                  Scattering scattering = Scattering::overwrite);

struct TensorScatterOptions {
  /// The axis of the sequence, which is not the first.
  int axis = -2;
  /// Whether positions past the end wrap around, where otherwise they throw.
  bool circular = false;
};

/// Writes `update` into `cache` along one axis, from `starts[i]` on for entry i of the batch, or else from 0.
Tensor tensor_scatter(const Tensor& cache, const Tensor& update, const Tensor& starts = {},
                      const TensorScatterOptions& options = {});

}  // namespace weft
