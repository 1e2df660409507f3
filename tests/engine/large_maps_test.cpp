#include <functional>

#include "core/element.h"
#include "engine/devices.h"
#include "engine/dice.h"
#include "tensor/primitives.h"
#include "weft/compile.h"

// The routes that only long runs and large arrays take.
namespace weft {
namespace {

using Operands = std::span<const Tensor>;

Tensor compiled_result(const std::function<Tensor(Operands)>& formula, const std::vector<Tensor>& operands) {
  return CompiledFunction([&](Operands given) { return std::vector{formula(given)}; })(operands).front();
}

Tensor squared_distances(Operands given) {
  const Tensor squares = primitive::map(Function::squared_difference, given[0], given[1]);
  return primitive::reduce(Reduction::sum, squares, axis_bit(squares.rank() - 1));
}

TEST(LargeMaps, FusedFunctionsGiveTheBitsOfSeparateOnes) {
  using enum Function;
  Dice dice(1);
  for (const Device& device : devices_of_every_target(1)) {
    const DeviceScope scope(device);
    for (int seed = 0; seed < 20; ++seed) {
      const Index columns = dice.between(100, 1300);
      std::vector<float> numbers = dice.values({3, columns}, DType::float32).to_vector<float>();
      for (const float special : {NAN, INFINITY, -INFINITY, 0.F}) numbers[dice.below(3 * columns)] = special;
      const std::vector operands{Tensor::from_vector(numbers, {3, columns}), dice.values({columns}, DType::float32),
                                 dice.values({3, 1}, DType::float32), dice.values({}, DType::float32)};
      const auto formula = [seed](Operands given) {
        Dice choices(seed);
        std::vector values(given.begin(), given.end());
        Tensor last = values[0];
        for (int step = 0; step < 20; ++step) {
          const Function function = choices.among({negate, tanh, sigmoid, exp, round, add, subtract, multiply, divide,
                                                   minimum, maximum, less, not_equal, select, multiply_add, sin});
          std::array<Tensor, 3> arguments;
          for (Tensor& argument : arguments) argument = values[choices.below(std::ssize(values))];
          arguments[choices.below(arity_of(function))] = last;
          last = values.emplace_back(
              primitive::map(function, arguments[0], arguments[1], arguments[2]).to(DType::float32));
        }
        return last;
      };
      ASSERT_TRUE(agree(values_of(compiled_result(formula, operands)), values_of(formula(operands)), 0))
          << "seed " << seed << " on " << device.description();
    }
  }
}

TEST(LargeMaps, RowsThatGoThroughSeveralKernelsInSlicesStayRight) {
  Dice dice(2);
  const auto centred_shares = [](Operands given) {
    const Tensor grown = primitive::map(
        Function::exp,
        primitive::map(Function::subtract, given[0], primitive::reduce(Reduction::maximum, given[0], 0b10)));
    const Tensor shares = primitive::map(Function::divide, grown, primitive::reduce(Reduction::sum, grown, 0b10));
    // This sum crosses the rows, so it has to wait for every slice.
    return primitive::map(Function::subtract, shares, primitive::reduce(Reduction::maximum, shares, 0b01));
  };
  for (const int workers : {1, 3}) {
    const DeviceScope scope(Device::cpu(Threads::count(workers)));
    for (const Shape& shape : {Shape{1401, 2333}, Shape{367, 9001}}) {
      const std::vector operands{dice.values(shape, DType::float32)};
      EXPECT_TRUE(
          agree(values_of(compiled_result(centred_shares, operands)), values_of(centred_shares(operands)), 1e-8));
    }
  }
}

TEST(LargeMaps, SumsOfSquaredDifferencesMatchTheirDefinition) {
  Dice dice(3);
  for (const Device& device : devices_of_every_target(2)) {
    const DeviceScope scope(device);
    for (int round = 0; round < 8; ++round) {
      const DType type = dice.among({DType::float32, DType::float64});
      const Index rows = dice.between(1, 11);
      const Index columns = dice.between(1, 200);
      const Index terms = dice.among({2, 20, 300});
      const std::vector operands{dice.strided_values({2, rows, 1, terms}, type),
                                 dice.strided_values({2, 1, columns, terms}, type)};
      const std::vector<double> a = values_of(operands[0]);
      const std::vector<double> b = values_of(operands[1]);
      std::vector<double> expected(2 * rows * columns);
      for (Index at = 0; at < std::ssize(expected) * terms; ++at) {
        const Index pair = at / terms;
        const Index column = pair / (rows * columns) * columns + pair % columns;
        expected[pair] += std::pow(a[pair / columns * terms + at % terms] - b[column * terms + at % terms], 2);
      }
      EXPECT_TRUE(agree(values_of(compiled_result(squared_distances, operands)), expected, 2e-6))
          << device.description();
    }
  }
}

TEST(LargeMaps, DistancesThatOutgrowTheCachesAreWhole) {
  const DeviceScope scope(Device::cpu(Threads::count(2)));
  constexpr Index side = 2904;
  const Tensor points =
      Tensor::arange(side, DType::float32).reshape({side, 1, 1}).broadcast_to({side, 1, 2}).contiguous();
  const Tensor sums = compiled_result(squared_distances, {points, points.reshape({side, 2})});
  Index wrong = 0;
  for (Index at = 0; const float sum : sums.data<float>()) {
    wrong += Index{static_cast<Index>(sum) != 2 * (at / side - at % side) * (at / side - at % side)};
    ++at;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(LargeMaps, ChoosingTheFirstPlacesAgreesWithSorting) {
  Dice dice(4);
  std::vector<float> numbers(std::size_t{90} * 70);
  for (float& number : numbers)
    number = dice.one_in(9) ? dice.among({NAN, INFINITY, -0.F}) : static_cast<float>(dice.between(-9, 9));
  for (const DType type : {DType::float32, DType::float16, DType::int8, DType::boolean}) {
    const std::vector operands{Tensor::from_vector(numbers, {90, 70}).to(type)};
    for (int round = 0; round < 8; ++round) {
      const auto first = [round](Operands given) {
        return primitive::sort_order(given[0], round % 2, round / 2 % 2 == 1).slice(round % 2, 0, round < 4 ? 1 : 17);
      };
      EXPECT_EQ(values_of(compiled_result(first, operands)), values_of(first(operands))) << round;
    }
  }
}

TEST(LargeMaps, LongCastsConvertAsSingleElementsDo) {
  std::vector<float> numbers{NAN,      INFINITY,   -INFINITY, 65519.F, 65520.F,
                             0x1p-25F, 0x1.8p-24F, 2049.F,    0x1p31F, 0x1p63F};
  for (int step = -150; step < 150; ++step) numbers.push_back(std::pow(-1.4F, static_cast<float>(step)));
  for (int number = 0; number <= static_cast<int>(DType::float64); ++number) {
    const auto type = static_cast<DType>(number);
    std::vector<double> expected;
    with_element_type(type, [&]<class T>(T /*element*/) {
      for (const float value : numbers) expected.push_back(convert<float>(convert<T>(value)));
    });
    const std::vector<double> results =
        values_of(Tensor::from_vector(numbers, {numbers.size()}).to(type).to(DType::float32));
    for (std::size_t at = 0; at < numbers.size(); ++at)
      ASSERT_TRUE(agree({results[at]}, {expected[at]}, 0)) << numbers[at] << " as " << name_of(type);
  }
}

TEST(LargeMaps, AnglesAgreeWithLibmInEveryQuadrant) {
  const std::vector<float> sides{0,  -0.F, 1e-38F, -3e-5F, 0.3F,     -0.7F,     1,
                                 -1, 2.5F, -40,    3e38F,  INFINITY, -INFINITY, NAN};
  for (const Device& device : devices_of_every_target(1)) {
    const DeviceScope scope(device);
    const Tensor column = Tensor::from_vector(sides, {sides.size(), 1});
    std::vector<double> expected;
    for (const double y : sides) {
      for (const double x : sides) expected.push_back(std::atan2(y, x));
    }
    EXPECT_TRUE(agree(values_of(primitive::map(Function::atan2, column, column.transpose())), expected, 2e-7));
  }
}

}  // namespace
}  // namespace weft
