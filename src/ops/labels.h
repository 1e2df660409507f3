#pragma once

#include <string_view>

#include "weft/tensor.h"

namespace weft {

/// Throws on a label outside the classes.
void require_labels(std::string_view caller, const Tensor& labels, Index classes);

/// Booleans with a new `axis` of size `classes`, true at each label. Throws on a label outside the classes.
/// `working` is the floating-point type of the arithmetic that uses them.
Tensor label_mask(std::string_view caller, const Tensor& labels, Index classes, int axis, DType working);

}  // namespace weft
