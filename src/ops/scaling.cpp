#include "ops/scaling.h"

#include "core/fail.h"
#include "ops/entry.h"

namespace weft {

Scale ratio_of(Index output, Index input) {
  return {static_cast<double>(output), static_cast<double>(std::max<Index>(input, 1))};
}

Scale given_scale(std::string_view caller, double scale, Interpolation mode) {
  if (!(scale > 0) || std::isinf(scale)) fail("{}: scales must be positive and finite, not {}", caller, scale);
  return {.above = scale, .is_rounded = mode == Interpolation::nearest};
}

Index rounded_down(std::string_view caller, double size) {
  if (size > static_cast<double>(max_elements)) fail("{}: a size of {} is beyond the limit of 2^40", caller, size);
  // A float32 scale of 0.7 is just short of it, yet must take 10 to 7.
  return static_cast<Index>(size < 0x1p22 ? static_cast<float>(size) : size);
}

void check_sizes(std::string_view caller, const Shape& sizes) {
  if (std::ranges::any_of(sizes, [](Index size) { return size < 0 || size > max_elements; })) {
    fail("{}: sizes {} must be from 0 to 2^40", caller, sizes);
  }
}

Attribute interpolation_attribute(std::vector<std::string_view> words) {
  return word_attribute("mode", "How cells are mixed", std::move(words));
}

Attribute antialias_attribute() {
  return flag_attribute("antialias", "Whether the filter widens as much as its axis shrinks", false);
}

}  // namespace weft
