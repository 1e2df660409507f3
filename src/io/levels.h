#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "weft/tensor.h"

// Bringing pictures to a size. These are plain loops, since many threads run them at once on shapes that never repeat.
namespace weft {

/// Pixels that are not rounded yet.
using Levels = std::vector<float>;

/// An image as `read_image` gives it, as [1 or 3 channels, height, width] in its own range, over a white ground.
Levels levels_of(const Tensor& image, Index channels, Index height, Index width);

/// Takes [lines, from, width] to [lines, to, width].
Levels resampled(Levels levels, Index from, Index to, Index width);

/// Rounds each level times `factor` into uint8 or uint16 samples.
void store_levels(std::span<const float> levels, float factor, DType type, std::byte* samples);

}  // namespace weft
