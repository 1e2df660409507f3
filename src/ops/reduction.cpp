#include "weft/ops/reduction.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

AxisSet chosen_axes(std::string_view caller, const Tensor& x, const Shape& axes) {
  return axes.empty() ? all_axes(x.rank()) : resolve_axes(caller, axes, x.shape());
}

Index count_along(const Tensor& x, AxisSet axes) {
  Index count = 1;
  for (int axis = 0; axis < x.rank(); ++axis) count *= contains(axes, axis) ? x.size(axis) : 1;
  return count;
}

Tensor reduce(Reduction reduction, const Tensor& x, AxisSet axes, bool keep_dims) {
  Tensor reduced = primitive::reduce(reduction, x, axes);
  if (keep_dims) return reduced;
  Shape kept;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!contains(axes, axis)) kept.push_back(x.size(axis));
  }
  return reduced.reshape(kept);
}

Tensor average(const Tensor& x, AxisSet axes, bool keep_dims) {
  return reduce(Reduction::sum, x, axes, keep_dims) / count_along(x, axes);
}

Tensor position_of(std::string_view caller, Reduction extreme, const Tensor& x, int axis, ReduceOptions options) {
  axis = resolve_axis(caller, axis, x.shape());
  const Index count = x.size(axis);
  if (count == 0) fail("{}: axis {} of {} is empty", caller, axis, x.shape());
  const NoGradients no_gradients;
  const DeviceScope scope(x.device());
  // Floats have vector loops, and hold positions exactly up to 2^24.
  const DType type = count <= Index{1} << 24 && x.dtype() >= DType::float32 ? x.dtype() : DType::int64;
  const Tensor positions = Tensor::arange(count, type).reshape(along_axis(x.rank(), axis, count));
  // Where a line holds NaN its extreme is NaN, which equals nothing.
  const Tensor candidates =
      where(equal(x, primitive::reduce(extreme, x, axis_bit(axis))), positions, where(is_nan(x), positions, count));
  return reduce(Reduction::minimum, candidates, axis_bit(axis), options.keep_dims).to(DType::int64);
}

Attribute keep_dims_attribute() { return flag_attribute("keepdims", "Whether reduced axes stay, with size 1", true); }
bool keeps_dims(const Call& call) { return attribute<bool>(call.attributes, "keepdims"); }

Attribute axes_attribute() {
  Attribute axes = axis_attribute("The axes to reduce; none means all", 0);
  axes.name = "axes";
  axes.type = AttributeType::integers;
  axes.default_value = std::vector<Index>{};
  return axes;
}

Operator reduce_entry(std::string_view name, Tensor (*function)(const Tensor&, const Integers&, ReduceOptions),
                      std::string_view help) {
  return {.name = name,
          .category = Category::reduction,
          .help = help,
          .attributes = {axes_attribute(), keep_dims_attribute()},
          .apply = [function](const Call& call) {
            return Tensors{function(call.inputs[0], list_of(call, "axes"), {.keep_dims = keeps_dims(call)})};
          }};
}

Operator position_entry(std::string_view name, Tensor (*function)(const Tensor&, int, ReduceOptions),
                        std::string_view help) {
  return {.name = name,
          .category = Category::reduction,
          .help = help,
          .attributes = {axis_attribute("The axis to search along", 0), keep_dims_attribute()},
          .apply = [function](const Call& call) {
            return Tensors{function(call.inputs[0], axis_of(call), {.keep_dims = keeps_dims(call)})};
          }};
}

Tensors apply_variance(const Call& call) {
  return {variance(call.inputs[0], list_of(call, "axes"),
                   {.keep_dims = keeps_dims(call), .correction = attribute<Index>(call.attributes, "correction")})};
}

}  // namespace

Tensor sum(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return reduce(Reduction::sum, x, chosen_axes("sum", x, axes), options.keep_dims);
}

Tensor mean(const Tensor& x, const Integers& axes, ReduceOptions options) {
  const AxisSet chosen = chosen_axes("mean", x, axes);
  return in_working_type(x, [&](const Tensor& wide) { return average(wide, chosen, options.keep_dims); });
}

Tensor variance(const Tensor& x, const Integers& axes, VarianceOptions options) {
  if (options.correction < 0) fail("variance: the correction must be at least 0, not {}", options.correction);
  const AxisSet chosen = chosen_axes("variance", x, axes);
  return in_working_type(x, [&](const Tensor& wide) {
    const Tensor squares = squared_difference(wide, average(wide, chosen, true));
    const Index freedom = std::max<Index>(count_along(x, chosen) - options.correction, 0);
    return reduce(Reduction::sum, squares, chosen, options.keep_dims) / freedom;
  });
}

Tensor max(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return reduce(Reduction::maximum, x, chosen_axes("max", x, axes), options.keep_dims);
}

Tensor min(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return reduce(Reduction::minimum, x, chosen_axes("min", x, axes), options.keep_dims);
}

Tensor argmax(const Tensor& x, int axis, ReduceOptions options) {
  return position_of("argmax", Reduction::maximum, x, axis, options);
}

Tensor argmin(const Tensor& x, int axis, ReduceOptions options) {
  return position_of("argmin", Reduction::minimum, x, axis, options);
}

std::vector<Operator> reduction_entries() {
  return {
      reduce_entry("ReduceSum", sum, "The sum along axes"),
      reduce_entry("ReduceMean", mean, "The mean along axes"),
      reduce_entry("ReduceMax", max, "The largest element along axes"),
      reduce_entry("ReduceMin", min, "The smallest element along axes"),
      {.name = "Variance",
       .category = Category::reduction,
       .help = "The variance along axes",
       .attributes = {axes_attribute(),
                      keep_dims_attribute(),
                      {.name = "correction",
                       .type = AttributeType::integer,
                       .help = "The divisor is the count less this",
                       .default_value = VarianceOptions{}.correction,
                       .low = 0}},
       .apply = apply_variance},
      position_entry("ArgMax", argmax, "The position of the first largest element along an axis"),
      position_entry("ArgMin", argmin, "The position of the first smallest element along an axis"),
  };
}

}  // namespace weft
