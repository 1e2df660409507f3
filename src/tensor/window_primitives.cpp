#include "tensor/window_primitives.h"

#include "core/fail.h"
#include "ir/shape_rules.h"
#include "tensor/apply.h"

namespace weft::primitive {

Tensor spread(std::string_view caller, const Tensor& y, const Tensor& filters, const Shape& sizes, const Shape& stride,
              const Shape& dilation, Index groups) {
  const DType type = promote(y.dtype(), filters.dtype());
  if (!is_floating(type)) {
    fail("{}: needs floating-point tensors, not {}: convert them with to(DType::float32)", caller, type);
  }
  if (groups < 1 || filters.size(0) != y.size(1) || y.size(1) % groups != 0 ||
      filters.size(1) > max_elements / groups) {
    fail(
        "{}: filters {} in {} group(s) do not fit input {}: their first axis must be its {} channels, which the groups "
        "must divide",
        caller, filters.shape(), groups, y.shape(), y.size(1));
  }
  const ir::Convolve convolve{ir::Convolve::Finds::x, {filters.shape().from(2), stride, dilation}, groups};
  Shape shape = sizes;
  shape.insert(0, filters.size(1) * groups);
  shape.insert(0, y.size(0));
  if (ir::convolved_shape(caller, convolve, shape, filters.shape()) != y.shape()) {
    fail("{}: input {} is not what filters {} make of {}", caller, y.shape(), filters.shape(), shape);
  }
  const DType working = promote(type, DType::float32);
  return apply(convolve, {filters.to(working), y.to(working)}, shape, working).to(type);
}

Tensor pool_choice(std::string_view caller, const Tensor& x, const Shape& size, const Shape& stride,
                   const Shape& dilation) {
  const ir::PoolChoice choice{{size, stride, dilation}};
  const Shape shape = ir::pooled_shape(caller, choice.window, x.shape());
  // The place is counted in floats.
  if (size.elements() > Index{1} << 24) fail("{}: a window of {} has more than 2^24 cells", caller, size);
  const DType working = promote(x.dtype(), DType::float32);
  return apply(choice, {x.detached().to(working)}, shape, working).to(DType::int64);
}

}  // namespace weft::primitive
