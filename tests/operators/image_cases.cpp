#include <limits>

#include "operators/case.h"
#include "weft/compile.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/layout.h"
#include "weft/ops/regions.h"

namespace weft {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// One image of one channel.
Tensor image(Index height, Index width, const std::vector<double>& values) {
  return doubles(values, {1, 1, height, width});
}

Tensor image_line(const std::vector<double>& values) { return doubles(values, {1, 1, values.size()}); }

const Cases resizes("resize", [] {
  const Tensor two = doubles({0, 8});
  const Tensor four = doubles({1, 2, 4, 8});
  const Tensor square = image(2, 2, {1, 2, 3, 4});
  const std::string by = "Resize:mode=linear:coordinate_transformation_mode=";
  return std::vector<Case>{
      {"Resize:scales=1,1,1,2", {square}, {image(2, 4, {1, 1, 2, 2, 3, 3, 4, 4})}},
      {"Resize:sizes=2", {four}, {doubles({1, 4})}},
      {"Resize:sizes=2:nearest_mode=round_prefer_ceil", {four}, {doubles({2, 8})}},
      {"Resize:sizes=3:nearest_mode=floor", {integers({5, 6}, {2})}, {integers({5, 5, 6}, {3})}},
      {"Resize:sizes=3:nearest_mode=ceil", {two}, {doubles({0, 8, 8})}},
      // A third in float32 is a little more, and 0.7 a little less.
      {"Resize:scales=0.3333333432674408:nearest_mode=floor:coordinate_transformation_mode=asymmetric",
       {doubles({0, 1, 2, 3, 4, 5, 6})},
       {doubles({0, 3})}},
      {"Resize:scales=0.699999988079071", {doubles(std::vector<double>(10, 1))}, {doubles(std::vector<double>(7, 1))}},
      {by + "half_pixel:scales=2", {two}, {doubles({0, 2, 6, 8})}},
      {by + "half_pixel:scales=2", {of(DType::uint8, {0, 255})}, {of(DType::uint8, {0, 64, 191, 255})}},
      {by + "asymmetric:sizes=4", {two}, {doubles({0, 4, 8, 8})}},
      {by + "align_corners:sizes=5", {two}, {doubles({0, 2, 4, 6, 8})}},
      {by + "align_corners:scales=1.75", {two}, {doubles({0, 4, 8})}},
      {by + "align_corners:scales=0.625", {four}, {doubles({1, 4})}},
      {by + "pytorch_half_pixel:sizes=1", {four}, {doubles({1})}},
      {by + "half_pixel_symmetric:scales=0.4", {four}, {doubles({3})}},
      {by + "tf_half_pixel_for_nn:sizes=4", {two}, {doubles({2, 6, 8, 8})}},
      {by + "tf_crop_and_resize:sizes=3:roi=0.5,1.5:extrapolation_value=-1", {two}, {doubles({4, 8, -1})}},
      // The weights are 1, 3, 3 and 1 eighths, or sevenths without the cell past the edge.
      {"Resize:mode=linear:sizes=2:antialias=1", {four}, {doubles({14.0 / 8, 46.0 / 8})}},
      {"Resize:mode=linear:sizes=2:antialias=1:exclude_outside=1", {four}, {doubles({13.0 / 7, 38.0 / 7})}},
      // Half way between cells, they are -3, 19, 19 and -3 thirty-seconds, or -1, 9, 9 and -1 sixteenths.
      {"Resize:mode=cubic:sizes=1", {four}, {doubles({87.0 / 32})}},
      {"Resize:mode=cubic:sizes=1:cubic_coeff_a=-0.5", {four}, {doubles({45.0 / 16})}},
      {"Resize:mode=linear:axes=-1,2:sizes=1,3:keep_aspect_ratio_policy=not_larger", {square}, {image(1, 1, {2.5})}},
      {"Resize:axes=2,3:sizes=1,2:keep_aspect_ratio_policy=not_smaller", {square}, {square}},
      {"Resize:mode=linear:sizes=0", {four}, {doubles({}, {0})}},
      {"Resize:mode=linear:sizes=0,4", {doubles({}, {0, 2})}, {doubles({}, {0, 4})}},
      {.word = "Resize:scales=2:sizes=4", .inputs = {two}, .refusal = {"one or the other"}},
      {.word = "Resize:scales=2", .inputs = {square}, .refusal = {"1 scales", "4 axes"}},
      {.word = "Resize:scales=0", .inputs = {two}, .refusal = {"positive", "not 0"}},
      {.word = "Resize:scales=1e10", .inputs = {two}, .refusal = {"20000000000 cells"}},
      {.word = "Resize:axes=0,0:sizes=1,1", .inputs = {two}, .refusal = {"resize", "axis"}},
      {.word = "Resize:sizes=2", .inputs = {doubles({}, {0})}, .refusal = {"empty"}},

      {"Resample:4", {two}, {doubles({0, 8, 8, 8})}},
      {"Resample:4:direction=decreasing", {two}, {doubles({0, 0, 0, 8})}},
      {"Resample:scales=2:mode=linear", {square}, {image(2, 4, {1, 1.25, 1.75, 2, 3, 3.25, 3.75, 4})}},
      {"Resample:3:scales=4:mode=linear:input_offsets=0:output_offsets=0", {two}, {doubles({0, 2, 4})}},
      {"Resample:2,2:input_offsets=-1,0:output_offsets=0", {square}, {image(2, 2, {3, 4, 3, 4})}},
      {"Resample:2:mode=linear:antialias=1", {four}, {doubles({14.0 / 8, 46.0 / 8})}},
      {.word = "Resample", .inputs = {two}, .refusal = {"0 sizes and 0 scales"}},
      {.word = "Resample:3:input_offsets=1,2", .inputs = {two}, .refusal = {"2 offsets"}},
      {"ResampleGrad:2,2", {image(1, 3, {4, 5, 6})}, {image(2, 2, {9, 6, 0, 0})}},
      {"ResampleGrad:2:mode=linear", {four}, {doubles({3.5, 11.5})}},
      {"Upsample2D:1:2", {square}, {image(4, 2, {1, 2, 1, 2, 3, 4, 3, 4})}},
      {"Upsample2D:2:1:mode=linear", {image(1, 2, {0, 8})}, {image(1, 4, {0, 2, 6, 8})}},
  };
});

const Cases warps("warping", [] {
  const Tensor four = image_line({1, 2, 4, 8});
  // In cells: -1.25, 1.25 and 4.75, or with aligned corners -0.5625, 1.3125 and 3.9375.
  const Tensor places = doubles({-1.375, -0.125, 1.625}, {1, 3, 1});
  const Tensor shear = doubles({1, 2, 10, 0, 1, 20}, {1, 2, 3});
  const Tensor pair = image_line({1, 10});
  const Tensor moves = doubles({0.5, -0.25, 0.25, 1.5}, {1, 2, 2});
  return std::vector<Case>{
      {"GridSample", {four, places}, {image_line({0, 2.5, 0})}},
      {"GridSample:padding_mode=border", {four, places}, {image_line({1, 2.5, 8})}},
      {"GridSample:padding_mode=reflection", {four, places}, {image_line({1.25, 2.5, 5})}},
      {"GridSample:align_corners=1", {four, places}, {image_line({0.4375, 2.625, 0.5})}},
      {"GridSample:align_corners=1:padding_mode=reflection", {four, places}, {image_line({1.5625, 2.625, 4.25})}},
      {"GridSample:mode=nearest", {four.to(DType::int32), places}, {image_line({0, 2, 0}).to(DType::int32)}},
      // At -1.5 cells, the taps are all the edge cell; at -0.5, all but the last.
      {"GridSample:mode=cubic:padding_mode=border:align_corners=1",
       {image_line({1, 2, 4}), doubles({-2.5, -1.5}, {1, 2, 1})},
       {image_line({1, 29.0 / 32})}},
      {"GridSample:mode=cubic", {four, doubles({0}, {1, 1, 1})}, {image_line({87.0 / 32})}},
      {"GridSample",
       {doubles({1, 2, 3, 4, 10, 20, 30, 40}, {2, 1, 2, 2}), doubles({0.25, -0.25, -0.25, 0.25}, {2, 1, 1, 2})},
       {doubles({2.25, 27.5}, {2, 1, 1, 1})}},
      {.word = "GridSample",
       .inputs = {image_line({infinity, infinity}), doubles({-9, infinity}, {1, 2, 1})},
       .outputs = {image_line({0, 0})},
       .differentiable = false},
      {.word = "GridSample", .inputs = {four, doubles({0, 0}, {1, 1, 2})}, .refusal = {"[1, 1, 2]", "[1, 1, 4]"}},

      {"AffineGrid:size=1,3,2,2", {shear}, {doubles({8.5, 19.5, 9.5, 19.5, 10.5, 20.5, 11.5, 20.5}, {1, 2, 2, 2})}},
      {"AffineGrid:size=1,3,1,2:align_corners=1", {shear}, {doubles({9, 20, 11, 20}, {1, 1, 2, 2})}},
      {.word = "AffineGrid:size=2,3,2,2", .inputs = {shear}, .refusal = {"[1, 2, 3]", "[2, 3, 2, 2]"}},

      // The windows read at 0.5 and 1.25, and at 1.75 and 4.5.
      {"DeformConv:stride=2", {four, pair, moves}, {image_line({26.5, 3.5})}},
      {"DeformConv:stride=2",
       {four, pair, moves, doubles({100}), doubles({2, 4, 0.5, 1}, {1, 2, 2})},
       {image_line({115.5, 114})}},
      {"DeformConv:offset_group=2:stride=2",
       {doubles({0, 4, 8, 16}, {1, 2, 2}), doubles({1, 10}, {1, 2, 1}), doubles({0.25, 0.5}, {1, 2, 1})},
       {image_line({121})}},
      {.word = "DeformConv", .inputs = {four, pair, moves}, .refusal = {"offsets [1, 2, 2]", "[1, 2, 3]"}},
  };
});

const Cases regions("regions", [] {
  // 10 y + x, on which linear samples are exact.
  const Tensor ramp = image(3, 4, {0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23});
  const Tensor first = integers({0}, {1});
  const auto box = [](const std::vector<double>& corners) { return doubles(corners, {1, 4}); };
  // Its samples lie at x = 0.6 and 1.4, and y = 0.7.
  const Tensor middle = box({0.7, 0.8, 2.3, 1.6});
  const Tensor reversed = box({2.3, 0.8, 0.7, 1.6});
  const Tensor tiny = image(1, 1, {1});
  return std::vector<Case>{
      {"RoiAlign", {ramp, middle, first}, {image(1, 1, {8})}},
      {"RoiAlign:output_width=2:sampling_ratio=2", {ramp, middle, first}, {image(1, 2, {7.6, 8.4})}},
      {"RoiAlign:mode=max:max_of_samples=1", {ramp, middle, first}, {image(1, 1, {8.4})}},
      {.word = "RoiAlign:mode=max",
       .inputs = {ramp, middle, first},
       .outputs = {image(1, 1, {0.7 * 0.6 * 11})},
       .differentiable = false},
      {"RoiAlign:mode=max:max_of_samples=1:max_samples=1",
       {ramp, box({0.7, 0.8, 2.5, 1.6}), first},
       {image(1, 1, {8.1})}},
      {"RoiAlign:coordinate_transformation_mode=output_half_pixel", {ramp, middle, first}, {image(1, 1, {14.5})}},
      {"RoiAlign:input_offset=0:output_offset=0:sampling_ratio=1", {ramp, middle, first}, {image(1, 1, {8.7})}},
      {"RoiAlign:interpolation=nearest:output_width=2",
       {ramp, box({0.2, 0.8, 2.1, 1.6}), first},
       {image(1, 2, {10, 11})}},
      {"RoiAlign:align_corners=1:output_width=2", {ramp, middle, first}, {image(1, 2, {7.2, 8.8})}},
      {"RoiAlign:spatial_scale=2:spatial_scale_y=4", {ramp, box({0.35, 0.2, 1.15, 0.4}), first}, {image(1, 1, {8})}},
      {"RoiAlign:output_width=2", {ramp, reversed, first}, {image(1, 2, {0, 0})}},
      {"RoiAlign:output_width=2:min_samples=1", {ramp, reversed, first}, {image(1, 2, {8.4, 7.6})}},
      {"RoiAlign:outside_value=-5:output_width=2:sampling_ratio=1",
       {ramp, box({3, 0.8, 7, 1.6}), first},
       {image(1, 2, {10, -5})}},
      // The second box has fewer samples than the others, and DirectML's leading ones.
      {"RoiAlign",
       {concatenate({ramp, ramp + 100}),
        doubles({0.7, 0.8, 2.3, 1.6, 1, 1.5, 1.4, 2.1, 0.7, 0.8, 2.3, 1.6}, {1, 1, 3, 4}),
        of(DType::uint32, {1, 0, 0}, {1, 1, 1, 3})},
       {doubles({108, 13.7, 8}, {3, 1, 1, 1})}},
      {"RoiAlign", {ramp, doubles({}, {0, 4}), integers({}, {0})}, {doubles({}, {0, 1, 1, 1})}},
      {.word = "RoiAlign", .inputs = {ramp, middle, integers({1}, {1})}, .refusal = {"batch index", "[1, 1, 3, 4]"}},
      {.word = "RoiAlign", .inputs = {ramp, box({0, 0, 1e9, 1e9}), first}, .refusal = {"box 0", "smaller boxes"}},
      {.word = "RoiAlign", .inputs = {ramp, box({0, 0, infinity, 1}), first}, .refusal = {"box 0", "finite"}},

      {.word = "RoiAlignGrad",
       .inputs = {ramp, tiny, middle, first},
       .outputs = {image(3, 4, {0.06, 0.18, 0.06, 0, 0.14, 0.42, 0.14, 0, 0, 0, 0, 0}), box({0.5, 5, 0.5, 5})},
       .differentiable = false},
      {.word = "RoiAlignGrad:input_shape=1,1,1,2",
       .inputs = {{}, image(1, 1, {4}), box({0.25, 0, 1.25, 1}), first},
       .outputs = {image(1, 2, {3, 1})},
       .differentiable = false},
      {.word = "RoiAlignGrad:mode=max:max_of_samples=1",
       .inputs = {ramp, tiny, middle, first},
       .outputs = {image(3, 4, {0, 0.18, 0.12, 0, 0, 0.42, 0.28, 0, 0, 0, 0, 0}), box({0.25, 5, 0.75, 5})},
       .differentiable = false},
      {.word = "RoiAlignGrad", .inputs = {{}, tiny, middle, first}, .refusal = {"\"x\" is missing"}},

      {"MaxRoiPool:pooled_shape=2,2",
       {ramp, of(DType::float32, {0, 0, 0, 2, 2, 0, 2.6, 1, 6, 2}, {2, 5})},
       {doubles({11, 12, 21, 22, 13, 0, 23, 0}, {2, 1, 2, 2})}},
      {"MaxRoiPool:pooled_shape=1,1:spatial_scale=0.5",
       {-ramp, of(DType::float32, {0, 2, 2, 4, 4}, {1, 5})},
       {image(1, 1, {-11})}},
      {.word = "MaxRoiPool:pooled_shape=1,1",
       .inputs = {ramp, doubles({3, 0, 0, 1, 1}, {1, 5})},
       .refusal = {"names image 3"}},
  };
});

// Outside training it changes nothing. `Pictures` tests it in training.
const Cases augment("augment", [] {
  return std::vector<Case>{{"Augment:flip=true:shift=1", {image(2, 2, {1, 2, 3, 4})}, {image(2, 2, {1, 2, 3, 4})}}};
});

TEST(RoiAlign, CompilesForAnyBoxesWhenItsSamplesAreFixed) {
  const Tensor x = image(1, 4, {0, 1, 2, 3});
  const Tensor first = integers({0}, {1});
  const auto aligned =
      compile([&](const Tensor& boxes) { return roi_align(x, boxes, first, {.min_samples = 2, .max_samples = 2}); });
  expect_close(aligned(doubles({1, 0, 2, 1}, {1, 4})), image(1, 1, {1}));
  expect_close(aligned(doubles({2, 0, 4, 1}, {1, 4})), image(1, 1, {2.5}));
  const auto adaptive = compile([&](const Tensor& boxes) { return roi_align(x, boxes, first); });
  expect_error([&] { adaptive(doubles({1, 0, 2, 1}, {1, 4})); }, {"roi_align", "cannot be compiled"});
}

TEST(RoiAlign, KeepsTheOrderOfBoxesThatFillSeveralBatches) {
  const Tensor x = Tensor::arange(8, DType::float32).reshape({8, 1, 1, 1});
  const Tensor images = integers({5, 0, 7, 2, 3}, {5});
  const Tensor boxes = of(DType::float32, {0.5, 0.5, 0.5, 0.5}).broadcast_to({5, 4});
  const Tensor result =
      roi_align(x, boxes, images,
                {.reduction = RoiReduction::maximum, .min_samples = 1200, .max_samples = 1200, .nearest = true});
  expect_close(result, {5, 0, 7, 2, 3});
}

}  // namespace
}  // namespace weft
