#include "weft/ops/padding.h"

#include "core/fail.h"
#include "ops/positions.h"
#include "ops/settings.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

/// The cells to add at each end of every axis.
struct Margins {
  Shape before, after;
};

Margins no_margins(const Tensor& x) { return {Shape::filled(x.rank(), 0), Shape::filled(x.rank(), 0)}; }

Margins margins_of_last_axes(const Tensor& x, const Shape& before, const Shape& after) {
  if (before.rank() != after.rank() || before.rank() > x.rank()) {
    fail("pad: {} before and {} after need the same number of entries, at most one for each axis of {}", before, after,
         x.shape());
  }
  const Shape zeros = Shape::filled(x.rank() - before.rank(), 0);
  return {joined(zeros, before), joined(zeros, after)};
}

/// Removes the cells that negative margins ask for, and leaves the margins that are still to be added.
Tensor crop(const Tensor& x, Margins& margins) {
  const Margins given = margins;
  Tensor kept = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index before = given.before[axis], after = given.after[axis], size = x.size(axis);
    if (std::min(before, after) < -max_elements || std::max(before, after) > max_elements ||
        size + before + after < 0) {
      fail("pad: {} before and {} after must leave from 0 to 2^40 cells on each axis of {}", given.before, given.after,
           x.shape());
    }
    kept = kept.slice(axis, std::max<Index>(-before, 0), std::max<Index>(size + after, 0));
    const Index added = size + before + after - kept.size(axis);
    margins.before[axis] = std::clamp<Index>(before, 0, added);
    margins.after[axis] = added - margins.before[axis];
  }
  return kept;
}

/// The cell that each of `positions` copies, though they reach past both ends of an axis of `size`.
Tensor sources_of(const Tensor& positions, Index size, PadMode mode) {
  if (mode == PadMode::edge || size == 1) return clamp(positions, 0, size - 1);
  if (mode == PadMode::wrap) return within_period(positions, size);
  const bool repeats_edge = mode == PadMode::symmetric;
  const Index period = repeats_edge ? 2 * size : 2 * size - 2;
  const Tensor phase = within_period(positions, period);
  return minimum(phase, (repeats_edge ? period - 1 : period) - phase);
}

Tensor with_margins(const Tensor& x, Margins margins, PadMode mode, double value = 0) {
  Tensor result = crop(x, margins);
  if (mode == PadMode::constant) return primitive::pad(result, margins.before, margins.after, value);
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const Index size = result.size(axis);
    const Index padded = margins.before[axis] + size + margins.after[axis];
    if (padded == size) continue;
    if (size == 0) fail("pad: axis {} of {} has no cells left to copy: only a constant can fill it", axis, x.shape());
    result = primitive::gather(result, sources_of(positions_from(x, -margins.before[axis], padded), size, mode), axis);
  }
  return result;
}

Margins margins_of(const Call& call) {
  const Tensor& x = call.inputs[0];
  const bool has_ends = has(call, "before") || has(call, "after");
  if (has_ends == has(call, "pads") || (has_ends && has(call, "axes"))) {
    fail("Pad: give either before and after, or pads (with axes)");
  }
  if (has_ends) return margins_of_last_axes(x, list_or_empty(call, "before"), list_or_empty(call, "after"));
  const std::vector<Index>& pads = integers_of(call, "pads");
  const int count = has(call, "axes") ? list_of(call, "axes").rank() : x.rank();
  if (std::ssize(pads) != 2 * Index{count}) {
    fail("Pad: pads has {} entries, but {} axes of {} need two each", pads.size(), count, x.shape());
  }
  const Shape axes = axes_for_settings("Pad", list_or_empty(call, "axes"), count, x.shape());
  Margins margins = no_margins(x);
  for (int place = 0; place < count; ++place) {
    margins.before[static_cast<int>(axes[place])] = pads[place];
    margins.after[static_cast<int>(axes[place])] = pads[count + place];
  }
  return margins;
}

Tensor pad_with_attribute(const Call& call, PadMode mode) {
  const Tensor& x = call.inputs[0];
  const Margins margins = margins_of(call);
  const std::vector<double> values = numbers_of(call, "constant_value");
  if (values.size() > 1) fail("Pad: constant_value must be one number, not {}", values.size());
  const double value = values.empty() ? 0 : values.front();
  Tensor padded = with_margins(x, margins, mode, value);
  if (mode != PadMode::constant || is_floating(x.dtype()) || std::abs(value) < 0x1p53) return padded;
  // The primitive holds a double, which rounds such an integer.
  const DeviceScope scope(x.device());
  return where(with_margins(Tensor::ones(x.shape(), DType::boolean), margins, mode), padded,
               tensor_of("Pad", value_of(call.attributes, "constant_value"), {}, x.dtype()));
}

}  // namespace

Tensor pad(const Tensor& x, const Integers& before, const Integers& after, double value) {
  return with_margins(x, margins_of_last_axes(x, before, after), PadMode::constant, value);
}

Tensor pad(const Tensor& x, const Integers& before, const Integers& after, PadMode mode) {
  return with_margins(x, margins_of_last_axes(x, before, after), mode);
}

Tensor centre_crop_pad(const Tensor& x, const Integers& sizes, const Integers& axes) {
  static_cast<void>(sizes.elements());  // refuses a negative or absurd size
  if (axes.empty() && sizes.rank() != x.rank()) {
    fail("centre_crop_pad: with no axes, the sizes {} need an entry for each axis of {}", Shape(sizes), x.shape());
  }
  const Shape changed = axes_for_settings("centre_crop_pad", axes, sizes.rank(), x.shape());
  Margins margins = no_margins(x);
  for (int place = 0; place < sizes.rank(); ++place) {
    const auto axis = static_cast<int>(changed[place]);
    const Index added = sizes[place] - x.size(axis);
    margins.before[axis] = added / 2;
    margins.after[axis] = added - added / 2;
  }
  return with_margins(x, margins, PadMode::constant);
}

std::vector<Operator> padding_entries() {
  const Attribute mode =
      word_attribute("mode", "Two cells before 1 2 3 are 3 2 (reflect), 1 1 (edge), 2 3 (wrap) or 2 1 (symmetric)",
                     {"constant", "reflect", "edge", "wrap", "symmetric"});
  return {
      {.name = "Pad",
       .aliases = {"Padding"},
       .category = Category::layout,
       .help = "Surrounds the input with a value or with copies of its cells. Negative amounts remove cells first",
       .attributes = {optional(list_attribute("before", "The cells added before each of the last axes")),
                      optional(list_attribute("after", "The cells added after each of them")),
                      with_aliases(elements_attribute("constant_value", "What the new cells hold", 0), {"value"}), mode,
                      optional(integers_attribute("pads", "Instead of before and after: all befores, then all afters")),
                      optional(integers_attribute("axes", "The axes that pads refers to; by default all"))},
       .onnx = OnnxForm{.inputs = {"x", "pads", "constant_value", "axes"}, .attributes = {"mode"}},
       .apply = [mode](const Call& call) { return Tensors{pad_with_attribute(call, choice_of<PadMode>(call, mode))}; }},
      {.name = "CenterCropPad",
       .category = Category::layout,
       .help = "Crops or pads with zeros about the centre. An odd cell comes or goes at the end",
       .attributes = {shape_attribute("The new sizes"),
                      optional(integers_attribute("axes", "The axes that they refer to; by default all"))},
       .onnx = OnnxForm{.inputs = {"x", "shape"}, .attributes = {"axes"}},
       .apply =
           [](const Call& call) {
             return Tensors{centre_crop_pad(call.inputs[0], list_of(call, "shape"), list_or_empty(call, "axes"))};
           }},
  };
}

}  // namespace weft
