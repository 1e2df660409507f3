#include "weft/ops/warping.h"

#include "core/fail.h"
#include "ir/shape_rules.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/sampler.h"
#include "ops/window.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

/// Position `place` of `x` along `axis`, which goes.
Tensor part_of(const Tensor& x, int axis, Index place) { return x.slice(axis, place, place + 1).squeeze(axis); }

Tensor reflected(const Tensor& cells, Index size, bool align_corners) {
  // The mirror stands on the last cell, or else just behind it.
  const Index gap = align_corners ? 0 : 1;
  const Index period = std::max<Index>(2 * (size - 1 + gap), 1);
  const Tensor phase = map_operands(Function::remainder, maximum(cells, -gap - cells), period);
  return maximum(minimum(phase, period - gap - phase), 0);
}

Taps grid_taps(const Tensor& places, Index size, const GridSampleOptions& options) {
  const auto last = static_cast<double>(size - 1);
  const double margin = options.align_corners ? 0 : 0.5;
  Taps taps = taps_at((places + 1) * (last / 2 + margin) - margin, options.mode);
  switch (size == 0 ? Border::zeros : options.border) {
    case Border::zeros: taps.cells = filled_outside(taps.cells, size); break;
    case Border::edge: taps.cells = clamp(taps.cells, 0, size - 1); break;
    case Border::reflection: taps.cells = reflected(taps.cells, size, options.align_corners); break;
  }
  return taps;
}

Tensors apply_deformable(const Call& call) {
  constexpr std::string_view name = "DeformConv";
  check_kernel(name, call, call.inputs[1].shape());
  return {deformable_convolution(
      call.inputs[0], call.inputs[1], call.inputs[2],
      {{list_of(call, "stride"), padding_of(name, call), list_of(call, "dilation"), integer_of(call, "groups")},
       integer_of(call, "offset_group"),
       optional_at(call.inputs, 3),
       optional_at(call.inputs, 4)})};
}

}  // namespace

Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampleOptions& options) {
  const int axes = x.rank() - 2;
  if (axes < 1 || grid.rank() != x.rank() || grid.size(0) != x.size(0) || grid.size(-1) != axes) {
    fail(
        "grid_sample: grid {} does not fit input {}: they must be [N, ..., axes] and [N, C, ...], with that many "
        "spatial "
        "axes each",
        grid.shape(), x.shape());
  }
  Shape sizes = grid.shape().from(1);
  sizes.erase(axes);
  const bool mixes = options.mode != Interpolation::nearest;
  const DType working = working_type(promote(x.dtype(), grid.dtype()));
  const Tensor places = grid.to(working).reshape({x.size(0), sizes.elements(), axes});
  std::vector<Taps> taps;
  for (int axis = 0; axis < axes; ++axis) {
    taps.push_back(grid_taps(part_of(places, 2, axes - 1 - axis), x.size(axis + 2), options));
  }
  const Tensor values = Sampler(mixes ? x.to(working) : x)(Tensor::arange(x.size(0)).unsqueeze(1), taps);
  return values.transpose().reshape(with_leading(x.size(0), x.size(1), sizes)).to(x.dtype());
}

Tensor affine_grid(const Tensor& theta, const Shape& size, bool align_corners) {
  const int axes = size.rank() - 2;
  if (axes < 1 || theta.shape() != Shape{size[0], axes, axes + 1} || std::ranges::min(size) < 0) {
    fail(
        "affine_grid: theta {} does not fit size {}: they must be [N, axes, axes + 1] and [N, C, ...], with that many "
        "spatial axes",
        theta.shape(), size);
  }
  return in_working_type(theta, [&](const Tensor& matrices) {
    // The coordinates go last only at the end, so that vectors run along the image until then.
    Shape spread = along_axis(size.rank(), 0, size[0]);
    spread[1] = axes;
    Shape order{0};
    Tensor grid = part_of(matrices, 2, axes).reshape(spread);
    for (int axis = 0; axis < axes; ++axis) {
      const Index count = size[axis + 2];
      const Index span = std::max<Index>(align_corners ? count - 1 : count, 1);
      const Tensor places = (Tensor::arange(count, matrices.dtype()) * 2 - (count - 1)) / span;
      grid = multiply_add(places.reshape(along_axis(size.rank(), axis + 2, count)),
                          part_of(matrices, 2, axes - 1 - axis).reshape(spread), grid);
      order.push_back(axis + 2);
    }
    order.push_back(1);
    return grid.permute(order).contiguous();
  });
}

Tensor deformable_convolution(const Tensor& x, const Tensor& filters, const Tensor& offsets,
                              const DeformableConvolutionOptions& options) {
  constexpr std::string_view caller = "deformable_convolution";
  check_filter_rank(caller, x.shape(), filters.shape());
  const auto& [stride, padding, dilation, groups] = options.window;
  const Sliding window(caller, x.shape(), filters.shape().from(2), stride, padding, dilation);
  const Shape shape =
      ir::convolved_shape(caller, {ir::Convolve::Finds::y, {window.size, window.stride, window.dilation}, groups},
                          window.padded(x.shape()), filters.shape());
  const Shape counts = shape.from(2);
  const Index batch = x.size(0);
  const Index sets = options.offset_groups;
  if (sets < 1 || x.size(1) % sets != 0 || sets > std::max<Index>(x.size(1), 1)) {
    fail("{}: {} offset groups must divide the {} channels", caller, sets, x.size(1));
  }
  const Index cells = window.size.elements();
  const DType type = floating_type(promote(x.dtype(), filters.dtype()));
  const DType working = working_type(type);
  const auto for_each_cell = [&](std::string_view what, const Tensor& given, Index numbers) {
    const Shape needed = with_leading(batch, Shape{sets, cells, numbers}.elements(), counts);
    if (given.shape() != needed) {
      fail("{}: {} {} must be {} for input {} and filters {}", caller, what, given.shape(), needed, x.shape(),
           filters.shape());
    }
    return given.to(working).reshape({batch * sets, cells, numbers, counts.elements()});
  };

  const Tensor moves = for_each_cell("offsets", offsets, window.axes());
  std::vector<Taps> taps;
  for (int axis = 0; axis < window.axes(); ++axis) {
    // The whole part is added in integers, so that a large image costs the offsets no precision.
    Taps moved = taps_at(part_of(moves, 2, axis), Interpolation::linear);
    moved.cells = filled_outside(moved.cells + window.cells_of_all(axis, counts), x.size(axis + 2));
    taps.push_back(moved);
  }
  if (options.mask.defined()) taps[0].weights = taps[0].weights * for_each_cell("mask", options.mask, 1).squeeze(2);

  const Sampler sampler(x.to(working).reshape(with_leading(batch * sets, x.size(1) / sets, x.shape().from(2))));
  const Index terms = filters.size(1) * cells;
  const Tensor columns = sampler(Tensor::arange(batch * sets).reshape({batch * sets, 1, 1}), taps)
                             .permute({0, 3, 1, 2})
                             .reshape({batch, groups, terms, counts.elements()});
  const Tensor product = primitive::contract(caller, filters.to(working).reshape({groups, shape[1] / groups, terms}),
                                             "gok", columns, "ngkw", "ngow");
  return with_channel_bias(caller, product.reshape(shape), options.bias, filters.shape()).to(type);
}

std::vector<Operator> warping_entries() {
  const Attribute border = word_attribute("padding_mode", "What lies past the edge", {"zeros", "border", "reflection"});
  const Attribute corners =
      flag_attribute("align_corners", "Whether -1 and 1 are the corner cells' centres, not their edges", false);
  Attribute mode =
      word_attribute("mode", "How cells are mixed; nearest rounds halves to even", {"nearest", "linear", "cubic"});
  mode.default_value = std::string("linear");
  return {
      {.name = "GridSample",
       .category = Category::image,
       .help = "Reads x at a grid of places, which run from -1 to 1 and list the last axis first",
       .inputs = {{"x"}, {"grid"}},
       .attributes = {mode, border, corners},
       .onnx = OnnxForm{.attributes = {"align_corners", "mode", "padding_mode"}},
       .apply =
           [=](const Call& call) {
             return Tensors{grid_sample(call.inputs[0], call.inputs[1],
                                        {choice_of<Interpolation>(call, mode), choice_of<Border>(call, border),
                                         flag_of(call, "align_corners")})};
           }},
      {.name = "AffineGrid",
       .category = Category::image,
       .help = "The grid for GridSample that a batch of affine matrices makes; an axis of one cell lies at 0",
       .inputs = {{"theta"}},
       .outputs = {{"grid"}},
       .attributes = {required(integers_attribute("size", "The shape [N, C, ...] of the image to be made", 0)),
                      corners},
       .onnx = OnnxForm{.inputs = {"theta", "size"}, .attributes = {"align_corners"}},
       .apply =
           [](const Call& call) {
             return Tensors{affine_grid(call.inputs[0], list_of(call, "size"), flag_of(call, "align_corners"))};
           }},
      {.name = "DeformConv",
       .aliases = {"DeformableConvolution"},
       .category = Category::image,
       .help = "A convolution over 1 to 3 axes in which offsets move each cell of each window",
       .inputs = {{"x"}, {"weight"}, {"offset"}, {"bias", Port::Count::optional}, {"mask", Port::Count::optional}},
       .attributes = {optional(kernel_attribute()), stride_attribute(), pads_attribute(), dilation_attribute(),
                      groups_attribute(),
                      integer_attribute("offset_group", "The number of sets of channels with their own offsets", 1, 1)},
       .onnx = OnnxForm{.attributes = {"dilations", "group", "kernel_shape", "offset_group", "pads", "strides"}},
       .apply = apply_deformable},
  };
}

}  // namespace weft
