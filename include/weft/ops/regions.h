#pragma once

#include <limits>

#include "weft/ops/arguments.h"

// Operators that bring boxes of images x [N, C, H, W] to one size, giving [boxes, C, height, width].
// Where the work depends on the boxes' sizes they read the boxes, and then cannot be compiled.
namespace weft {

enum class RoiReduction : std::uint8_t {
  average,
  /// The largest sample, as in DirectML.
  maximum,
  /// The largest of the weighted cells that the samples are sums of, as in ONNX.
  maximum_term,
};

/// Along an axis, a scaled box that starts at a and has length L gives each of its n cells s samples: ⌈L / n⌉, within
/// the bounds below. Sample j lies at a + (j − output offset) · L / (s · n) − input offset.
struct RoiAlignOptions {
  Index height = 1;
  Index width = 1;
  RoiReduction reduction = RoiReduction::average;
  double scale_y = 1;
  double scale_x = 1;
  /// With 0, an empty or reversed box has no samples and gives zeros. With more, a reversed one is mirrored.
  /// The boxes are read unless the two bounds are equal.
  Index min_samples = 0;
  Index max_samples = std::numeric_limits<Index>::max();
  double input_offset = 0.5;
  double output_offset = -0.5;
  /// Whether L is at least 1.
  bool widen_small_boxes = false;
  /// Stretches the samples from a to a + L instead, less the input offset. A single one lies half way.
  bool align_corners = false;
  /// Takes the closest cell, ties going down, instead of mixing four.
  bool nearest = false;
  /// A sample that lies more than a cell from the image.
  double outside_value = 0;
};

/// Each of `boxes` [R, 4] is (x₁, y₁, x₂, y₂) in the image that the integers `images` [R] name. Both may have further
/// leading axes of size 1.
Tensor roi_align(const Tensor& x, const Tensor& boxes, const Tensor& images, const RoiAlignOptions& options = {});

struct RoiAlignGradients {
  Tensor x;
  Tensor boxes;
};

/// From the gradient of `roi_align`'s result, which also gives the height and width. They carry no gradients
/// themselves.
RoiAlignGradients roi_align_gradients(const Tensor& x, const Tensor& upstream, const Tensor& boxes,
                                      const Tensor& images, RoiAlignOptions options = {}, bool for_boxes = true);

/// The maximum of each part of `boxes` [R, 5], which are (image, x₁, y₁, x₂, y₂), scaled and rounded to whole cells
/// with both ends included. A part outside the image gives 0.
Tensor max_roi_pool(const Tensor& x, const Tensor& boxes, Index height, Index width, double scale = 1);

}  // namespace weft
