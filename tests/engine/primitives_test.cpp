#include "tensor/primitives.h"

#include <numeric>

#include "engine/devices.h"
#include "engine/dice.h"
#include "weft/autograd.h"
#include "weft/compile.h"

// Each primitive against a loop written straight from its definition, on odd sizes and strided views.
namespace weft {
namespace {

using namespace primitive;

template <class Visit>
void for_each_position(const Shape& shape, Visit visit) {
  Shape position = Shape::filled(shape.rank(), 0);
  for (Index left = shape.elements(); left > 0; --left) {
    visit(position);
    for (int axis = shape.rank() - 1; axis >= 0 && ++position[axis] == shape[axis]; --axis) position[axis] = 0;
  }
}

Index number_of(const Shape& position, const Shape& shape) {
  Index number = 0;
  for (int axis = 0; axis < shape.rank(); ++axis)
    number = number * shape[axis] + (shape[axis] == 1 ? 0 : position[axis]);
  return number;
}

/// Reads by position, which no kernel has a hand in.
std::vector<double> read_directly(const Tensor& tensor) {
  std::vector<double> values;
  for_each_position(tensor.shape(), [&](const Shape& position) { values.push_back(tensor[position]); });
  return values;
}

/// Runs a seeded case on each instruction set in turn, in both floating-point types.
template <class Case>
void for_many_cases(int count, Case run) {
  const std::vector<Device> devices = devices_of_every_target(3);
  for (int number = 0; number < count && !testing::Test::HasFailure(); ++number) {
    const Device& device = devices[number % devices.size()];
    SCOPED_TRACE(testing::Message() << "case " << number << " on " << device.description());
    const DeviceScope scope(device);
    Dice dice(number);
    const bool wide = dice.one_in(2);
    run(dice, wide ? DType::float64 : DType::float32, wide ? 1e-13 : 2e-5);
  }
}

void expect_product(Dice& dice, DType type, double tolerance, const Shape& sizes, bool groups_innermost = false) {
  const auto [groups, rows, columns, terms] = std::array{sizes[0], sizes[1], sizes[2], sizes[3]};
  const auto draw = [&](const Shape& shape) {
    const Tensor values = dice.strided_values(shape, type);
    return groups_innermost ? values.permute({1, 2, 0}).clone().permute({2, 0, 1}) : values;
  };
  const Tensor a = draw({groups, rows, terms});
  const Tensor b = draw({groups, terms, columns});
  const std::vector<double> left = read_directly(a);
  const std::vector<double> right = read_directly(b);
  std::vector<double> expected(groups * rows * columns);
  double* sum = expected.data();
  for (Index row = 0; row < groups * rows; ++row) {
    for (Index column = 0; column < columns; ++column, ++sum) {
      const double* across = left.data() + row * terms;
      const Index down = row / rows * terms * columns + column;
      for (Index term = 0; term < terms; ++term) *sum += across[term] * right[down + term * columns];
    }
  }
  EXPECT_TRUE(agree(read_directly(contract("mm", a, "gmk", b, "gkn", "gmn")), expected, tolerance)) << sizes;
}

TEST(Primitives, SmallProductsMatchTheirDefinition) {
  for_many_cases(300, [](Dice& dice, DType type, double tolerance) {
    const auto size = [&] { return dice.one_in(3) ? dice.between(0, 3) : dice.between(1, 40); };
    expect_product(dice, type, tolerance, {dice.between(1, 3), size(), size(), size()});
  });
}

TEST(Primitives, ProductsThatLieSideBySideMatchTheirDefinition) {
  for_many_cases(60, [](Dice& dice, DType type, double tolerance) {
    const Shape sizes{16 * dice.between(1, 3), dice.between(1, 14), dice.between(1, 14), dice.between(1, 100)};
    expect_product(dice, type, tolerance, sizes, true);
  });
}

TEST(Primitives, TheCheckForFinitenessFindsAnyOneElement) {
  for_many_cases(200, [](Dice& dice, DType type, double /*tolerance*/) {
    std::vector<double> values(dice.between(1, 70), -3e38);
    const auto check = compile([](const Tensor& x) {
      require_finite(x, "not finite");
      return x;
    });
    check(Tensor::from_values(values, {values.size()}).to(type));
    values[dice.below(static_cast<int>(values.size()))] = dice.among<double>({NAN, INFINITY, -INFINITY});
    EXPECT_THROW(check(Tensor::from_values(values, {values.size()}).to(type)), Error);
  });
}

TEST(Primitives, ProductsOfManyBlocksMatchTheirDefinition) {
  for_many_cases(24, [](Dice& dice, DType type, double tolerance) {
    expect_product(dice, type, tolerance,
                   dice.among<Shape>({{1, 401, 45, 410}, {1, 9, 700, 390}, {1, 3, 5, 9001}, {1, 211, 209, 171}}));
  });
}

TEST(Primitives, ReductionsMatchTheirDefinition) {
  for_many_cases(200, [](Dice& dice, DType type, double tolerance) {
    Shape shape;
    for (Index rank = dice.between(0, 3); rank > 0; --rank) shape.push_back(dice.between(1, 19));
    shape.insert(dice.below(shape.rank() + 1), dice.between(1, 30000 / shape.elements()));
    const auto axes = static_cast<AxisSet>(dice.between(0, all_axes(shape.rank())));
    const Reduction reduction = dice.among({Reduction::sum, Reduction::maximum, Reduction::minimum});
    Tensor x = dice.strided_values(shape, type);
    if (dice.one_in(4)) x = map(Function::multiply, x, scalar(100, x)).to(DType::int16);
    const Tensor result = reduce(reduction, x, axes);
    const std::vector<double> values = read_directly(x);
    std::vector<double> expected(result.elements(), reduction == Reduction::sum ? 0 : NAN);
    for_each_position(shape, [&](const Shape& position) {
      double& total = expected[number_of(position, result.shape())];
      const double value = values[number_of(position, shape)];
      if (reduction == Reduction::sum) total += value;
      if (reduction != Reduction::sum)
        total = reduction == Reduction::maximum ? std::fmax(total, value) : std::fmin(total, value);
    });
    EXPECT_TRUE(agree(read_directly(result), expected, tolerance)) << shape << " over " << axes;
  });
}

TEST(Primitives, MapsBroadcastAsNumPyDoes) {
  for_many_cases(200, [](Dice& dice, DType type, double tolerance) {
    Shape shape;
    for (Index rank = dice.between(0, 3); rank > 0; --rank) shape.push_back(dice.between(1, 13));
    shape.insert(dice.below(shape.rank() + 1), dice.between(0, 6000 / shape.elements()));
    std::array<Tensor, 3> operands;
    for (Tensor& operand : operands) {
      Shape own = shape;
      for (Index& size : own) size = dice.one_in(3) ? 1 : size;
      operand = dice.strided_values(own, type);
    }
    const Tensor result = map(Function::multiply_add, operands[0], operands[1], operands[2]);
    const std::array values{read_directly(operands[0]), read_directly(operands[1]), read_directly(operands[2])};
    std::vector<double> expected;
    for_each_position(result.shape(), [&](const Shape& position) {
      const auto of = [&](int place) { return values[place][number_of(position, operands[place].shape())]; };
      expected.push_back(of(0) * of(1) + of(2));
    });
    EXPECT_TRUE(agree(read_directly(result), expected, tolerance)) << shape;
  });
}

TEST(Primitives, GatherTakesSlicesOfEveryType) {
  for_many_cases(100, [](Dice& dice, DType /*type*/, double /*tolerance*/) {
    const Shape shape{dice.between(1, 9), dice.between(1, 20), dice.between(1, 9)};
    const DType type = dice.among({DType::float32, DType::float64, DType::float16, DType::int8, DType::int64});
    const Tensor unit = dice.strided_values(shape, DType::float32);
    const Tensor x = map(Function::multiply, unit, scalar(100, unit)).to(type);
    const int axis = dice.below(3);
    std::vector<int> indices(dice.between(0, 70));
    for (int& index : indices) index = dice.below(shape[axis]);
    const Tensor result = gather(x, Tensor::from_values(indices, {indices.size()}), axis);
    std::vector<double> expected;
    for_each_position(result.shape(), [&](Shape position) {
      position[axis] = indices[position[axis]];
      expected.push_back(x[position]);
    });
    EXPECT_EQ(read_directly(result), expected);
  });
}

TEST(Primitives, GatherRefusesAnIndexOutsideTheAxis) {
  for (const int index : {-1, 3})
    EXPECT_THROW(gather(Tensor::ones({3, 2}), Tensor::from_values<int>({0, index}, {2}), 0), Error);
}

Tensor whole_numbers(Dice& dice, const Shape& shape, double largest, DType type) {
  const Tensor unit = dice.strided_values(shape, DType::float32);
  return map(Function::round, map(Function::multiply, unit, scalar(largest, unit))).to(type);
}

double folded(Reduction reduction, double total, double value) {
  if (reduction == Reduction::sum) return total + value;
  if (reduction == Reduction::product) return total * value;
  return reduction == Reduction::maximum ? std::max(total, value) : std::min(total, value);
}

TEST(Primitives, ScansAndProductsMatchTheirDefinition) {
  for_many_cases(100, [](Dice& dice, DType type, double tolerance) {
    Shape shape{dice.between(0, 5), dice.between(1, 9)};
    shape.insert(dice.below(3), dice.between(1, 600));
    const int axis = dice.below(3);
    const bool reverse = dice.one_in(2);
    const Reduction reduction = dice.among({Reduction::sum, Reduction::product});
    Tensor x = dice.strided_values(shape, type);
    if (reduction == Reduction::product) x = map(Function::multiply_add, x, scalar(0.1, x), scalar(-1, x));
    if (dice.one_in(4)) x = whole_numbers(dice, shape, 1.2, DType::int16);
    std::vector<double> expected(shape.elements());
    std::vector<double> totals;
    Shape lines = shape;
    lines[axis] = 1;
    for_each_position(lines, [&](Shape position) {
      double total = reduction == Reduction::product ? 1 : 0;
      for (Index step = 0; step < shape[axis]; ++step) {
        position[axis] = reverse ? shape[axis] - 1 - step : step;
        expected[number_of(position, shape)] = total = folded(reduction, total, x[position]);
      }
      totals.push_back(total);
    });
    EXPECT_TRUE(agree(read_directly(scan(reduction, x, axis, reverse)), expected, tolerance)) << shape << axis;
    EXPECT_TRUE(agree(read_directly(reduce(reduction, x, axis_bit(axis))), totals, tolerance)) << shape << axis;
  });
}

TEST(Primitives, SortingIsStableWithNaNLargest) {
  for_many_cases(60, [](Dice& dice, DType /*type*/, double /*tolerance*/) {
    const Shape shape{dice.between(0, 4), dice.between(1, 200), dice.between(1, 20)};
    const DType type =
        dice.among({DType::float32, DType::float64, DType::float16, DType::int8, DType::uint64, DType::boolean});
    // Dividing by zero brings in both zeros, both infinities and NaN.
    const Tensor x = map(Function::divide, whole_numbers(dice, shape, 4, type), whole_numbers(dice, shape, 2, type));
    const int axis = dice.below(3);
    const bool descending = dice.one_in(2);
    const Tensor order = sort_order(x, axis, descending);
    Shape lines = shape;
    lines[axis] = 1;
    for_each_position(lines, [&](Shape position) {
      std::vector<std::pair<bool, double>> keys;
      std::vector<double> actual;
      for (; position[axis] < shape[axis]; ++position[axis]) {
        keys.emplace_back(std::isnan(x[position]), std::isnan(x[position]) ? 0 : x[position]);
        actual.push_back(order[position]);
      }
      std::vector<int> expected(keys.size());
      std::iota(expected.begin(), expected.end(), 0);
      std::ranges::stable_sort(expected,
                               [&](int a, int b) { return descending ? keys[b] < keys[a] : keys[a] < keys[b]; });
      ASSERT_TRUE(agree(actual, {expected.begin(), expected.end()}, 0)) << shape << axis;
    });
  });
}

TEST(Primitives, ScatterFoldsSlicesIntoTheIdentity) {
  for_many_cases(100, [](Dice& dice, DType type, double tolerance) {
    const Shape shape{dice.between(0, 9), dice.between(1, 20), dice.between(1, 9)};
    const Reduction reduction =
        dice.among({Reduction::sum, Reduction::product, Reduction::maximum, Reduction::minimum});
    const Tensor slices = whole_numbers(dice, shape, 2, dice.one_in(3) ? DType::int32 : type);
    const int axis = dice.below(3);
    const Index size = dice.between(1, 9);
    std::vector<int> indices(shape[axis]);
    for (int& index : indices) index = dice.below(size);
    const Tensor result = scatter(reduction, slices, Tensor::from_values(indices, {indices.size()}), axis, size);
    std::vector<double> expected(result.elements(), scalar(identity_of(reduction), slices).item());
    for_each_position(shape, [&](Shape position) {
      const double value = slices[position];
      position[axis] = indices[position[axis]];
      double& total = expected[number_of(position, result.shape())];
      total = folded(reduction, total, value);
    });
    EXPECT_TRUE(agree(read_directly(result), expected, tolerance)) << shape << axis;
  });
  EXPECT_THROW(scatter(Reduction::sum, Tensor::ones({2}), Tensor::from_values<int>({0, -1}, {2}), 0, 3), Error);
  EXPECT_THROW(scatter(Reduction::sum, Tensor::ones({3}), Tensor::arange(2), 0, 3), Error);
}

TEST(Primitives, GradientsOfFoldsAreRightAtZeros) {
  // The rows have no zero, one and two.
  const Tensor x = Tensor::from_values<double>({2, -3, 0.5, 4, 1.5, 0, -2, 3, 5, 0, 7, 0}, {3, 4}).requires_gradients();
  const Tensor places = Tensor::from_values<int>({1, 0, 0, 1}, {4});
  using Fold = std::function<Tensor(const Tensor&)>;
  std::vector<Fold> folds{[](const Tensor& y) { return reduce(Reduction::product, y, 0b10); }};
  for (const Reduction reduction : {Reduction::sum, Reduction::product}) {
    for (const bool reverse : {false, true})
      folds.emplace_back([=](const Tensor& y) { return scan(reduction, y, 1, reverse); });
  }
  for (const Reduction reduction : {Reduction::sum, Reduction::product, Reduction::maximum, Reduction::minimum}) {
    folds.emplace_back([=](const Tensor& y) { return scatter(reduction, y, places, 1, 2); });
  }
  for (const Fold& fold : folds) {
    const Tensor weights = Dice(1).values(fold(x).shape(), DType::float64);
    const auto score = [&](const Tensor& y) {
      return reduce(Reduction::sum, map(Function::multiply, fold(y), weights), 0b11);
    };
    std::vector<double> slopes;
    for (Index at = 0; at < x.elements(); ++at) {
      const auto score_after = [&](double shift) {
        std::vector<double> moved = values_of(x);
        moved[at] += shift;
        return score(Tensor::from_values(moved, x.shape())).item();
      };
      slopes.push_back((score_after(1e-6) - score_after(-1e-6)) / 2e-6);
    }
    EXPECT_TRUE(agree(values_of(gradients_of(score(x), {x})[0]), slopes, 1e-8)) << "fold " << &fold - folds.data();
  }
}

TEST(Primitives, LongFloat32SumsKeepTheirDigits) {
  const Tensor tenths = Tensor::from_scalar(0.1, {1}).broadcast_to({10'000'000, 3});
  EXPECT_NEAR(reduce(Reduction::sum, tenths, 0b11).item(), 3e6, 3);
  EXPECT_NEAR((reduce(Reduction::sum, tenths, 0b01)[{0, 2}]), 1e6, 3);
  EXPECT_NEAR((scan(Reduction::sum, tenths.slice(0, 0, 1'000'000), 0)[{999'999, 2}]), 1e5, 0.01);
}

TEST(Primitives, ExtremesPassOnNaN) {
  for (const Device& device : devices_of_every_target(1)) {
    const DeviceScope scope(device);
    for (int place = 0; place < 36; ++place) {
      std::vector<float> numbers(36, 1);
      numbers[place] = NAN;
      const Tensor x = Tensor::from_vector(numbers, {1, 1, 2, 18});
      EXPECT_TRUE(std::isnan(reduce(Reduction::maximum, x, 0b1111).item()));
      EXPECT_TRUE(std::isnan(reduce(Reduction::minimum, x, 0b0100)[{0, 0, 0, place % 18}]));
      EXPECT_TRUE(std::isnan(pool("pool", Reduction::maximum, x, {2, 18}, {1, 1}, {1, 1}).item()));
    }
  }
}

}  // namespace
}  // namespace weft
