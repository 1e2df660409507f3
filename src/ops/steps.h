#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "weft/tensor.h"

// Taking a sequence apart and putting it together, a few parts at a time. One step's gradient then costs as much as its
// neighbours do, not as the whole sequence, and no kernel has thousands of operands.
namespace weft {

/// The slices of `x` along `axis`, without that axis.
std::vector<Tensor> split_steps(const Tensor& x, int axis);
/// Its runs of `length` steps, which keep the axis. The last may be shorter.
std::vector<Tensor> split_runs(const Tensor& x, int axis, Index length);
/// One or more tensors of one shape and type, along the new `axis`.
Tensor join_steps(std::string_view caller, std::span<const Tensor> steps, int axis);

}  // namespace weft
