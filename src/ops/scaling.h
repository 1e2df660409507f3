#pragma once

#include <cmath>
#include <string_view>

#include "weft/ops/attribute.h"
#include "weft/ops/resize.h"

// The settings that Resize and Resample share.
namespace weft {

/// A scale as a fraction, so that a ratio of sizes is exact.
struct Scale {
  double above;
  double below = 1;
  /// Files hold scales in float32, where 3 / (1/3) is just short of 9. Rounding to it restores what was meant.
  bool is_rounded = false;

  double value() const { return above / below; }
  double times(double number) const { return number * above / below; }
  double undo(double number) const {
    const double exact = number * below / above;
    return is_rounded && std::abs(exact) < 0x1p22 ? static_cast<float>(exact) : exact;
  }
};

Scale ratio_of(Index output, Index input);
/// Throws unless it is positive and finite.
Scale given_scale(std::string_view caller, double scale, Interpolation mode);
/// A scaled size as a whole number.
Index rounded_down(std::string_view caller, double size);
void check_sizes(std::string_view caller, const Shape& sizes);

Attribute interpolation_attribute(std::vector<std::string_view> words = {"nearest", "linear"});
Attribute antialias_attribute();

}  // namespace weft
