#pragma once

#include <vector>

#include "weft/tensor.h"

namespace weft {

/// Where a slice lies in the tensor that it was taken from.
struct SlicePlace {
  int axis;
  Index start;
  /// The whole tensor's size along the axis.
  Index whole_size;
};

/// Adds up one tensor's gradient. Those of its slices are laid side by side, since padding each to the whole and adding
/// it would cost as much as the whole.
class GradientSum {
 public:
  void add(Tensor gradient);
  /// `gradient` has the slice's shape, which is not empty.
  void add(Tensor gradient, const SlicePlace& place);
  /// Gives the sum, and lets go of it.
  Tensor take();

 private:
  struct Piece {
    Tensor gradient;
    SlicePlace place;

    Index end() const { return place.start + gradient.shape()[place.axis]; }
  };

  void add_pieces();

  Tensor total_;
  /// Along one axis, in order, and apart.
  std::vector<Piece> pieces_;
};

}  // namespace weft
