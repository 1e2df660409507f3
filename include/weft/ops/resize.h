#pragma once

#include <vector>

#include "weft/ops/arguments.h"

// Changes of size by interpolation, an axis at a time. Results keep the input's type, so integers are rounded.
namespace weft {

enum class Interpolation : std::uint8_t { nearest, linear, cubic };

/// Which cell `nearest` takes for a position between two.
enum class NearestCell : std::uint8_t { round_prefer_floor, round_prefer_ceil, floor, ceil };

/// ONNX's rules for where a cell of the result lies in the input.
enum class Coordinates : std::uint8_t {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_crop_and_resize,
  tf_half_pixel_for_nn,
};

/// Whether `sizes` are met exactly, or only bound a result with the input's proportions.
enum class AspectRatio : std::uint8_t { stretch, not_larger, not_smaller };

/// Give `sizes` or `scales`, with an entry for each of `axes`.
struct ResizeOptions {
  Integers sizes{};
  /// The scaled sizes round down.
  std::vector<double> scales{};
  /// All of them if empty.
  Integers axes{};
  Interpolation mode = Interpolation::nearest;
  Coordinates coordinates = Coordinates::half_pixel;
  NearestCell nearest = NearestCell::round_prefer_floor;
  AspectRatio aspect_ratio = AspectRatio::stretch;
  /// Widens a linear or cubic filter as much as its axis shrinks.
  bool antialias = false;
  /// Drops the filter's cells that lie past an edge, which otherwise repeats.
  bool exclude_outside = false;
  double cubic_coefficient = -0.75;
  /// For `tf_crop_and_resize`: the start on each of `axes` and then the end on each, as fractions of the input.
  std::vector<double> region{};
  /// What the cells of that region hold that lie outside the input.
  double outside_value = 0;
};

Tensor resize(const Tensor& x, const ResizeOptions& options);

/// DirectML's rule: cell i of the result lies at (i − output offset) / scale − input offset.
/// The lists are for the last axes, as many as `sizes` or `scales` has entries. An offset may be one for all.
struct ResampleOptions {
  /// If empty, the scaled sizes, rounded down.
  Integers sizes{};
  /// If empty, the ratios of the sizes.
  std::vector<double> scales{};
  Interpolation mode = Interpolation::nearest;
  NearestCell nearest = NearestCell::ceil;
  std::vector<double> input_offsets{0.5};
  std::vector<double> output_offsets{-0.5};
  bool antialias = false;
};

Tensor resample(const Tensor& x, const ResampleOptions& options);
/// The gradient of `resample`'s input, from its result's. Here `sizes` are that input's, and must be given.
Tensor resample_gradient(const Tensor& upstream, const ResampleOptions& options);

/// Multiplies the sizes of the last two axes by whole numbers.
Tensor upsample(const Tensor& x, Index height_factor, Index width_factor, Interpolation mode = Interpolation::nearest);

}  // namespace weft
