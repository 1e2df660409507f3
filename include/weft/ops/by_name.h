#pragma once

#include <string_view>
#include <vector>

#include "weft/ops/attribute.h"
#include "weft/tensor.h"

namespace weft {

/// The first `wanted` results of any operator, named as in designs: `apply_operator("Elu", {x}, {{"alpha", 2.0}})`.
/// One that owns weights needs them among its inputs, or else a `Layer`.
std::vector<Tensor> apply_operator(std::string_view name, const std::vector<Tensor>& inputs,
                                   const Attributes& attributes = {}, std::size_t wanted = 1);

}  // namespace weft
