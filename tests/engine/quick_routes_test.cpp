#include <algorithm>
#include <array>
#include <cmath>

#include "engine/devices.h"
#include "engine/dice.h"
#include "support/expect.h"
#include "tensor/primitives.h"
#include "weft/compile.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/determinant.h"
#include "weft/ops/indexing.h"
#include "weft/ops/product.h"
#include "weft/ops/quantization.h"
#include "weft/ops/reduction.h"
#include "weft/ops/scatter.h"
#include "weft/ops/unpooling.h"

// The routes that make single operators and single rows quick, against plain loops or eager code.
namespace weft {
namespace {

std::vector<Index> numbers_between(Dice& dice, Index count, Index low, Index high) {
  std::vector<Index> numbers(count);
  for (Index& number : numbers) number = dice.between(low, high);
  return numbers;
}

TEST(QuickRoutes, OneRowMeetsPackedWeightsOfAnyWidth) {
  Dice dice(1);
  for (const Device& device : devices_of_every_target(1)) {
    const DeviceScope scope(device);
    for (const Index width : {2, 7, 16, 30, 47, 80, 100, 131, 200}) {
      const DType type = dice.among({DType::float32, DType::float64});
      const Index terms = dice.between(2, 70);
      const Tensor first = dice.values({width, terms}, type);
      const Tensor bias = dice.values({width}, type);
      const Tensor again = dice.values({width, width}, type) / width;
      const auto layers = [&](const Tensor& x) {
        Tensor y = relu(linear(x, first, bias));
        for (int step = 0; step < 3; ++step) y = linear(y, again) + y;
        return y;
      };
      const Tensor row = dice.strided_values({1, terms}, type);
      EXPECT_TRUE(agree(values_of(compile(layers)(row)), values_of(layers(row)), type == DType::float32 ? 1e-5 : 1e-13))
          << terms << " by " << width << " on " << device.description();
    }
  }
}

TEST(QuickRoutes, RowsThatGoPastTheCachesAreWhole) {
  const DeviceScope scope(Device::cpu(Threads::count(3)));
  constexpr Index rows = 1031, columns = 8191;
  const Tensor along = Tensor::arange(columns, DType::float32);
  const Tensor down = Tensor::arange(rows, DType::float32).unsqueeze(1) * columns;
  const auto formula = compile([](const Tensor& a, const Tensor& b) { return maximum(a + b, 0); });
  const Tensor numbers = formula(down.broadcast_to({rows, columns}).contiguous(), along);
  const float* next = numbers.data<float>().data();
  Index wrong = 0;
  for (Index at = 0; at < rows * columns; ++at) wrong += Index{static_cast<Index>(next[at]) != at};
  EXPECT_EQ(wrong, 0);
}

TEST(QuickRoutes, LargeElementGathersAndScattersMatchLoops) {
  Dice dice(2);
  constexpr Index rows = 601, columns = 703, picks = 401;
  const Tensor x = dice.values({rows, columns}, DType::float32);
  const Tensor updates = dice.values({rows, picks}, DType::float32);
  std::vector<Index> places = numbers_between(dice, rows * picks, -columns, columns - 1);
  const std::vector<double> old = values_of(x), sent = values_of(updates);
  std::vector<double> taken, replaced = old, added = old;
  for (Index at = 0; at < rows * picks; ++at) {
    const Index place = at / picks * columns + (places[at] + columns) % columns;
    taken.push_back(old[place]);
    replaced[place] = sent[at];
    added[place] += sent[at];
  }
  const Tensor indices = Tensor::from_values(places, {rows, picks});
  places[rows * picks - 5] = columns;
  const Tensor wrong = Tensor::from_values(places, {rows, picks});
  for (const int workers : {1, 3}) {
    const DeviceScope scope(Device::cpu(Threads::count(workers)));
    const auto take = compile([](const Tensor& a, const Tensor& b) { return gather_elements(a, b, 1); });
    const auto send = compile([&](const Tensor& a, const Tensor& b) {
      return std::vector{scatter_elements(a, b, updates, 1), scatter_elements(a, b, updates, 1, Scattering::add)};
    });
    expect_error([&] { take(x, wrong); }, {"gather_elements", "outside"});
    // The first of these also falls outside the whole array, and the operator's message must still be the one given.
    expect_error([&] { take(x, indices + 2 * columns); }, {"gather_elements", "outside"});
    expect_error([&] { send(x, indices - 2 * columns); }, {"scatter_elements", "outside"});
    expect_error([&] { primitive::scatter(Reduction::sum, updates, indices, 0, rows * columns); }, {"outside"});
    EXPECT_TRUE(agree(values_of(take(x, indices)), taken, 0));
    const std::vector<Tensor> results = send(x, indices);
    EXPECT_TRUE(agree(values_of(results[0]), replaced, 0));
    EXPECT_TRUE(agree(values_of(results[1]), added, 1e-6));
  }
}

TEST(QuickRoutes, TheLastElementThatIsUnpooledToAPlaceStays) {
  Dice dice(4);
  const Shape shape{3, 7, 61, 59};
  const Index size = 4 * shape.elements();
  const std::vector<Index> places = numbers_between(dice, shape.elements(), 0, size - 1);
  const Tensor indices = Tensor::from_values(places, shape);
  for (const int workers : {1, 2, 3}) {
    const DeviceScope scope(Device::cpu(Threads::count(workers)));
    const Tensor x = dice.strided_values(shape, workers == 2 ? DType::float64 : DType::float32);
    const std::vector<double> sent = values_of(x);
    std::vector<double> expected(size);
    for (std::size_t at = 0; at < sent.size(); ++at) expected[places[at]] = sent[at];
    const auto unpool = [](const Tensor& a, const Tensor& b) { return max_unpool(a, b, 2); };
    EXPECT_TRUE(agree(values_of(unpool(x, indices)), expected, 0));
    EXPECT_TRUE(agree(values_of(compile(unpool)(x, indices)), expected, 0));
  }
}

TEST(QuickRoutes, ProductsOfBytesMatchLoops) {
  Dice dice(5);
  for (int round = 0; round < 24; ++round) {
    const DeviceScope scope(Device::cpu(Threads::count(1 + round % 3)));
    const Index batches = dice.among({1, 1, 3});
    const Index rows = round == 0 ? 611 : dice.between(9, 70);
    const Index terms = round == 0 ? 258 : dice.between(30, 600);
    const Index columns = dice.between(30, 210);
    // The first round has the largest sums that float32 holds.
    const std::vector<Index> left = numbers_between(dice, batches * rows * terms, 0, round == 0 ? 0 : 255);
    const std::vector<Index> right = numbers_between(dice, terms * columns, -128, round == 0 ? -128 : 127);
    const Index left_zero = round == 0 ? 255 : dice.between(0, 255);
    const Index right_zero = round == 0 ? 127 : dice.between(-128, 127);
    std::vector<Index> expected(batches * rows * columns);
    for (Index at = 0; at < std::ssize(expected); ++at) {
      for (Index term = 0; term < terms; ++term)
        expected[at] +=
            (left[at / columns * terms + term] - left_zero) * (right[term * columns + at % columns] - right_zero);
    }
    const Tensor a = Tensor::from_values(left, {batches, rows, terms}).to(DType::uint8);
    const Tensor b = Tensor::from_values(right, {terms, columns}).to(DType::int8);
    const auto multiply = [&](const Tensor& x, const Tensor& y) {
      return matmul_integer(x, y, primitive::scalar(static_cast<double>(left_zero), x),
                            primitive::scalar(static_cast<double>(right_zero), y));
    };
    SCOPED_TRACE(testing::Message() << batches << " of " << rows << " by " << terms << " by " << columns);
    EXPECT_EQ(multiply(a, b).to_vector<Index>(), expected);
    EXPECT_EQ(compile(multiply)(a, b.transpose().contiguous().transpose()).to_vector<Index>(), expected);
    EXPECT_EQ(compile([&](const Tensor& x) { return multiply(x, b); })(a).to_vector<Index>(), expected);
  }
}

TEST(QuickRoutes, QuantizingMatchesALoop) {
  Dice dice(6);
  for (const Device& device : devices_of_every_target(2)) {
    const DeviceScope scope(device);
    for (const Index count : {5, 131, 70'001}) {
      // Odd numbers fall halfway, and an odd zero point shows whether it was added before the rounding.
      const std::vector<Index> numbers = numbers_between(dice, count, -400, 400);
      std::vector<Index> expected(count);
      std::ranges::transform(numbers, expected.begin(), [](Index number) {
        return std::clamp<Index>(std::llrint(static_cast<double>(number) / 2) + 101, 0, 255);
      });
      const Tensor x = Tensor::from_values(numbers, {count}).to(DType::float32);
      const Tensor zero_point = primitive::scalar(101, x).to(DType::uint8);
      const auto quantize = [&](const Tensor& values, const Tensor& scale) {
        return quantize_linear(values, scale, zero_point);
      };
      EXPECT_EQ(compile(quantize)(x, primitive::scalar(2, x)).to_vector<Index>(), expected);
    }
  }
}

TEST(QuickRoutes, RunsOfIndicesMoveAsSingleOnesDo) {
  Dice dice(3);
  constexpr Index size = 90;
  std::vector<Index> places;
  for (int run = 0; run < 40; ++run) {
    const Index start = dice.below(size);
    const Index end = std::min(start + dice.among({1, 3, 8, 37}), size);
    for (Index place = start; place < end; ++place) places.push_back(place);
  }
  const Index count = std::ssize(places);
  const Tensor indices = integers(places);
  for (const Index lines : {2, 5, 8, 9}) {
    const Tensor table = dice.values({lines, size}, DType::float32);
    const std::vector<double> cells = values_of(table);
    std::vector<double> taken, sums(cells.size());
    for (Index at = 0; at < lines * count; ++at) {
      const Index cell = at / count * size + places[at % count];
      sums[cell] += taken.emplace_back(cells[cell]);
    }
    const Tensor gathered = primitive::gather(table, indices, 1);
    EXPECT_TRUE(agree(values_of(gathered), taken, 0));
    EXPECT_TRUE(agree(values_of(primitive::gather(table.transpose().contiguous(), indices, 0).transpose()), taken, 0));
    EXPECT_TRUE(agree(values_of(primitive::scatter(Reduction::sum, gathered, indices, 1, size)), sums, 1e-6));
    expect_error([&] { primitive::gather(table, Tensor::arange(size) + 1, 1); }, {"outside"});
  }
}

TEST(QuickRoutes, EveryOtherElementIsCopiedAndExtremesPassNanOn) {
  for (const Device& device : devices_of_every_target(1)) {
    const DeviceScope scope(device);
    for (const Index count : {5, 17, 32, 333}) {
      const Tensor numbers = Tensor::arange(2 * count - 1, DType::float32);
      expect_close(numbers.slice(0, 0, 2 * count, 2).contiguous(), Tensor::arange(count, DType::float32) * 2, 0);
    }
    std::vector<double> line(301, 1);
    line[7] = infinity;
    line[200] = -infinity;
    expect_close(max(doubles(line).to(DType::float32)), {infinity});
    line[7] = -3;
    line[200] = 2;
    expect_close(min(doubles(line).to(DType::float32)), {-3});
    line[100] = not_a_number;
    expect_close(max(doubles(line).to(DType::float32)), {not_a_number});
  }
}

TEST(QuickRoutes, DeterminantsOfShuffledTrianglesAreTheirDiagonals) {
  Dice dice(4);
  constexpr Index size = 5;
  for (const Index count : {3, 40, 1027}) {
    std::vector<double> cells = values_of(dice.values({count, size, size}, DType::float64));
    std::vector<double> expected(count, 1);
    for (Index matrix = 0; matrix < count; ++matrix) {
      double* first = &cells[matrix * size * size];
      for (Index row = 0; row < size; ++row) {
        std::fill(first + row * size + row + 1, first + (row + 1) * size, 0);
        expected[matrix] *= first[row * size + row];
      }
      std::swap_ranges(first, first + size, first + dice.between(1, size - 1) * size);
      expected[matrix] *= -1;
    }
    const Tensor matrices = doubles(cells, {count, size, size});
    expect_close(compile([](const Tensor& x) { return determinant(x); })(matrices), expected);
  }
}

TEST(QuickRoutes, IntegerConvolutionsStayExactBesideOtherProducts) {
  Dice dice(5);
  constexpr Index side = 18, results = 32;
  for (const Index channels : {28, 61}) {
    const std::vector<Index> cells = numbers_between(dice, channels * side * side, 200, 255);
    const std::vector<Index> weights = numbers_between(dice, results * channels * 9, 200, 255);
    std::vector<Index> expected(results * 16 * 16);
    for (Index at = 0; at < std::ssize(expected); ++at) {
      const Index* filter = &weights[at / 256 * channels * 9];
      const Index* corner = &cells[at / 16 % 16 * side + at % 16];
      for (Index term = 0; term < channels * 9; ++term)
        expected[at] += filter[term] * corner[term / 9 * side * side + term / 3 % 3 * side + term % 3];
    }
    const Tensor filters = Tensor::from_values(weights, {results, channels, 3, 3}).to(DType::uint8);
    const auto both = compile([&](const Tensor& x) {
      return std::vector{convolution_integer(x, filters), convolution_integer(x - 1, filters)};
    });
    EXPECT_EQ(both(Tensor::from_values(cells, {1, channels, side, side}).to(DType::uint8))[0].to_vector<Index>(),
              expected);
  }
}

}  // namespace
}  // namespace weft
