#pragma once

#include <string_view>

#include "weft/ops/catalogue.h"
#include "weft/ops/window.h"

// What the operators that slide a window share.
namespace weft {

/// `values` with one entry for each spatial axis of `input` [N, C, …], given that many or one for all.
/// Throws if one is below `least`, or beyond what any window can use.
Shape per_spatial_axis(std::string_view caller, std::string_view what, const Shape& values, Index least,
                       const Shape& input);

/// Checked settings of a window over `input` [N, C, …], with an entry for each spatial axis.
struct Sliding {
  Sliding(std::string_view caller, const Shape& input, const Shape& sizes, const Shape& strides, const Padding& padding,
          const Shape& dilations);

  int axes() const { return size.rank(); }
  /// The cells from a window's first to its last.
  Index reach(int axis) const { return (size[axis] - 1) * dilation[axis] + 1; }
  Shape padded(const Shape& input) const;
  /// The number of windows along each axis of `input`, once it is padded. Throws if none fits.
  Shape counts(std::string_view caller, const Shape& input) const;
  /// Where each cell of each of `count` windows lies in the unpadded input, as int64 [size, count].
  Tensor cells(int axis, Index count) const;
  /// The same positions along one axis for the whole window and all `counts` of them, as [cells, windows].
  Tensor cells_of_all(int axis, const Shape& counts) const;

  Shape size;
  Shape stride;
  Shape dilation;
  Shape before;
  Shape after;
};

/// The numbers of the axes after the second. Throws if there are none.
Shape spatial_axes(std::string_view caller, const Shape& input);
/// [first, second, spatial…]
Shape with_leading(Index first, Index second, Shape spatial);

/// `result` [N, O, …] plus a bias [O] or [1, O, 1, …], if that is defined. `filters` is for the error.
Tensor with_channel_bias(std::string_view caller, const Tensor& result, const Tensor& bias, const Shape& filters);

Attribute kernel_attribute();
Attribute stride_attribute(std::string_view help = "The distance between windows",
                           const std::vector<Index>& default_value = {1});
Attribute dilation_attribute();
Attribute groups_attribute();
/// The three ways to give padding. An entry may have any of them.
Attribute padding_attribute();
Attribute pads_attribute();
Attribute auto_pad_attribute();

/// What those three say. `auto_pad` overrides the others.
Padding padding_of(std::string_view caller, const Call& call);
/// `attributes`, and those that say `padding`.
Attributes with_padding(Attributes attributes, const Padding& padding);

/// Throws unless the two have one rank, with room for spatial axes.
void check_filter_rank(std::string_view caller, const Shape& input, const Shape& filters);
/// Throws if the call has a "kernel" that is not the size of these filters.
void check_kernel(std::string_view caller, const Call& call, const Shape& filters);

}  // namespace weft
