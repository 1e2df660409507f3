#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "weft/tensor.h"

// Boxes of different sizes need different amounts of work, and one array can hold only those that need the same.
namespace weft {

/// The rows and columns that are read for each cell of a box's result.
using Reads = std::array<Index, 2>;

/// Gives [boxes, height, width, C] for the boxes with these numbers, which all have these reads.
using BoxBatch = std::function<Tensor(const std::vector<Index>& numbers, Reads reads)>;

/// Throws unless x is [N, C, H, W] and the sizes are positive. Gives the result's shape, [boxes, C, height, width].
Shape pooled_boxes_shape(std::string_view caller, const Shape& x, Index boxes, Index height, Index width);

/// A result of that `shape`, from batches that are small enough for memory. There is at least one, perhaps empty.
Tensor in_box_batches(std::string_view caller, const Shape& shape, const std::vector<Reads>& reads,
                      const BoxBatch& compute);

}  // namespace weft
