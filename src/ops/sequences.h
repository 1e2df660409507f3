#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "weft/tensor.h"

// What the operators on sequences share.
namespace weft {

/// The slices of `x` along `axis`, without that axis, for a loop that is unrolled.
std::vector<Tensor> steps_of(std::string_view caller, const Tensor& x, int axis);
/// The same in runs of `length` steps, which keep the axis. The last may be shorter.
std::vector<Tensor> runs_of(std::string_view caller, const Tensor& x, int axis, Index length);

/// Throws unless `x` is undefined or has the shape `wanted`, whose axes `meaning` names.
void require_shape(std::string_view caller, std::string_view name, const Tensor& x, const Shape& wanted,
                   std::string_view meaning);

/// Booleans [batch, positions] that tell which positions come before each of `lengths` [batch].
Tensor within_lengths(std::string_view caller, const Tensor& lengths, Index batch, Index positions);

/// The floating type to which those of `tensors` that are defined promote.
DType common_floating_type(std::initializer_list<Tensor> tensors);

/// x [batch, steps, heads · size] as [batch, steps, heads, size].
Tensor split_heads(std::string_view caller, std::string_view name, const Tensor& x, Index heads);

}  // namespace weft
