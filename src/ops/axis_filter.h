#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "weft/ops/resize.h"

// Interpolation at places that shapes and settings fix, so that its cells and weights are tables made on the host.
namespace weft {

/// How one axis changes size.
struct AxisChange {
  int axis;
  Index input;
  Index output;
  /// Below 1 if the axis shrinks.
  double scale;
  /// Where a cell of the result lies, counted in the input's cells.
  std::function<double(double)> position;
};

/// Of `options`, these read only what describes the filter and what lies outside.
Tensor interpolate_axes(std::string_view caller, const Tensor& x, std::vector<AxisChange> changes,
                        const ResizeOptions& options);
/// The transpose: from the changes' outputs back to their inputs.
Tensor spread_along_axes(std::string_view caller, const Tensor& y, const std::vector<AxisChange>& changes,
                         const ResizeOptions& options);

}  // namespace weft
