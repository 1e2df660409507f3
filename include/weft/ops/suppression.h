#pragma once

#include <optional>

#include "weft/tensor.h"

namespace weft {

struct SuppressionOptions {
  /// The most boxes to keep for each image and class.
  Index most_per_class = max_elements;
  /// A box goes if its intersection with a better one, over their union, is more than this.
  double iou_threshold = 0;
  /// Only boxes that score more than this are considered.
  std::optional<double> score_threshold{};
  /// Whether a box is (x, y, width, height) about its centre, and not two opposite corners (y, x, y, x).
  bool centred = false;
};

/// Keeps the best of overlapping `boxes` [images, boxes, 4] by their `scores` [images, classes, boxes], working in
/// float32. Gives an int64 row (image, class, box) for each, best first within its class. Of equal scores the earlier
/// box wins, and one that scores NaN is dropped. It reads both on the host, so it cannot be compiled.
Tensor non_max_suppression(const Tensor& boxes, const Tensor& scores, const SuppressionOptions& options);

}  // namespace weft
