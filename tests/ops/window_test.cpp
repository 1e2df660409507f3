#include <numeric>
#include <random>

#include "support/gradient_check.h"
#include "weft/ops/convolution.h"
#include "weft/ops/pooling.h"

namespace weft {
namespace {

/// Every position in a shape, in row-major order.
std::vector<Shape> positions_in(const Shape& shape) {
  std::vector<Shape> positions;
  for (Index flat = 0; flat < shape.elements(); ++flat) {
    Shape position = shape;
    Index rest = flat;
    for (int axis = shape.rank() - 1; axis >= 0; rest /= shape[axis--]) position[axis] = rest % shape[axis];
    positions.push_back(position);
  }
  return positions;
}

Shape with_leading(Index first, Index second, Shape spatial) {
  spatial.insert(0, second);
  spatial.insert(0, first);
  return spatial;
}

/// Random window settings over 1 to 3 axes, and an input size that they fit.
class Geometry {
 public:
  Geometry(unsigned number, bool dilated) : generator_(number) {
    const unsigned axes = 1 + number % 3;
    for (unsigned axis = 0; axis < axes; ++axis) {
      kernel.push_back(draw(1, axes == 3 ? 2 : 4));
      stride.push_back(draw(1, 3));
      dilation.push_back(dilated ? draw(1, 2) : 1);
      padding.push_back(draw(0, kernel.back() / 2));
      const Index reach = (kernel.back() - 1) * dilation.back() + 1;
      size.push_back(reach + draw(0, axes == 3 ? 1 : 4));
      output.push_back((size.back() + 2 * padding.back() - reach) / stride.back() + 1);
    }
  }

  Index draw(Index low, Index high) { return low + static_cast<Index>(generator_()) % (high - low + 1); }

  /// Calls `visit(tap, element)` for each cell of the window at `place` [n, c, …] that lies in `channel` of `x`.
  template <class Visit>
  void visit_window(const Tensor& x, const Shape& place, Index channel, const Visit& visit) const {
    for (const Shape& tap : positions_in(kernel)) {
      Shape source{place[0], channel};
      bool inside = true;
      for (int axis = 0; axis < tap.rank(); ++axis) {
        source.push_back(place[axis + 2] * stride[axis] + tap[axis] * dilation[axis] - padding[axis]);
        inside = inside && source.back() >= 0 && source.back() < size[axis];
      }
      if (inside) visit(tap, x[source]);
    }
  }

  Shape kernel, stride, dilation, padding, size, output;

 private:
  std::mt19937 generator_;
};

Tensor naive_convolution(const Tensor& x, const Tensor& filters, const Tensor& bias, const Geometry& geometry) {
  const Shape shape = with_leading(x.size(0), filters.size(0), geometry.output);
  const Index filters_per_group = filters.size(0) / (x.size(1) / filters.size(1));
  std::vector<double> values;
  for (const Shape& place : positions_in(shape)) {
    double total = bias[{place[1]}];
    for (Index channel = 0; channel < filters.size(1); ++channel) {
      geometry.visit_window(
          x, place, place[1] / filters_per_group * filters.size(1) + channel,
          [&](const Shape& tap, double cell) { total += cell * filters[with_leading(place[1], channel, tap)]; });
    }
    values.push_back(total);
  }
  return doubles(values, shape);
}

Tensor naive_pooling(const Tensor& x, const Geometry& geometry,
                     const std::function<double(const std::vector<double>&)>& fold) {
  const Shape shape = with_leading(x.size(0), x.size(1), geometry.output);
  std::vector<double> values;
  for (const Shape& place : positions_in(shape)) {
    std::vector<double> cells;
    geometry.visit_window(x, place, place[1], [&](const Shape& /*tap*/, double cell) { cells.push_back(cell); });
    values.push_back(fold(cells));
  }
  return doubles(values, shape);
}

void expect_everywhere(const std::function<Tensor(const Tensor&)>& function, const Tensor& x, const Tensor& expected) {
  expect_close(function(x), expected);
  expect_close(compile(function)(x), expected);
  expect_close(function(x.transpose(0, -1).contiguous().transpose(0, -1)), expected);
  EXPECT_EQ(function(x.slice(0, 0, 0)).shape(), expected.slice(0, 0, 0).shape());
}

constexpr unsigned cases = 36;

TEST(Convolution, RandomOptionsMatchNaiveLoopsAndDifferences) {
  for (unsigned number = 0; number < cases; ++number) {
    SCOPED_TRACE(number);
    Geometry geometry(number, true);
    const Index groups = geometry.draw(1, 3);
    const Index inputs = geometry.draw(1, 2);
    const Index outputs = groups * geometry.draw(1, 3);
    const Tensor x = random_doubles(with_leading(geometry.draw(1, 3), groups * inputs, geometry.size));
    const Tensor filters = random_doubles(with_leading(outputs, inputs, geometry.kernel));
    const Tensor bias = random_doubles({outputs});
    const ConvolutionOptions options{.stride = geometry.stride,
                                     .padding = Padding(geometry.padding),
                                     .dilation = geometry.dilation,
                                     .groups = groups};
    const auto convolve = [&](const Tensor& input) { return convolution(input, filters, bias, options); };
    const Tensor expected = naive_convolution(x, filters, bias, geometry);
    expect_everywhere(convolve, x, expected);
    expect_close(convolution(x.to(DType::float32), filters.to(DType::float32), bias.to(DType::float32), options),
                 expected);
    expect_gradients_match_differences([&] { return convolve(x); }, {x, filters, bias});
  }
}

TEST(Convolution, SamePaddingKeepsTheSizeAndPutsAnOddCellAtTheEnd) {
  const Tensor x = doubles({1, 2, 3, 4, 5}, {1, 1, 5});
  expect_close(convolution(x, doubles({1, 10}, {1, 1, 2}), {.padding = Padding::same()}), {21, 32, 43, 54, 5});
  const Tensor three = doubles({1, 10, 100}, {1, 1, 3});
  expect_close(convolution(x, three, {.stride = 2, .padding = Padding::same()}), {210, 432, 54});
  expect_close(convolution(x, three, {.padding = Padding::same(), .dilation = 2}), {310, 420, 531, 42, 53});
}

TEST(Convolution, RefusesWhatDoesNotFit) {
  const Tensor x = Tensor::ones({1, 3, 5, 5});
  const Tensor filters = Tensor::ones({4, 3, 3, 3});
  expect_error([&] { convolution(x, Tensor::ones({4, 2, 3, 3})); }, {"convolution", "[1, 3, 5, 5]", "[4, 2, 3, 3]"});
  expect_error([&] { convolution(x, Tensor::ones({4, 3, 3})); }, {"convolution", "[1, 3, 5, 5]", "[4, 3, 3]"});
  expect_error([&] { convolution(x, Tensor::ones({4, 3, 6, 6})); }, {"convolution", "[1, 3, 5, 5]", "[6, 6]"});
  expect_error([&] { convolution(x, filters, Tensor::ones({3})); }, {"bias [3]", "[4, 3, 3, 3]"});
  expect_error([&] { convolution(x, filters, {.stride = {1, 1, 1}}); }, {"stride", "3 entries", "2 spatial axes"});
  expect_error([&] { convolution(x, filters, {.stride = 0, .padding = Padding::same()}); }, {"stride [0]"});
  expect_error([&] { convolution(x, filters, {.padding = -1}); }, {"padding [-1]"});
  expect_error([&] { convolution(x, filters, {.groups = 0}); }, {"0 group"});
}

TEST(MaxPool, RandomOptionsMatchNaiveLoopsAndDifferences) {
  for (unsigned number = 0; number < cases; ++number) {
    SCOPED_TRACE(number);
    Geometry geometry(number, true);
    const Tensor x = random_doubles(with_leading(geometry.draw(1, 3), geometry.draw(1, 3), geometry.size));
    const auto pool = [&](const Tensor& input) {
      return max_pool(input, geometry.kernel,
                      {.stride = geometry.stride, .padding = geometry.padding, .dilation = geometry.dilation});
    };
    expect_everywhere(pool, x, naive_pooling(x, geometry, [](const auto& cells) { return std::ranges::max(cells); }));
    expect_gradients_match_differences([&] { return pool(x); }, {x});
  }
}

TEST(AveragePool, RandomOptionsMatchNaiveLoopsAndDifferences) {
  for (unsigned number = 0; number < cases; ++number) {
    SCOPED_TRACE(number);
    Geometry geometry(number, false);
    const bool count_padding = number % 2 == 0;
    const Tensor x = random_doubles(with_leading(geometry.draw(1, 3), geometry.draw(1, 3), geometry.size));
    const auto pool = [&](const Tensor& input) {
      return average_pool(input, geometry.kernel,
                          {.stride = geometry.stride, .padding = geometry.padding, .count_padding = count_padding});
    };
    const auto average = [&](const std::vector<double>& cells) {
      const Index count = count_padding ? geometry.kernel.elements() : std::ssize(cells);
      return std::accumulate(cells.begin(), cells.end(), 0.0) / static_cast<double>(count);
    };
    expect_everywhere(pool, x, naive_pooling(x, geometry, average));
    expect_gradients_match_differences([&] { return pool(x); }, {x});
  }
}

TEST(Pooling, TakesEveryOtherWindowOfARowOfAnyLength) {
  for (const DType type : {DType::float32, DType::float64}) {
    for (Index count = 1; count <= 35; ++count) {
      SCOPED_TRACE(count);
      const Tensor x = random_doubles({1, 1, 2 * count + 1}).to(type);
      const std::vector<double> cells = x.to(DType::float64).to_vector<double>();
      std::vector<double> maxima;
      std::vector<double> places;
      std::vector<double> means;
      for (auto first = cells.begin(); first + 1 != cells.end(); first += 2) {
        const auto largest = std::max_element(first, first + 3);
        maxima.push_back(*largest);
        places.push_back(static_cast<double>(largest - cells.begin()));
        means.push_back(std::accumulate(first, first + 3, 0.0) / 3);
      }
      const Shape shape{1, 1, count};
      expect_close(max_pool(x, 3, {.stride = 2}), Tensor::from_values(maxima, shape));
      expect_close(max_pool_indices(x, 3, {.stride = 2}).to(type), Tensor::from_values(places, shape));
      expect_close(average_pool(x, 3, {.stride = 2}), Tensor::from_values(means, shape));
    }
  }
}

TEST(Pooling, StridesByTheWindowAndGivesATieToTheFirst) {
  const Tensor x = doubles({3, 3, 1, 2, 9}, {1, 1, 5}).requires_gradients();
  expect_close(average_pool(x, 2), {3, 1.5});
  expect_close(max_pool(x, 2), {3, 2});
  expect_close(gradients_of(max_pool(x, 2), {x}).front(), {1, 0, 0, 1, 0});
}

TEST(Pooling, RefusesWhatDoesNotFit) {
  const Tensor x = Tensor::ones({1, 1, 4, 4});
  expect_error([&] { max_pool(x, 5); }, {"max_pool", "[5, 5]", "[1, 1, 4, 4]"});
  expect_error([&] { max_pool(x, 2, {.padding = 2}); }, {"max_pool", "half"});
  expect_error([] { average_pool(Tensor::ones({4, 4}), 2); }, {"average_pool", "[4, 4]", "spatial"});
}

}  // namespace
}  // namespace weft
