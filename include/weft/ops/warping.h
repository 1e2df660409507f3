#pragma once

#include "weft/ops/convolution.h"
#include "weft/ops/resize.h"

// Operators that read an image at places that another tensor gives. Gradients reach those places too.
namespace weft {

/// What lies past an image's edge.
enum class Border : std::uint8_t { zeros, edge, reflection };

struct GridSampleOptions {
  /// `nearest` rounds halves to the even cell.
  Interpolation mode = Interpolation::linear;
  Border border = Border::zeros;
  /// Whether −1 and 1 are the centres of the corner cells, and not their outer edges.
  bool align_corners = false;
};

/// x [N, C, …] at the places in grid [N, …, axes], which run from −1 to 1 and list the last spatial axis first.
Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampleOptions& options = {});

/// The grid for a result of `size` [N, C, …] that the matrices theta [N, axes, axes + 1] map into the input.
Tensor affine_grid(const Tensor& theta, const Shape& size, bool align_corners = false);

struct DeformableConvolutionOptions {
  ConvolutionOptions window{};
  /// The number of sets of channels that have offsets of their own.
  Index offset_groups = 1;
  Tensor bias{};
  /// If defined, [N, offset groups · cells, …]: a factor for each cell of each window.
  Tensor mask{};
};

/// A convolution whose windows' cells move by offsets [N, offset groups · cells · axes, …], and are read linearly.
Tensor deformable_convolution(const Tensor& x, const Tensor& filters, const Tensor& offsets,
                              const DeformableConvolutionOptions& options = {});

}  // namespace weft
