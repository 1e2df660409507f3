#include "weft/ops/resize.h"

#include "core/axes.h"
#include "core/fail.h"
#include "ops/axis_filter.h"
#include "ops/entry.h"
#include "ops/scaling.h"

namespace weft {
namespace {

/// `start` and `end` bound the region.
std::function<double(double)> position_rule(Coordinates coordinates, Index input, Index output, Scale scale,
                                            double start, double end) {
  const auto last = static_cast<double>(input - 1);
  // ONNX's conformance cases shrink by aligning the corners of the scaled size before it is rounded down.
  const double aligned = output < input ? scale.times(static_cast<double>(input)) : static_cast<double>(output);
  return [=](double cell) {
    const double centred = scale.undo(cell + 0.5) - 0.5;
    switch (coordinates) {
      case Coordinates::half_pixel: return centred;
      case Coordinates::half_pixel_symmetric: return last / 2 + scale.undo(cell - static_cast<double>(output - 1) / 2);
      case Coordinates::pytorch_half_pixel: return output > 1 ? centred : 0;
      case Coordinates::align_corners: return output > 1 ? cell * last / (aligned - 1) : 0;
      case Coordinates::asymmetric: return scale.undo(cell);
      case Coordinates::tf_half_pixel_for_nn: return centred + 0.5;
      case Coordinates::tf_crop_and_resize: break;
    }
    if (output == 1) return (start + end) * last / 2;
    // The last cell must land on the end exactly, or it might count as outside.
    const auto steps = static_cast<double>(output - 1);
    return (start * (steps - cell) + end * cell) * last / steps;
  };
}

Operator resize_entry() {
  const Attribute mode = interpolation_attribute({"nearest", "linear", "cubic"});
  const Attribute coordinates =
      word_attribute("coordinate_transformation_mode", "Where a cell of the result lies in the input",
                     {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                      "tf_crop_and_resize", "tf_half_pixel_for_nn"});
  const Attribute nearest = word_attribute("nearest_mode", "Which of two cells is the nearest",
                                           {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  const Attribute aspect = word_attribute("keep_aspect_ratio_policy", "Whether sizes are met, or only bound the result",
                                          {"stretch", "not_larger", "not_smaller"});
  return {
      .name = "Resize",
      .category = Category::image,
      .help = "Interpolates to new sizes, or by scales; integers are rounded",
      .attributes = {numbers_attribute("scales", "The factor for each axis; sizes round down"),
                     integers_attribute("sizes", "The new size of each axis, instead of scales", 0),
                     integers_attribute("axes", "The axes that scales, sizes and roi describe; all if empty",
                                        -max_rank),
                     mode,
                     coordinates,
                     nearest,
                     aspect,
                     antialias_attribute(),
                     flag_attribute("exclude_outside", "Whether cells past an edge are dropped from the filter", false),
                     {.name = "cubic_coeff_a",
                      .type = AttributeType::number,
                      .help = "The cubic's slope one cell away",
                      .default_value = -0.75},
                     numbers_attribute("roi", "For tf_crop_and_resize: the starts and then the ends, as fractions"),
                     {.name = "extrapolation_value",
                      .type = AttributeType::number,
                      .help = "What the roi holds outside the input",
                      .default_value = 0.0,
                      .finite = false}},
      .onnx = OnnxForm{.inputs = {"x", "roi", "scales", "sizes"},
                       .attributes = {"antialias", "axes", "coordinate_transformation_mode", "cubic_coeff_a",
                                      "exclude_outside", "extrapolation_value", "keep_aspect_ratio_policy", "mode",
                                      "nearest_mode"}},
      .apply = [=](const Call& call) {
        return Tensors{resize(call.inputs[0], {.sizes = list_of(call, "sizes"),
                                               .scales = numbers_of(call, "scales"),
                                               .axes = list_of(call, "axes"),
                                               .mode = choice_of<Interpolation>(call, mode),
                                               .coordinates = choice_of<Coordinates>(call, coordinates),
                                               .nearest = choice_of<NearestCell>(call, nearest),
                                               .aspect_ratio = choice_of<AspectRatio>(call, aspect),
                                               .antialias = flag_of(call, "antialias"),
                                               .exclude_outside = flag_of(call, "exclude_outside"),
                                               .cubic_coefficient = number_of(call, "cubic_coeff_a"),
                                               .region = numbers_of(call, "roi"),
                                               .outside_value = number_of(call, "extrapolation_value")})};
      }};
}

}  // namespace

Tensor resize(const Tensor& x, const ResizeOptions& options) {
  constexpr std::string_view caller = "resize";
  resolve_axes(caller, options.axes, x.shape());
  const int count = options.axes.empty() ? x.rank() : options.axes.rank();
  const bool has_sizes = !options.sizes.empty();
  if (has_sizes ? !options.scales.empty() || options.sizes.rank() != count : std::ssize(options.scales) != count) {
    fail("resize: got {} sizes and {} scales for input {}: give one or the other, with an entry for each of {} axes",
         options.sizes.rank(), options.scales.size(), x.shape(), count);
  }
  check_sizes(caller, options.sizes);
  const bool crops = options.coordinates == Coordinates::tf_crop_and_resize && !options.region.empty();
  if (crops && std::ssize(options.region) != 2 * count) {
    fail("resize: the region has {} entries, but needs a start and an end for each of {} axes", options.region.size(),
         count);
  }
  Shape axes;
  std::vector<Scale> scales;
  for (int place = 0; place < count; ++place) {
    axes.push_back(options.axes.empty() ? place : resolve_axis(caller, options.axes[place], x.shape()));
    scales.push_back(has_sizes ? ratio_of(options.sizes[place], x.size(static_cast<int>(axes.back())))
                               : given_scale(caller, options.scales[place], options.mode));
  }
  if (has_sizes && options.aspect_ratio != AspectRatio::stretch) {
    const auto [least, most] = std::ranges::minmax(scales, {}, &Scale::value);
    std::ranges::fill(scales, options.aspect_ratio == AspectRatio::not_larger ? least : most);
  }
  std::vector<AxisChange> changes;
  for (int place = 0; place < count; ++place) {
    const auto axis = static_cast<int>(axes[place]);
    const Scale scale = scales[place];
    const Index input = x.size(axis);
    const Index output = has_sizes && options.aspect_ratio == AspectRatio::stretch
                             ? options.sizes[place]
                             : rounded_down(caller, scale.times(static_cast<double>(input)) + (has_sizes ? 0.5 : 0));
    const double start = crops ? options.region[place] : 0;
    const double end = crops ? options.region[count + place] : 1;
    if (output == input && scale.value() == 1 && start == 0 && end == 1) continue;
    changes.push_back(
        {axis, input, output, scale.value(), position_rule(options.coordinates, input, output, scale, start, end)});
  }
  return interpolate_axes(caller, x, std::move(changes), options);
}

std::vector<Operator> resize_entries() { return {resize_entry()}; }

}  // namespace weft
