#include <limits>

#include "operators/case.h"

namespace weft {
namespace {

/// One row of one channel.
Tensor line(const std::vector<double>& values, DType type = DType::float64) {
  return of(type, values, {1, 1, values.size()});
}

Tensor places(const std::vector<double>& values) { return line(values, DType::int64); }

const Cases convolutions("convolution", [] {
  const Tensor x = line({1, 2, 3, 4});
  const Tensor pair = line({1, 10});
  const Tensor three = line({1, 10, 100});
  const Tensor square = doubles({1, 2, 3, 4}, {1, 1, 2, 2});
  return std::vector<Case>{
      {.word = "Conv:1:2", .inputs = {x}, .outputs = {line({21.5, 32.5, 43.5})}, .weights = {pair, doubles({0.5})}},
      {"Conv:pads=2,0:stride=2", {x, pair, doubles({0.5})}, {line({0.5, 21.5, 43.5})}},
      {"Conv:auto_pad=SAME_UPPER", {x, pair}, {line({21, 32, 43, 4})}},
      {"Conv:auto_pad=SAME_LOWER", {x, pair}, {line({10, 21, 32, 43})}},
      {"Conv:auto_pad=VALID:dilation=2", {x, pair}, {line({31, 42})}},
      {"Conv:mode=convolution",
       {square, doubles({1, 10, 100, 1000}, {1, 1, 2, 2}), doubles({0.5}, {1, 1, 1, 1})},
       {doubles({1234.5}, {1, 1, 1, 1})}},
      {"Conv:direction=backward:mode=convolution:output_padding=1:stride=2",
       {line({1, 2}), pair},
       {line({10, 1, 20, 2, 0})}},
      // 2048 + 1 + 1 would stay 2048 if each step were rounded.
      {"Conv",
       {line({2048, 1}, DType::float16), line({1, 1}, DType::float16), of(DType::float16, {1})},
       {line({2050}, DType::float16)}},
      {"Conv", {doubles({}, {0, 1, 4}), pair}, {doubles({}, {0, 1, 3})}},
      {.word = "Conv", .inputs = {x}, .refusal = {"Conv", "\"weight\" is missing"}},
      {.word = "Conv:kernel=3", .inputs = {x, pair}, .refusal = {"kernel [3]", "[1, 1, 2]"}},
      {.word = "Conv:5", .inputs = {x, pair}, .refusal = {"channels is 5", "gives 1"}},
      {.word = "Conv:pads=1", .inputs = {x, pair}, .refusal = {"pads [1]", "2 entries"}},
      {.word = "Conv:pads=1,0:padding=1", .inputs = {x, pair}, .refusal = {"both padding and pads"}},
      {.word = "Conv:output_padding=1", .inputs = {x, pair}, .refusal = {"direction=backward"}},

      {"ConvTranspose", {x, pair, doubles({0.5})}, {line({1.5, 12.5, 23.5, 34.5, 40.5})}},
      {"ConvTranspose:stride=2:pads=1,0:output_padding=1", {line({1, 2}), three}, {line({10, 102, 20, 200, 0})}},
      {"ConvTranspose:stride=2:auto_pad=SAME_UPPER", {line({1, 2}), three}, {line({1, 10, 102, 20})}},
      {"ConvTranspose:stride=2:output_shape=4", {line({1, 2}), three}, {line({10, 102, 20, 200})}},
      {"ConvTranspose:dilation=2", {line({1, 2}), pair}, {line({1, 2, 10, 20})}},
      {"ConvTranspose:groups=2",
       {doubles({1, 2, 3, 4}, {2, 2, 1}), doubles({1, 10, 100, 1000}, {2, 2, 1})},
       {doubles({1, 10, 200, 2000, 3, 30, 400, 4000}, {2, 4, 1})}},
      {.word = "ConvTranspose:1:2:bias=false",
       .inputs = {square},
       .outputs = {doubles({1, 3, 2, 4, 10, 6, 3, 7, 4}, {1, 1, 3, 3})},
       .weights = {doubles({1, 1, 1, 1}, {1, 1, 2, 2})}},
      {.word = "ConvTranspose:padding=3", .inputs = {x, pair}, .refusal = {"leave nothing"}},
      {.word = "ConvTranspose", .inputs = {x, doubles({1, 2}, {2, 1, 1})}, .refusal = {"[2, 1, 1]", "1 channels"}},
  };
});

const Cases poolings("pooling", [] {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr Index big = Index{1} << 60;
  const Tensor x = line({1, 5, 3, 2, 4});
  const Tensor planes = doubles({1, 2, 9, 4, 5, 6, 3, 2, 1, 8, 0, 7}, {1, 2, 2, 3});
  const Tensor corner = doubles({7}, {1, 1, 1, 1});
  const Tensor maxima = doubles({5, 9, 8, 7}, {1, 2, 1, 2});
  return std::vector<Case>{
      {"MaxPool:2", {x}, {line({5, 3}), places({1, 2})}},
      {"MaxPool:2:ceil_mode=1", {x}, {line({5, 3, 4}), places({1, 2, 4})}},
      // A fourth window would start in the padding.
      {"MaxPool:2:ceil_mode=1:padding=1", {x}, {line({1, 5, 4}), places({0, 1, 4})}},
      {"MaxPool:2:stride=1:dilation=2:pads=1,0", {x}, {line({5, 3, 5, 4}), places({1, 2, 1, 4})}},
      {"MaxPool:2:auto_pad=SAME_LOWER", {x}, {line({1, 5, 4})}},
      {"MaxPool:2:stride=1", {planes}, {maxima, integers({4, 2, 9, 11}, {1, 2, 1, 2})}},
      {"MaxPool:2:stride=1:storage_order=1", {planes}, {maxima, integers({3, 4, 7, 11}, {1, 2, 1, 2})}},
      {"MaxPool:2:stride=1",
       {planes.to(DType::int32)},
       {maxima.to(DType::int32), integers({4, 2, 9, 11}, {1, 2, 1, 2})}},
      {"MaxPool:2:padding=1", {line({-128, -7, -7}, DType::int8)}, {line({-128, -7}, DType::int8), places({0, 1})}},
      {"MaxPool:2:padding=1",
       {integers({-big, big, big + 1}, {1, 1, 3})},
       {integers({-big, big + 1}, {1, 1, 2}), places({0, 2})}},
      {.word = "MaxPool:2:dilation=2:pads=1,0",
       .inputs = {line({7, -infinity})},
       .outputs = {line({-infinity}), places({1})},
       .differentiable = false},
      {.word = "MaxPool:2:pads=2,0", .inputs = {places({1, 2})}, .refusal = {"only padding"}},
      {.word = "MaxPool:9:stride=2:ceil_mode=1", .inputs = {x}, .refusal = {"[9]", "does not fit"}},

      {"AveragePool:2", {x}, {line({3, 2.5})}},
      {"AveragePool:2:pads=1,0", {x}, {line({0.5, 4, 3})}},
      {"AveragePool:2:pads=1,0:count_include_pad=0", {x}, {line({1, 4, 3})}},
      // The last window holds 4, a cell of padding, and two past it.
      {"AveragePool:4:pads=0,1:ceil_mode=1", {x}, {line({2.75, 2})}},
      {"AveragePool:4:pads=0,1:ceil_mode=1:count_include_pad=0", {x}, {line({2.75, 4})}},
      {"AveragePool:2:stride=1:dilation=3", {x}, {line({1.5, 4.5})}},

      {"LpPool:2:ceil_mode=1", {line({3, -4, 5, 12, -2})}, {line({5, 13, 2})}},
      {"LpPool:3:p=3", {line({3, -4, 5})}, {line({6})}},
      {"LpPool:2:p=1", {line({3, -4})}, {line({7})}},
      {"LpPool:2", {line({0, 0, 3, 4})}, {line({0, 5})}},

      {"MaxUnpool:2", {line({5, -3}), places({1, 2})}, {line({0, 5, -3, 0})}},
      {"MaxUnpool:2:stride=1", {line({5, 5}), places({1, 1})}, {line({0, 5, 0})}},
      {"MaxUnpool:2:stride=1", {line({5, -3, 2}), places({1, 1, 3})}, {line({0, -3, 0, 2})}},
      // The indices count in rows of 3, as MaxPool's did; and then in rows of 2, since a 2 is outside the window there.
      {"MaxUnpool:2:output_shape=1,1,2,3",
       {corner, integers({4}, {1, 1, 1, 1})},
       {doubles({0, 0, 0, 0, 7, 0}, {1, 1, 2, 3})}},
      {"MaxUnpool:2:output_shape=1,1,2,3",
       {corner, integers({2}, {1, 1, 1, 1})},
       {doubles({0, 0, 0, 7, 0, 0}, {1, 1, 2, 3})}},
      {.word = "MaxUnpool:2", .inputs = {line({5}), places({2})}, .refusal = {"outside", "[1, 1, 2]"}},
      {.word = "MaxUnpool:2", .inputs = {line({5}), places({-1})}, .refusal = {"outside", "[1, 1, 2]"}},
      {"Col2Im:image_shape=4:block_shape=2", {doubles({1, 2, 3, 10, 20, 30}, {1, 2, 3})}, {line({1, 12, 23, 30})}},
      {"Col2Im:image_shape=2,2:block_shape=1,2:pads=0,1,0,0:dilation=2",
       {doubles({1, 2, 10, 20}, {1, 2, 2})},
       {doubles({0, 10, 0, 20}, {1, 1, 2, 2})}},
      {.word = "Col2Im:image_shape=5:block_shape=1",
       .inputs = {line({1, 2})},
       .refusal = {"[1, 1, 2]", "[N, C * 1, 5]"}},

      {"GlobalMaxPool", {planes}, {doubles({9, 8}, {1, 2, 1, 1})}},
      {"GlobalAveragePool", {planes}, {doubles({4.5, 3.5}, {1, 2, 1, 1})}},
      {"GlobalLpPool", {line({2, -3, 6})}, {line({7})}},
      {.word = "GlobalAveragePool", .inputs = {doubles({1, 2}, {1, 2})}, .refusal = {"[1, 2]", "spatial"}},
  };
});

TEST(ConvTranspose, OwnsWeightsAsPyTorchDoes) {
  const Operator& entry = operator_named("ConvTranspose");
  const auto weights = entry.weights({1, 4, 5, 5}, entry.complete({{"channels", 8}, {"kernel", 3}, {"groups", 2}}));
  ASSERT_EQ(weights.size(), 2);
  EXPECT_EQ(weights[0].shape, (Shape{4, 4, 3, 3}));
  EXPECT_EQ(weights[1].shape, Shape{8});
  EXPECT_DOUBLE_EQ(weights[0].spread, 1.0 / 6);
  expect_error([&] { entry.weights({1, 4, 5}, entry.complete({{"channels", 8}})); },
               {"kernel is missing", "second input"});
}

}  // namespace
}  // namespace weft
