#pragma once

#include <string>

#include "weft/tensor.h"

// An image here is [height, width, channels], with 1, 3 or 4 channels.
namespace weft::studio {

/// How a tensor of any shape is seen as images: [planes, height, width, channels]. Colours come last, or if there are
/// three, before the rows.
Shape planes_shape(const Shape& shape);
Tensor plane_of(const Tensor& tensor, Index index);

/// Every so many rows and columns of these two axes, so that neither has more than `most`.
Tensor thinned(const Tensor& tensor, int row_axis, Index most);

/// An image as bytes, of a size that a page can show. Values from 0 to 1, bytes and colours in bytes' units keep their
/// brightness, and any others are stretched from black to white.
Tensor pixels_of(const Tensor& image);
/// A PNG file of such pixels, as an `img` element's `src` takes it.
std::string data_address(const Tensor& pixels);

}  // namespace weft::studio
