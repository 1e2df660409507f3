#include "core/fail.h"
#include "ops/entry.h"
#include "ops/exponentials.h"
#include "ops/noted_call.h"
#include "ops/operands.h"
#include "ops/population.h"
#include "weft/ops/activation.h"
#include "weft/ops/comparison.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

constexpr int last_axis = -1;

Shape axes_of(std::string_view caller, const Call& call) {
  Shape axes = list_of(call, "axes");
  if (!flag_of(call, "flatten")) return axes.empty() ? Shape{axis_of(call)} : axes;
  if (!axes.empty()) fail("{}: flatten takes every axis from axis on, so leave out axes {}", caller, axes);
  const Shape& shape = call.inputs[0].shape();
  for (int axis = resolve_axis(caller, axis_of(call), shape); axis < shape.rank(); ++axis) axes.push_back(axis);
  return axes;
}

Operator entry_along_axes(std::string_view name, std::vector<std::string_view> aliases,
                          Tensor (*function)(const Tensor&, const Integers&), std::string_view help) {
  return {
      .name = name,
      .aliases = std::move(aliases),
      .category = Category::activation,
      .help = help,
      .attributes = {axis_attribute("The axis of the classes", last_axis),
                     integers_attribute("axes", "Several axes to take together, in place of axis"),
                     flag_attribute("flatten", "Whether every axis after axis is taken with it", false)},
      .onnx = OnnxForm{.attributes = {"axis"}},
      .apply = [name, function](const Call& call) { return Tensors{function(call.inputs[0], axes_of(name, call))}; }};
}

}  // namespace

Tensor softmax(const Tensor& x, const Integers& axes) {
  if (is_noting() && axes.rank() == 1) return noted("Softmax", {x}, {{"axis", axes[0]}}).front();
  const AxisSet chosen = chosen_axes("softmax", x, axes);
  if (x.elements() == 0) return x.to(floating_type(x.dtype()));
  const Tensor result = in_working_type(x, [&](const Tensor& wide) {
    const Tensor value = without_gradients([&] {
      const Exponentials exponentials(wide, chosen);
      return exponentials.values / exponentials.total;
    });
    return with_gradient(value, {wide}, {value}, [chosen](const Tensor& upstream, const Tensors& saved) {
      return Tensors{saved[0] * (upstream - primitive::reduce(Reduction::sum, upstream * saved[0], chosen))};
    });
  });
  return primitive::noted(result, "softmax");
}
Tensor softmax(const Tensor& x) { return softmax(x, last_axis); }

Tensor log_softmax(const Tensor& x, const Integers& axes) {
  if (is_noting() && axes.rank() == 1) return noted("LogSoftmax", {x}, {{"axis", axes[0]}}).front();
  const AxisSet chosen = chosen_axes("log_softmax", x, axes);
  if (x.elements() == 0) return x.to(floating_type(x.dtype()));
  return in_working_type(x, [&](const Tensor& wide) {
    const Exponentials parts = without_gradients([&] { return Exponentials(wide, chosen); });
    return with_gradient(parts.shifted - log(parts.total), {wide}, {parts.values, parts.total},
                         [chosen](const Tensor& upstream, const Tensors& saved) {
                           const Tensor share = primitive::reduce(Reduction::sum, upstream, chosen) / saved[1];
                           return Tensors{multiply_add(saved[0], -share, upstream)};
                         });
  });
}
Tensor log_softmax(const Tensor& x) { return log_softmax(x, last_axis); }

Tensor hardmax(const Tensor& x, const Integers& axes) {
  const Population population(x.shape(), chosen_axes("hardmax", x, axes));
  if (x.elements() == 0) return x.detached();
  return equal(places_in(population, x, DType::int64), argmax(x, axes, {.keep_dims = true})).to(x.dtype());
}

std::vector<Operator> softmax_entries() {
  return {
      entry_along_axes("Softmax", {"ActivationSoftmax"}, softmax, "Probabilities in proportion to exp(x)"),
      entry_along_axes("LogSoftmax", {"ActivationLogSoftmax"}, log_softmax,
                       "The logarithm of Softmax, accurate for small probabilities"),
      entry_along_axes("Hardmax", {"HardMax", "ActivationHardMax", "ActivationHardmax"}, hardmax,
                       "1 at the first largest element, and 0 elsewhere"),
  };
}

}  // namespace weft
