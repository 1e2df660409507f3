#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "weft/tensor.h"

// For operators made of many small primitives, which in eager code cost more to dispatch than to compute.
// A formula is captured once for each set of layouts, and runs as one plan from its device's cache.
//
// It must depend on its operands alone, and its name must tell it from every other formula. Operands may be undefined.
namespace weft {

/// Whether this is eager code, and the operands are all on the host. A GPU would take too long to compile each shape.
bool can_fuse(std::span<const Tensor> operands);

/// `formula(operands)`, with no history. It is one plan if `can_fuse`.
std::vector<Tensor> fused_values(std::string_view name, std::span<const Tensor> operands,
                                 const std::function<std::vector<Tensor>(std::span<const Tensor>)>& formula);

/// The same for one result, with a gradient that is a second plan, which computes the formula again.
/// The result must depend on every operand, and `formula` must own what it refers to.
Tensor fused(std::string_view name, const std::vector<Tensor>& operands,
             const std::function<Tensor(std::span<const Tensor>)>& formula);

}  // namespace weft
