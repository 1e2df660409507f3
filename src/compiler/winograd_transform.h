#pragma once

#include "compiler/dimensions.h"
#include "compiler/winograd_rule.h"

namespace weft::winograd {

/// One of a convolution's arrays along one cut, as it is and as its values at the points. Going from either to the
/// other is a product with a constant matrix, so it needs no kernels of its own.
class Transform {
 public:
  Transform(const Kernel& convolution, const Choice& choice, const Cut& cut, Role role, Index lanes);

  /// Of the array of points.
  Index elements() const { return cut_.points() * point_stride_; }
  /// That array, for a product whose loops over the places and taps run over the patches and points instead.
  Access points_in(int buffer) const;

  /// The products that fill the array of points, or if the convolution finds this array, that finish it from them.
  std::vector<Kernel> kernels(int buffer, int matrix) const;
  /// The product that writes zero to each point. `zero` is a constant.
  Kernel clearing(int buffer, int zero, DType type) const;

 private:
  /// With a loop for each dimension and then one for the points, and no operands but the write.
  Kernel over_points(int buffer) const;
  /// `access` in the loops of `over_points`.
  Access seen_by_dimensions(const Access& access) const;

  const Kernel& convolution_;
  const Choice& choice_;
  Cut cut_;
  Role role_;
  /// Outermost first. The one with the cut's loop over the places is the patches.
  std::vector<Dimension> dimensions_;
  std::vector<Index> strides_;
  Index point_stride_ = 1;
};

}  // namespace weft::winograd
