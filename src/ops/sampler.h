#pragma once

#include <span>

#include "weft/ops/resize.h"

// Interpolation at places that are computed on the device.
namespace weft {

/// The cells along one axis that some places are made of, as int64 [taps, places…], and their weights in that shape.
/// A single tap may have no weights.
struct Taps {
  Tensor cells;
  Tensor weights{};
};

/// The taps of floating-point `positions`, counted in cells. They may lie anywhere: the caller brings them inside.
Taps taps_at(const Tensor& positions, Interpolation mode);

/// `cells`, with those outside an axis of `size` moved to where a `Sampler` keeps its fill.
Tensor filled_outside(const Tensor& cells, Index size);

/// Images [N, C, …], laid out so that all channels of a cell are read together.
class Sampler {
 public:
  /// One cell past the end of each spatial axis holds `fill`.
  explicit Sampler(const Tensor& images, double fill = 0);

  /// The weighted values of all combinations of the axes' taps, as [combinations, places…, C]. `image` numbers the
  /// image of each place. It and the axes' places have one rank, and broadcast.
  Tensor terms(const Tensor& image, std::span<const Taps> axes) const;
  /// Their sum, which also runs along the axes of the places that `along` lists.
  Tensor operator()(const Tensor& image, std::span<const Taps> axes, const Shape& along = {}) const;

 private:
  /// All combinations of the axes' taps, with rows of `rows_` as their cells.
  Taps combined(const Tensor& image, std::span<const Taps> axes) const;

  Shape plane_;
  Tensor rows_;
};

}  // namespace weft
