#include "core/fail.h"
#include "ops/axis_filter.h"
#include "ops/entry.h"
#include "ops/scaling.h"
#include "weft/ops/resize.h"

namespace weft {
namespace {

/// The changes that take `input` to `output`, whose last `count` axes the options describe.
std::vector<AxisChange> resampling(std::string_view caller, const Shape& input, const Shape& output, int count,
                                   const ResampleOptions& options) {
  std::vector<AxisChange> changes;
  for (int place = 0; place < count; ++place) {
    const auto offset = [&](const std::vector<double>& offsets) {
      if (offsets.size() != 1 && std::ssize(offsets) != count) {
        fail("{}: {} offsets are given, but there must be one, or one for each of {} axes", caller, offsets.size(),
             count);
      }
      return offsets[offsets.size() == 1 ? 0 : place];
    };
    const int axis = input.rank() - count + place;
    const Scale scale = options.scales.empty() ? ratio_of(output[axis], input[axis])
                                               : given_scale(caller, options.scales[place], options.mode);
    changes.push_back({axis, input[axis], output[axis], scale.value(),
                       [scale, inner = offset(options.input_offsets), outer = offset(options.output_offsets)](
                           double cell) { return scale.undo(cell - outer) - inner; }});
  }
  return changes;
}

/// `shape`, with its last axes as the options' sizes or scales make them, and the number of those.
std::pair<Shape, int> resampled_shape(std::string_view caller, Shape shape, const ResampleOptions& options) {
  const Index count = options.sizes.empty() ? std::ssize(options.scales) : options.sizes.rank();
  if (count == 0 || count > shape.rank() || (!options.scales.empty() && std::ssize(options.scales) != count)) {
    fail("{}: got {} sizes and {} scales for input {}: give one or both, with an entry for each of its last axes",
         caller, options.sizes.rank(), options.scales.size(), shape);
  }
  check_sizes(caller, options.sizes);
  for (int place = 0; place < count; ++place) {
    Index& size = shape[static_cast<int>(shape.rank() - count + place)];
    size = options.sizes.empty()
               ? rounded_down(caller,
                              given_scale(caller, options.scales[place], options.mode).times(static_cast<double>(size)))
               : options.sizes[place];
  }
  return {shape, static_cast<int>(count)};
}

ResizeOptions filter_of(const ResampleOptions& options) {
  return {.mode = options.mode, .nearest = options.nearest, .antialias = options.antialias};
}

Attribute positional(Attribute attribute) {
  attribute.positional = true;
  return attribute;
}

std::vector<Attribute> resample_attributes(const Attribute& sizes, std::initializer_list<Attribute> more) {
  const auto offsets = [](std::string_view name, std::string_view help, double value) {
    return Attribute{.name = name, .type = AttributeType::numbers, .help = help, .default_value = std::vector{value}};
  };
  std::vector<Attribute> attributes{
      positional(sizes), numbers_attribute("scales", "The factor for each of the last axes; the sizes' ratio if empty"),
      interpolation_attribute(),
      offsets("input_offsets", "Taken from a position after scaling, for all those axes or for each", 0.5),
      offsets("output_offsets", "Taken from a position before scaling", -0.5)};
  attributes.insert(attributes.end(), more);
  return attributes;
}

ResampleOptions resample_options(const Call& call, NearestCell nearest, bool antialias) {
  return {list_of(call, "sizes"),
          numbers_of(call, "scales"),
          choice_of<Interpolation>(call, interpolation_attribute()),
          nearest,
          numbers_of(call, "input_offsets"),
          numbers_of(call, "output_offsets"),
          antialias};
}

Tensors apply_resample(const Call& call) {
  const NearestCell nearest = word_of(call, "direction") == "increasing" ? NearestCell::ceil : NearestCell::floor;
  return {resample(call.inputs[0], resample_options(call, nearest, flag_of(call, "antialias")))};
}

Tensors apply_resample_gradient(const Call& call) {
  return {resample_gradient(call.inputs[0], resample_options(call, NearestCell::round_prefer_floor, false))};
}

Tensors apply_upsample(const Call& call) {
  return {upsample(call.inputs[0], integer_of(call, "height"), integer_of(call, "width"),
                   choice_of<Interpolation>(call, interpolation_attribute()))};
}

}  // namespace

Tensor resample(const Tensor& x, const ResampleOptions& options) {
  constexpr std::string_view caller = "resample";
  const auto [output, count] = resampled_shape(caller, x.shape(), options);
  return interpolate_axes(caller, x, resampling(caller, x.shape(), output, count, options), filter_of(options));
}

Tensor resample_gradient(const Tensor& upstream, const ResampleOptions& options) {
  constexpr std::string_view caller = "resample_gradient";
  if (options.sizes.empty()) fail("{}: sizes is missing: give those of the input that was resampled", caller);
  const auto [input, count] = resampled_shape(caller, upstream.shape(), options);
  return spread_along_axes(caller, upstream, resampling(caller, input, upstream.shape(), count, options),
                           filter_of(options));
}

Tensor upsample(const Tensor& x, Index height_factor, Index width_factor, Interpolation mode) {
  if (x.rank() < 2 || std::min(height_factor, width_factor) < 1) {
    fail("upsample: input {} needs two axes, and the factors {} and {} must be positive", x.shape(), height_factor,
         width_factor);
  }
  return resize(x, {.scales = {static_cast<double>(height_factor), static_cast<double>(width_factor)},
                    .axes = {-2, -1},
                    .mode = mode});
}

std::vector<Operator> resample_entries() {
  return {
      {.name = "Resample",
       .category = Category::image,
       .help = "Interpolates the last axes at (cell - output offset) / scale - input offset, clamped at the edges",
       .attributes = resample_attributes(
           integers_attribute("sizes", "The new sizes of the last axes; the scaled ones, rounded down, if empty", 0),
           {word_attribute("direction", "Whether nearest rounds a position up or down", {"increasing", "decreasing"}),
            antialias_attribute()}),
       .apply = apply_resample},
      {.name = "ResampleGrad",
       .category = Category::gradient,
       .help = "Adds each gradient to the cells that Resample mixed; nearest is the closest cell, ties going down",
       .inputs = {{"dy"}},
       .outputs = {{"dx"}},
       .attributes =
           resample_attributes(required(integers_attribute("sizes", "The last sizes of Resample's input", 0)), {}),
       .apply = apply_resample_gradient},
      {.name = "Upsample2D",
       .category = Category::image,
       .help = "Enlarges the last two axes by whole factors; linear mixes between the cells' centres",
       .attributes = {count_attribute("width", "The factor for the last axis"),
                      count_attribute("height", "The factor for the axis before it"), interpolation_attribute()},
       .apply = apply_upsample},
  };
}

}  // namespace weft
