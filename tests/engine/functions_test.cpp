#include <functional>
#include <limits>
#include <numbers>

#include "engine/devices.h"
#include "engine/dice.h"
#include "tensor/primitives.h"
#include "weft/autograd.h"

namespace weft {
namespace {

using primitive::map;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
std::vector<T> awkward_numbers() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> numbers{
      0, Limits::infinity(), Limits::quiet_NaN(), Limits::max(), Limits::min(), Limits::denorm_min()};
  for (const double number :
       {0.5, 1., 1.5, 2.5, 0.9995, 87., 88.7, 89., 103., 200., 709., 709.7, 710., 745., 746., 39001., 1e10, 1e30}) {
    numbers.push_back(static_cast<T>(number));
  }
  for (int step = -3000; step < 2000; ++step) numbers.push_back(static_cast<T>(std::exp(step * 0.0061)));
  for (std::size_t at = 0, count = numbers.size(); at < count; ++at) numbers.push_back(-numbers[at]);
  return numbers;
}

template <class T>
void expect_libm_values(Function function, long double (*exact)(long double)) {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> numbers = awkward_numbers<T>();
  for (const Device& device : devices_of_every_target(1)) {
    const DeviceScope scope(device);
    const std::vector<T> results =
        map(function, Tensor::from_values(numbers, {numbers.size()})).template to_vector<T>();
    for (std::size_t at = 0; at < numbers.size(); ++at) {
      const auto expected = static_cast<T>(exact(numbers[at]));
      // Near a zero of a sine, the argument's own last digit decides the error.
      const bool periodic = function == Function::sin || function == Function::cos;
      const T scale = std::max(std::abs(expected), periodic ? std::min<T>(std::abs(numbers[at]), T{0.1F}) : 0);
      const bool close = results[at] == expected || (std::isnan(results[at]) && std::isnan(expected)) ||
                         (std::isfinite(expected) &&
                          std::abs(results[at] - expected) <= 4 * Limits::epsilon() * scale + Limits::min());
      ASSERT_TRUE(close) << name_of(function) << "(" << numbers[at] << ") is " << results[at] << ", not " << expected
                         << ", in " << 8 * sizeof(T) << " bits on " << device.description();
    }
  }
}

TEST(Functions, AgreeWithLibmOnOrdinaryAndSpecialValues) {
  using Exact = long double (*)(long double);
  const std::vector<std::pair<Function, Exact>> cases{
      {Function::exp, std::exp},
      {Function::expm1, std::expm1},
      {Function::log, std::log},
      {Function::log1p, std::log1p},
      {Function::sin, std::sin},
      {Function::cos, std::cos},
      {Function::tanh, std::tanh},
      {Function::erf, std::erf},
      {Function::tan, std::tan},
      {Function::asin, std::asin},
      {Function::acos, std::acos},
      {Function::atan, std::atan},
      {Function::sinh, std::sinh},
      {Function::cosh, std::cosh},
      {Function::asinh, std::asinh},
      {Function::acosh, std::acosh},
      {Function::atanh, std::atanh},
      {Function::sqrt, std::sqrt},
      {Function::floor, std::floor},
      {Function::ceil, std::ceil},
      {Function::round, std::nearbyint},
      {Function::abs, std::fabs},
      {Function::sigmoid, [](long double x) { return 1 / (1 + std::exp(-x)); }},
      {Function::relu, [](long double x) { return x < 0 ? 0 : x; }},
  };
  for (const auto& [function, exact] : cases) {
    expect_libm_values<float>(function, exact);
    expect_libm_values<double>(function, exact);
  }
}

TEST(Functions, GeluAndItsSlopeAgreeWithLibm) {
  const std::vector<float> numbers = awkward_numbers<float>();
  for (const Device& device : devices_of_every_target(1)) {
    const DeviceScope scope(device);
    const Tensor x = Tensor::from_values(numbers, {numbers.size()});
    const std::vector<double> values = values_of(map(Function::gelu, x));
    const std::vector<double> slopes = values_of(map(Function::gelu_gradient, Tensor::ones({}), x));
    for (std::size_t at = 0; at < numbers.size(); ++at) {
      const double number = numbers[at];
      const double share = std::erfc(-number / std::sqrt(2.)) / 2;
      const double slope = share + number * std::exp(-number * number / 2) / std::sqrt(2 * std::numbers::pi);
      ASSERT_TRUE(agree({values[at], slopes[at]}, {number * share, slope}, 3e-7))
          << number << " on " << device.description();
    }
  }
}

TEST(Functions, BinaryOnesFollowIeeeOnSpecialValues) {
  const std::vector<double> special{0, -1, 0.5, 2, -3, 1e300, infinity, -infinity, NAN};
  const auto either_nan = [](double a, double b) { return std::isnan(a) || std::isnan(b); };
  const std::vector<std::pair<Function, std::function<double(double, double)>>> cases{
      {Function::power, [](double a, double b) { return std::pow(a, b); }},
      {Function::remainder, [](double a, double b) { return std::fmod(a, b); }},
      {Function::atan2, [](double y, double x) { return std::atan2(y, x); }},
      {Function::divide, std::divides{}},
      {Function::equal, std::equal_to{}},
      {Function::not_equal, std::not_equal_to{}},
      {Function::less, std::less{}},
      {Function::less_equal, std::less_equal{}},
      {Function::maximum, [&](double a, double b) { return either_nan(a, b) ? NAN : std::fmax(a, b); }},
      {Function::minimum, [&](double a, double b) { return either_nan(a, b) ? NAN : std::fmin(a, b); }},
  };
  for (const Device& device : devices_of_every_target(1)) {
    const DeviceScope scope(device);
    const Tensor column = Tensor::from_values(special, {special.size(), 1});
    for (const auto& [function, exact] : cases) {
      std::vector<double> expected;
      for (const double a : special) {
        for (const double b : special) expected.push_back(exact(a, b));
      }
      EXPECT_TRUE(agree(values_of(map(function, column, column.transpose())), expected, 0)) << name_of(function);
    }
  }
}

TEST(Functions, IntegersWrapAndNeverTrap) {
  constexpr Index lowest = std::numeric_limits<Index>::min();
  const Tensor a = Tensor::from_values<Index>({7, -7, 5, lowest}, {4});
  const Tensor b = Tensor::from_values<Index>({2, 2, 0, -1}, {4});
  EXPECT_EQ(map(Function::divide, a, b).to_vector<Index>(), (std::vector<Index>{3, -3, 0, lowest}));
  EXPECT_EQ(map(Function::remainder, a, b).to_vector<Index>(), (std::vector<Index>{1, -1, 0, 0}));
  const Tensor bytes = Tensor::from_values<std::uint8_t>({200, 3}, {2});
  EXPECT_EQ(map(Function::add, bytes, bytes).to_vector<int>(), (std::vector{144, 6}));
}

TEST(Functions, ShiftsPastTheWidthMoveEveryBitOut) {
  const Tensor x = Tensor::from_values<std::int8_t>({-100, 100}, {2, 1});
  const Tensor by = Tensor::from_values<std::int8_t>({1, 7, 8, 64, -1}, {5});
  EXPECT_EQ(map(Function::shift_left, x, by).to_vector<int>(), (std::vector{56, 0, 0, 0, 0, -56, 0, 0, 0, 0}));
  EXPECT_EQ(map(Function::shift_right, x, by).to_vector<int>(), (std::vector{-50, -1, -1, -1, -1, 50, 0, 0, 0, 0}));
  EXPECT_EQ(map(Function::shift_right, x.to(DType::uint8), by.to(DType::uint8)).to_vector<int>(),
            (std::vector{78, 1, 0, 0, 0, 50, 0, 0, 0, 0}));
  EXPECT_THROW(map(Function::shift_left, x, Tensor::ones({})), Error);
}

TEST(Functions, OrdinalsCountFromEitherEndAndAreZeroOutside) {
  using Limits = std::numeric_limits<Index>;
  const Tensor indices = Tensor::from_values<Index>({Limits::min(), -4, -3, -1, 0, 2, 3, Limits::max()}, {8});
  const auto ordinals = [&](double size) {
    return map(Function::ordinal, indices, primitive::scalar(size, indices)).to_vector<int>();
  };
  EXPECT_EQ(ordinals(3), (std::vector{0, 0, 1, 3, 1, 3, 0, 0}));
  EXPECT_EQ(ordinals(0), std::vector(8, 0));
}

TEST(Functions, BitCastsKeepTheBits) {
  const Tensor x = Tensor::from_vector({1, -2.5}, {2});
  EXPECT_EQ(primitive::bit_cast(x, DType::uint32).to_vector<Index>(), (std::vector<Index>{0x3f800000, 0xc0200000}));
  EXPECT_EQ(primitive::bit_cast(x.to(DType::float16), DType::uint16).to_vector<int>(), (std::vector{0x3c00, 0xc100}));
  EXPECT_EQ(primitive::bit_cast(Tensor::from_values<Index>({0x4004000000000000}, {}), DType::float64).item(), 2.5);
  EXPECT_THROW(primitive::bit_cast(x, DType::int64), Error);
}

TEST(Functions, EveryGradientMatchesFiniteDifferences) {
  Dice dice(1);
  for (std::size_t number = 0; number < function_count; ++number) {
    const auto function = static_cast<Function>(number);
    if (is_predicate(function) || needs_integers(function)) continue;
    std::array<Tensor, 3> operands;
    // From 0.1 to 0.4: inside every domain but one, and away from every step.
    const double middle = function == Function::acosh ? 1.25 : 0.25;
    for (Tensor& operand : operands) {
      const Tensor unit = dice.values({7}, DType::float64);
      operand = map(Function::multiply_add, unit, primitive::scalar(0.15, unit), primitive::scalar(middle, unit))
                    .requires_gradients();
    }
    map(function, operands[0], operands[1], operands[2]).backward();
    for (int place = 0; place < arity_of(function); ++place) {
      const auto values_at = [&](double shift) {
        std::array moved = operands;
        moved[place] = map(Function::add, operands[place], primitive::scalar(shift, operands[place]));
        return values_of(map(function, moved[0], moved[1], moved[2]));
      };
      std::vector<double> slopes = values_at(1e-6);
      const std::vector<double> lower = values_at(-1e-6);
      for (std::size_t at = 0; at < slopes.size(); ++at) slopes[at] = (slopes[at] - lower[at]) / 2e-6;
      EXPECT_TRUE(agree(values_of(operands[place].gradients()), slopes, 1e-8))
          << name_of(function) << ", operand " << place;
    }
  }
}

}  // namespace
}  // namespace weft
