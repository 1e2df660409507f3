#include "ops/labels.h"

#include <limits>
#include <string>

#include "core/fail.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/comparison.h"

namespace weft {

void require_labels(std::string_view caller, const Tensor& labels, Index classes) {
  if (classes < 1) fail("{}: there must be at least one class, not {}", caller, classes);
  primitive::require(equal(minimum(maximum(labels, 0), classes - 1), labels),
                     std::string(caller) + ": a label is outside the classes 0 to " + std::to_string(classes - 1));
}

Tensor label_mask(std::string_view caller, const Tensor& labels, Index classes, int axis, DType working) {
  if (is_floating(labels.dtype())) fail("{}: labels must be integers, not {}", caller, labels.dtype());
  // Compared as floats, labels fuse with the arithmetic around them.
  constexpr Index exact_in_float = Index{1} << std::numeric_limits<float>::digits;
  const DType type = classes <= exact_in_float ? working : DType::int64;
  const Tensor column = labels.unsqueeze(axis).to(type);
  require_labels(caller, column, classes);
  const DeviceScope scope(labels.device());
  return equal(column, Tensor::arange(classes, type).reshape(along_axis(column.rank(), axis, classes)));
}

}  // namespace weft
