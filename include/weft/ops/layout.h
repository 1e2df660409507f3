#pragma once

#include <vector>

#include "weft/ops/arguments.h"
#include "weft/ops/indexing.h"
#include "weft/ops/padding.h"
#include "weft/ops/slicing.h"

// Operators that move elements about. Reshaping, permuting and plain slicing are members of `Tensor`.
namespace weft {

/// Merges the axes from `first_axis` on into one. The default keeps the batch axis.
Tensor flatten(const Tensor& x, int first_axis = 1);
/// Removes these axes, which have size 1.
Tensor squeeze(const Tensor& x, const Integers& axes);
/// Removes every axis of size 1.
Tensor squeeze(const Tensor& x);
/// Adds axes of size 1, at these places in the result.
Tensor unsqueeze(const Tensor& x, const Integers& axes);
/// Broadcasts `x` with `shape`. Unlike `broadcast_to`, it keeps x's size where `shape` has 1 or no entry.
Tensor expand(const Tensor& x, const Shape& shape);
/// Repeats the whole of `x` along each axis.
Tensor tile(const Tensor& x, const Integers& repeats);

Tensor concatenate(const std::vector<Tensor>& parts, int axis = 0);
/// Joins tensors of one shape along a new axis.
Tensor stack(const std::vector<Tensor>& parts, int axis = 0);

/// How the cell (row, column) of a block and its channel are numbered together: the first named varies slowest.
enum class BlockOrder : std::uint8_t { cell_then_channel, channel_then_cell };

/// [N, C·b², H, W] to [N, C, H·b, W·b]. The orders are ONNX's DCR, and CRD, which is PyTorch's `pixel_shuffle`.
Tensor depth_to_space(const Tensor& x, Index block, BlockOrder order = BlockOrder::cell_then_channel);
/// The inverse of `depth_to_space`.
Tensor space_to_depth(const Tensor& x, Index block, BlockOrder order = BlockOrder::cell_then_channel);

}  // namespace weft
