#include "weft/ops/slicing.h"

#include <fmt/ranges.h>

#include "core/fail.h"
#include "ops/positions.h"
#include "ops/settings.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

/// Each part is a tensor, even when it is empty.
constexpr Index most_parts = Index{1} << 20;

/// The positions that a slice reads along one axis.
struct Run {
  int axis;
  Index first, count, step;
};

Run run_between(int axis, Index size, Index start, Index end, Index step) {
  if (size == 0) return {axis, 0, 0, 1};
  step = std::clamp(step, -size, size);
  const auto within = [&](Index bound, Index low, Index high) {
    return std::clamp(bound < 0 ? bound + size : bound, low, high);
  };
  const Index first = within(start, 0, step > 0 ? size : size - 1);
  const Index reach = step > 0 ? within(end, 0, size) - first : first - within(end, -1, size - 1);
  const Index count = reach > 0 ? divide_up(reach, std::abs(step)) : 0;
  return {axis, first, count, count > 1 ? step : 1};
}

std::vector<Run> runs_of(std::string_view caller, const Shape& shape, const SliceOptions& options) {
  const int count = options.starts.rank();
  const Shape steps = options.steps.empty() ? Shape::filled(count, 1) : Shape(options.steps);
  if (options.ends.rank() != count || steps.rank() != count || std::ranges::count(steps, 0) > 0) {
    fail("{}: starts {}, ends {} and steps {} need the same number of entries, and no step can be 0", caller,
         Shape(options.starts), Shape(options.ends), steps);
  }
  const Shape axes = axes_for_settings(caller, options.axes, count, shape);
  std::vector<Run> runs;
  for (int place = 0; place < count; ++place) {
    const auto axis = static_cast<int>(axes[place]);
    runs.push_back(run_between(axis, shape[axis], options.starts[place], options.ends[place], steps[place]));
  }
  return runs;
}

Tensor read_run(const Tensor& x, const Run& run) {
  if (run.step > 0) return x.slice(run.axis, run.first, run.first + run.count * run.step, run.step);
  return primitive::gather(x, positions_from(x, run.first, run.count, run.step), run.axis);
}

/// The transpose of `read_run`, for an axis of `size`.
Tensor place_run(const Tensor& x, const Run& run, Index size) {
  if (run.step != 1) {
    return primitive::scatter(Reduction::sum, x, positions_from(x, run.first, run.count, run.step), run.axis, size);
  }
  Shape before = Shape::filled(x.rank(), 0);
  Shape after = before;
  before[run.axis] = run.first;
  after[run.axis] = size - run.first - run.count;
  return primitive::pad(x, before, after);
}

/// DirectML's window, which must lie inside the input, as bounds.
SliceOptions window_of(std::string_view caller, const Call& call, const Shape& shape) {
  const Shape offsets = list_or_empty(call, "offsets");
  const Shape sizes = list_or_empty(call, "sizes");
  const Shape strides = has(call, "strides") ? list_of(call, "strides") : Shape::filled(shape.rank(), 1);
  if (offsets.rank() != shape.rank() || sizes.rank() != shape.rank() || strides.rank() != shape.rank()) {
    fail("{}: offsets {}, sizes {} and strides {} each need an entry for every axis of {}", caller, offsets, sizes,
         strides, shape);
  }
  SliceOptions options{.steps = strides};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (sizes[axis] > shape[axis] - offsets[axis]) {
      fail("{}: a window of {} at {} does not lie inside {}", caller, sizes, offsets, shape);
    }
    const Index end = offsets[axis] + sizes[axis];
    options.starts.push_back(strides[axis] > 0 ? offsets[axis] : end - 1);
    // Counted from the end, since -1 cannot name the place before the first.
    options.ends.push_back(strides[axis] > 0 ? end : offsets[axis] - 1 - shape[axis]);
  }
  return options;
}

SliceOptions slice_options(std::string_view caller, const Call& call, const Shape& shape) {
  const bool has_bounds = has(call, "starts") || has(call, "ends") || has(call, "axes") || has(call, "steps");
  if (has_bounds == (has(call, "offsets") || has(call, "sizes") || has(call, "strides"))) {
    fail("{}: give either starts and ends (with axes and steps), or offsets and sizes (with strides)", caller);
  }
  if (!has_bounds) return window_of(caller, call, shape);
  return {list_or_empty(call, "starts"), list_or_empty(call, "ends"), list_or_empty(call, "axes"),
          list_or_empty(call, "steps")};
}

/// After `first`, those of both ONNX and DirectML.
std::vector<Attribute> slice_attributes(std::vector<Attribute> first) {
  const auto window = [](std::string_view name, std::string_view alias, std::string_view help, double low) {
    return with_aliases(optional(integers_attribute(name, help, low)), {alias});
  };
  first.insert(first.end(),
               {optional(list_attribute("starts", "The first positions; negative ones count from the end")),
                optional(list_attribute("ends", "The positions to stop before; like starts, they are clamped")),
                optional(list_attribute("axes", "The axes that they refer to; by default the first ones")),
                optional(list_attribute("steps", "By default 1; a negative step goes backwards")),
                window("offsets", "offset", "Instead of starts: where a window begins on every axis", 0),
                window("sizes", "size", "The window's sizes; it must lie inside the input", 1),
                window("strides", "stride", "The steps through the window; a negative one starts at its end",
                       -std::numeric_limits<double>::infinity())});
  return first;
}

Tensors apply_slice(const Call& call) {
  return {slice(call.inputs[0], slice_options("Slice", call, call.inputs[0].shape()))};
}

Tensors apply_slice_gradient(const Call& call) {
  const Shape shape = list_of(call, "shape");
  return {slice_gradient(call.inputs[0], shape, slice_options("SliceGrad", call, shape))};
}

Tensors apply_split(const Call& call) {
  if (has(call, "split") == has(call, "num_outputs")) fail("Split: give either split or num_outputs");
  const Tensor& x = call.inputs[0];
  Tensors parts = has(call, "split") ? split(x, integers_of(call, "split"), axis_of(call))
                                     : split_evenly(x, integer_of(call, "num_outputs"), axis_of(call));
  if (parts.size() < call.wanted) fail("Split: gives {} parts, but {} are used", parts.size(), call.wanted);
  return parts;
}

}  // namespace

Tensor slice(const Tensor& x, const SliceOptions& options) {
  std::vector<Run> runs = runs_of("slice", x.shape(), options);
  // Views come first, so that the copies are small.
  std::ranges::partition(runs, [](const Run& run) { return run.step > 0; });
  Tensor result = x;
  for (const Run& run : runs) result = read_run(result, run);
  return result;
}

Tensor slice_gradient(const Tensor& upstream, const Shape& shape, const SliceOptions& options) {
  static_cast<void>(shape.elements());  // refuses a negative or absurd size
  const std::vector<Run> runs = runs_of("slice_gradient", shape, options);
  Shape sliced = shape;
  for (const Run& run : runs) sliced[run.axis] = run.count;
  if (upstream.shape() != sliced) {
    fail("slice_gradient: the gradient is {}, but this slice of {} is {}", upstream.shape(), shape, sliced);
  }
  Tensor result = upstream;
  for (const Run& run : runs) result = place_run(result, run, shape[run.axis]);
  return result;
}

Tensor flip(const Tensor& x, const Integers& axes) {
  const AxisSet flipped = resolve_axes("flip", axes, x.shape());
  Tensor result = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index size = x.size(axis);
    if (contains(flipped, axis) && size > 1) result = read_run(result, {axis, size - 1, size, -1});
  }
  return result;
}

std::vector<Tensor> split(const Tensor& x, const std::vector<Index>& sizes, int axis) {
  const Index total = x.size(resolve_axis("split", axis, x.shape()));
  Tensors parts;
  Index start = 0;
  for (const Index size : sizes) {
    if (size < 0 || size > total - start) break;
    parts.push_back(x.slice(axis, start, start + size));
    start += size;
  }
  if (parts.size() < sizes.size() || start != total) {
    fail("split: the sizes [{}] must be at least 0 and add up to {}, for axis {} of {}", fmt::join(sizes, ", "), total,
         axis, x.shape());
  }
  return parts;
}

std::vector<Tensor> split_evenly(const Tensor& x, Index count, int axis) {
  if (count < 1 || count > most_parts) fail("split: the parts must number from 1 to {}, not {}", most_parts, count);
  const Index size = divide_up(x.size(resolve_axis("split", axis, x.shape())), count);
  Tensors parts;
  for (Index part = 0; part < count; ++part) parts.push_back(x.slice(axis, part * size, (part + 1) * size));
  return parts;
}

std::vector<Operator> slicing_entries() {
  return {
      {.name = "Slice",
       .category = Category::layout,
       .help = "Evenly spaced positions along some axes, given by bounds or by a window",
       .attributes = slice_attributes({}),
       .onnx = OnnxForm{.inputs = {"x", "starts", "ends", "axes", "steps"}},
       .apply = apply_slice},
      {.name = "SliceGrad",
       .category = Category::gradient,
       .help = "Zeros of the shape that was sliced, with the gradient where Slice read",
       .inputs = {{"dy"}},
       .outputs = {{"dx"}},
       .attributes = slice_attributes({shape_attribute("The shape that was sliced")}),
       .apply = apply_slice_gradient},
      {.name = "Flip",
       .category = Category::layout,
       .help = "Reverses the order along some axes",
       .attributes = {list_attribute("axes", "The axes to reverse")},
       .apply = [](const Call& call) { return Tensors{flip(call.inputs[0], list_of(call, "axes"))}; }},
      {.name = "Split",
       .category = Category::layout,
       .help = "Cuts an axis into consecutive parts",
       .outputs = {{"parts", Port::Count::one_or_more}},
       .attributes = {axis_attribute("The axis to cut", 0),
                      optional(integers_attribute("split", "The size of each part", 0)),
                      optional(integer_attribute("num_outputs",
                                                 "Instead of split: the number of equal parts; the last may be smaller",
                                                 {}, 1))},
       .onnx = OnnxForm{.inputs = {"x", "split"}, .attributes = {"axis", "num_outputs"}},
       .apply = apply_split},
  };
}

}  // namespace weft
