#include <cmath>

#include "core/fail.h"
#include "ops/box_batches.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/sampler.h"
#include "tensor/history.h"
#include "tensor/known_values.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"
#include "weft/ops/regions.h"

namespace weft {
namespace {

constexpr std::string_view align_caller = "roi_align";

/// All boxes along one axis of the image.
struct BoxAxis {
  Tensor start;
  Tensor length;
  /// Of the image, and of each box's result.
  Index input;
  Index output;
};

BoxAxis box_axis(const Tensor& boxes, Index column, double scale, Index input, Index output,
                 const RoiAlignOptions& options) {
  const Tensor start = boxes.slice(1, column, column + 1) * scale - options.input_offset;
  const Tensor length = boxes.slice(1, column + 2, column + 3) * scale - options.input_offset - start;
  return {start, options.widen_small_boxes ? maximum(length, 1) : length, input, output};
}

std::vector<Reads> samples_of(const std::array<BoxAxis, 2>& axes, const RoiAlignOptions& options) {
  std::vector<Reads> samples(axes[0].start.size(0), {options.min_samples, options.min_samples});
  for (int axis = 0; axis < 2 && options.min_samples != options.max_samples; ++axis) {
    const Tensor bins = axes[axis].length / axes[axis].output;
    for (Index box = 0; const double bin : known_elements<double>(align_caller, bins)) {
      if (!std::isfinite(bin)) fail("{}: box {} has a side of {}, but must be finite", align_caller, box, bin);
      const double wanted = std::clamp(std::ceil(options.min_samples > 0 ? std::abs(bin) : bin), 0.0, 0x1p62);
      samples[box++][axis] = std::clamp(static_cast<Index>(wanted), options.min_samples, options.max_samples);
    }
  }
  return samples;
}

/// The samples of some boxes along one axis, in the shape `spread`.
Tensor sample_positions(const BoxAxis& axis, const Tensor& numbers, Index samples, const Shape& spread,
                        const RoiAlignOptions& options) {
  const Index count = samples * axis.output;
  const Tensor steps = Tensor::arange(count, axis.start.dtype());
  Tensor fractions = (steps - options.output_offset) / count;
  if (options.align_corners) fractions = count == 1 ? steps + 0.5 : steps / (count - 1);
  return multiply_add(fractions, gather(axis.length, numbers), gather(axis.start, numbers)).reshape(spread);
}

Taps box_taps(const Tensor& positions, Index size, bool nearest) {
  const Index last = std::max<Index>(size - 1, 0);
  const Tensor inside = clamp(positions, 0, last);
  Taps taps = nearest ? taps_at(ceil(inside - 0.5), Interpolation::nearest) : taps_at(inside, Interpolation::linear);
  // A sample that is too far out reads the fill through all its taps, whose weights add up to 1.
  const Tensor is_far = maximum(positions<-1, positions> size);
  taps.cells = where(is_far, size, clamp(taps.cells, 0, last));
  return taps;
}

RoiAlignOptions alignment_options_of(const Call& call) {
  const auto number_or = [&](std::string_view name, double otherwise) {
    return has(call, name) ? number_of(call, name) : otherwise;
  };
  const bool is_half_pixel = word_of(call, "coordinate_transformation_mode") == "half_pixel";
  RoiAlignOptions options{.scale_y = number_or("spatial_scale_y", number_of(call, "spatial_scale")),
                          .scale_x = number_or("spatial_scale_x", number_of(call, "spatial_scale")),
                          .min_samples = integer_of(call, "min_samples"),
                          .input_offset = number_or("input_offset", is_half_pixel ? 0.5 : 0),
                          .output_offset = number_of(call, "output_offset"),
                          .widen_small_boxes = !is_half_pixel,
                          .align_corners = flag_of(call, "align_corners"),
                          .nearest = word_of(call, "interpolation") == "nearest",
                          .outside_value = number_of(call, "outside_value")};
  if (word_of(call, "mode") == "max") {
    options.reduction = flag_of(call, "max_of_samples") ? RoiReduction::maximum : RoiReduction::maximum_term;
  }
  if (has(call, "max_samples")) options.max_samples = integer_of(call, "max_samples");
  if (const Index ratio = integer_of(call, "sampling_ratio"); ratio > 0)
    options.min_samples = options.max_samples = ratio;
  return options;
}

Tensors apply_roi_align(const Call& call) {
  RoiAlignOptions options = alignment_options_of(call);
  options.height = integer_of(call, "output_height");
  options.width = integer_of(call, "output_width");
  return {roi_align(call.inputs[0], call.inputs[1], call.inputs[2], options)};
}

Tensors apply_roi_align_gradients(const Call& call) {
  const RoiAlignOptions options = alignment_options_of(call);
  const Tensor& upstream = call.inputs[1];
  Tensor x = call.inputs[0];
  if (!x.defined()) {
    if (!has(call, "input_shape") || call.wanted > 1 || options.reduction != RoiReduction::average) {
      fail("RoiAlignGrad: input \"x\" is missing: input_shape can stand in for it, but only for the average's dx");
    }
    x = primitive::scalar(0, upstream).broadcast_to(list_of(call, "input_shape"));
  }
  const auto [of_x, of_boxes] =
      roi_align_gradients(x, upstream, call.inputs[2], call.inputs[3], options, call.wanted > 1);
  return call.wanted > 1 ? Tensors{of_x, of_boxes} : Tensors{of_x};
}

/// `attributes`, and then those that describe the samples.
std::vector<Attribute> with_sampling(std::vector<Attribute> attributes) {
  const auto number = [](std::string_view name, std::string_view help, double value) {
    return Attribute{.name = name, .type = AttributeType::number, .help = help, .default_value = value};
  };
  Attribute outside = number("outside_value", "A sample that lies more than a cell from the image", 0);
  outside.finite = false;
  attributes.insert(
      attributes.end(),
      {word_attribute("mode", "How a cell's samples are reduced", {"avg", "max"}),
       integer_attribute("sampling_ratio",
                         "The samples along each side of a cell; if not positive, its size rounded up", 0),
       number("spatial_scale", "What the boxes are multiplied by", 1),
       word_attribute("coordinate_transformation_mode", "The second has no input offset, and widens boxes to one cell",
                      {"half_pixel", "output_half_pixel"}),
       flag_attribute("max_of_samples",
                      "Whether max takes the largest sample, as DirectML does, and not ONNX's largest weighted cell",
                      false),
       word_attribute("interpolation", "How a sample is read; nearest breaks ties downwards", {"linear", "nearest"}),
       optional(number("spatial_scale_x", "Overrides spatial_scale across", 1)),
       optional(number("spatial_scale_y", "Overrides spatial_scale down", 1)),
       integer_attribute("min_samples", "The fewest samples along a side; with any, a reversed box is mirrored", 0, 0),
       optional(integer_attribute("max_samples", "The most samples along a side", 1, 1)),
       optional(number("input_offset", "Overrides what is taken from a sample's position in the image", 0.5)),
       number("output_offset", "What is taken from a sample's number", -0.5),
       flag_attribute("align_corners", "Whether the samples stretch to the box's corners, with no output offset",
                      false),
       outside});
  return attributes;
}

}  // namespace

Tensor roi_align(const Tensor& x, const Tensor& boxes, const Tensor& images, const RoiAlignOptions& options) {
  const Index count = images.elements();
  if (boxes.rank() < 2 || boxes.size(-1) != 4 || boxes.size(-2) != count || boxes.elements() != 4 * count ||
      !is_integer(images.dtype())) {
    fail("{}: boxes {} and {} batch indices {} must be [R, 4] and integers [R]", align_caller, boxes.shape(),
         images.dtype(), images.shape());
  }
  if (options.min_samples < 0 || options.min_samples > options.max_samples) {
    fail("{}: the fewest samples, {}, must be from 0 to the most, {}", align_caller, options.min_samples,
         options.max_samples);
  }
  const Shape shape = pooled_boxes_shape(align_caller, x.shape(), count, options.height, options.width);
  const Tensor image = images.to(DType::int64).reshape({count});
  primitive::require((image >= 0) * (image < x.size(0)),
                     fmt::format("{}: a batch index is not one of the images of input {}", align_caller, x.shape()));
  return in_working_type(x, [&](const Tensor& wide) {
    const Tensor corners = boxes.to(wide.dtype()).reshape({count, 4});
    const std::array axes{box_axis(corners, 1, options.scale_y, x.size(2), options.height, options),
                          box_axis(corners, 0, options.scale_x, x.size(3), options.width, options)};
    const Sampler sampler(wide, options.outside_value);
    return in_box_batches(
        align_caller, shape, samples_of(axes, options), [&](const std::vector<Index>& chosen, Reads samples) {
          const Index rows = std::ssize(chosen);
          if (samples[0] == 0 || samples[1] == 0) {
            return primitive::scalar(0, wide).broadcast_to({rows, options.height, options.width, x.size(1)});
          }
          const Tensor numbers = Tensor::from_values(chosen, {rows});
          const auto along = [&](int axis, const Shape& spread) {
            return box_taps(sample_positions(axes[axis], numbers, samples[axis], spread, options), axes[axis].input,
                            options.nearest);
          };
          const std::array taps{along(0, {rows, options.height, samples[0], 1, 1}),
                                along(1, {rows, 1, 1, options.width, samples[1]})};
          const Tensor owners = gather(image, numbers).reshape({rows, 1, 1, 1, 1});
          switch (options.reduction) {
            case RoiReduction::maximum: return max(sampler(owners, taps), {2, 4});
            case RoiReduction::maximum_term: return max(sampler.terms(owners, taps), {0, 3, 5});
            case RoiReduction::average: break;
          }
          return sampler(owners, taps, {2, 4}) / (samples[0] * samples[1]);
        });
  });
}

RoiAlignGradients roi_align_gradients(const Tensor& x, const Tensor& upstream, const Tensor& boxes,
                                      const Tensor& images, RoiAlignOptions options, bool for_boxes) {
  if (upstream.rank() != 4 || x.rank() != 4 || upstream.size(0) != images.elements() || upstream.size(1) != x.size(1)) {
    fail(
        "roi_align_gradients: gradient {} does not fit input {} and {} boxes: they must be [boxes, C, height, width] "
        "and "
        "[N, C, H, W]",
        upstream.shape(), x.shape(), images.elements());
  }
  options.height = upstream.size(2);
  options.width = upstream.size(3);
  const WithGradients scope;
  const DType type = floating_type(x.dtype());
  Tensors leaves{x.detached().to(working_type(type)).requires_gradients()};
  const Tensor corners = boxes.detached().to(working_type(type));
  if (for_boxes) leaves.push_back(corners.requires_gradients());
  const Tensor weighed = roi_align(leaves[0], corners, images, options) * upstream.detached();
  Tensors found = weighed.tracks_gradients() ? gradients_of(weighed, leaves) : Tensors(leaves.size());
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    if (!found[leaf].defined()) found[leaf] = primitive::scalar(0, leaves[leaf]).broadcast_to(leaves[leaf].shape());
    found[leaf] = found[leaf].to(type);
  }
  return {found[0], optional_at(found, 1)};
}

std::vector<Operator> roi_align_entries() {
  return {
      {.name = "RoiAlign",
       .category = Category::image,
       .help = "Brings boxes (x1, y1, x2, y2) to one size by reducing evenly spaced samples",
       .inputs = {{"x"}, {"rois"}, {"batch_indices"}},
       .attributes = with_sampling({integer_attribute("output_height", "The rows of each box's result", 1, 1),
                                    integer_attribute("output_width", "Its columns", 1, 1)}),
       .onnx = OnnxForm{.attributes = {"coordinate_transformation_mode", "mode", "output_height", "output_width",
                                       "sampling_ratio", "spatial_scale"}},
       .reads_values = true,
       .apply = apply_roi_align},
      {.name = "RoiAlignGrad",
       .category = Category::gradient,
       .help = "The gradients of RoiAlign's image and boxes, which carry no gradients themselves",
       .inputs = {{"x", Port::Count::optional}, {"dy"}, {"rois"}, {"batch_indices"}},
       .outputs = {{"dx"}, {"drois", Port::Count::optional}},
       .attributes =
           with_sampling({optional(integers_attribute("input_shape", "The shape of x, if that is left out", 0))}),
       .reads_values = true,
       .apply = apply_roi_align_gradients},
  };
}

}  // namespace weft
