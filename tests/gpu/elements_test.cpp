#include <cstring>
#include <limits>

#include "core/element.h"
#include "engine/devices.h"
#include "gpu/adapters.h"
#include "tensor/primitives.h"
#include "weft/weft.h"

namespace weft {
namespace {

using Tensors = std::vector<Tensor>;
using Limits = std::numeric_limits<double>;

std::vector<double> awkward_numbers() {
  // Among them are ties and edges of float16, and the edges of each integer type.
  std::vector<double> numbers{0,
                              0.5,
                              1,
                              1.5,
                              2.5,
                              3,
                              6e-8,
                              2.9802322387695312e-8,
                              6.1e-5,
                              1.00048828125,
                              1.0004882812500002,
                              89,
                              127.9,
                              128,
                              255,
                              256,
                              710,
                              32768,
                              65504,
                              65519.999,
                              65520,
                              0x1p31,
                              0x1p32,
                              1e10,
                              0x1p63,
                              0x1p64,
                              1e300,
                              Limits::infinity(),
                              Limits::quiet_NaN()};
  for (std::size_t at = 0, count = numbers.size(); at < count; ++at) numbers.push_back(-numbers[at]);
  return numbers;
}

std::vector<DType> types_of(const Device& device) {
  std::vector<DType> types;
  for (int number = 0; number <= static_cast<int>(device.has_float64() ? DType::float64 : DType::float32); ++number) {
    types.push_back(static_cast<DType>(number));
  }
  return types;
}

/// Each element within this share of its own size.
void expect_same(const Tensors& actual, const Tensors& expected, double tolerance, const std::string& context) {
  for (std::size_t number = 0; number < expected.size(); ++number) {
    ASSERT_EQ(actual[number].dtype(), expected[number].dtype());
    if (!is_floating(expected[number].dtype())) {
      EXPECT_EQ(actual[number].to_vector<Index>(), expected[number].to_vector<Index>())
          << context << ", result " << number;
      continue;
    }
    const std::vector<double> found = values_of(actual[number]);
    const std::vector<double> wanted = values_of(expected[number]);
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      ASSERT_TRUE(agree({found[at]}, {wanted[at]}, tolerance))
          << context << ", result " << number << ", element " << at;
    }
  }
}

TEST(Elements, ConvertAsOnTheCpuBetweenAllTypes) {
  const std::vector<double> numbers = awkward_numbers();
  for (const Device& device : gpu_devices()) {
    const auto to_every_type = [&](const Tensor& x) {
      Tensors all;
      for (const DType type : types_of(device)) all.push_back(x.to(type));
      return all;
    };
    for (const DType type : types_of(device)) {
      const Tensor x = Tensor::from_values(numbers, {numbers.size()}).to(type);
      expect_same(compile(to_every_type)(x.to(device)), to_every_type(x), 0, "from " + std::string(name_of(type)));
    }
  }
}

TEST(Elements, EveryFunctionMeetsSpecialValuesAsOnTheCpu) {
  const std::vector<double> numbers = awkward_numbers();
  const auto every_function = [](const Tensor& a, const Tensor& b) {
    Tensors all;
    for (std::size_t number = 0; number < function_count; ++number) {
      const auto function = static_cast<Function>(number);
      if (is_floating(a.dtype()) ? !needs_integers(function) : !needs_floating(function))
        all.push_back(primitive::map(function, a, b, primitive::scalar(0.25, a)));
    }
    return all;
  };
  for (const Device& device : gpu_devices()) {
    for (const DType type : {DType::float32, DType::float64, DType::int8, DType::uint16, DType::int64}) {
      if (type == DType::float64 && !device.has_float64()) continue;
      const Shape pairs{numbers.size(), numbers.size()};
      const Tensor a = Tensor::from_values(numbers, {numbers.size()}).to(type).broadcast_to(pairs).clone();
      const Tensor b = a.transpose().clone();
      expect_same(compile(every_function)(a.to(device), b.to(device)), every_function(a, b),
                  type == DType::float32 ? 4e-6 : 1e-14, std::string(name_of(type)));
    }
  }
}

TEST(Elements, HaveTheCpusBitsAndOrder) {
  const std::vector<double> numbers = awkward_numbers();
  for (const Device& device : gpu_devices()) {
    for (const auto& [floats, integers] :
         {std::pair{DType::float16, DType::int16}, {DType::float32, DType::uint32}, {DType::float64, DType::int64}}) {
      if (floats == DType::float64 && !device.has_float64()) continue;
      const auto examined = [&, floats = floats, integers = integers](const Tensor& x) {
        const Tensor bits = primitive::bit_cast(x, integers);
        return Tensors{bits, primitive::bit_cast(bits + 1, floats), primitive::sort_order(x, 0, true),
                       primitive::sort_order(bits, 0, false)};
      };
      const Tensor x = Tensor::from_values(numbers, {numbers.size()}).to(floats);
      expect_same(compile(examined)(x.to(device)), examined(x), 0, std::string(name_of(floats)));
    }
  }
}

TEST(Elements, ConstantsCountsAndIntegerSumsAreExact) {
  const auto made = [] {
    const Tensor numbers = Tensor::arange(70001);
    return Tensors{sum(numbers * numbers),
                   primitive::scan(Reduction::sum, numbers, 0, true),
                   primitive::sort_order((numbers * numbers).to(DType::uint8), 0, false),
                   min(numbers.to(DType::int32) - 5),
                   Tensor::from_scalar(-3, {5}, DType::int8),
                   Tensor::from_scalar(0.1, {3}, DType::float16),
                   Tensor::from_scalar(-Limits::infinity(), {2})};
  };
  const Tensors expected = made();
  for (const Device& device : gpu_devices()) {
    const DeviceScope scope(device);
    expect_same(made(), expected, 0, device.description());
  }
}

TEST(Elements, RandomNumbersAndShufflesHaveTheCpusBits) {
  const auto drawn = [] {
    seed(0x123456789abcdef);
    const Tensor key = Tensor::from_values<std::uint32_t>({77}, {});
    return Tensors{primitive::random({7, 11}, DType::float32), primitive::random({1001}, DType::float32),
                   primitive::shuffled(1, key), primitive::shuffled(77, key), primitive::shuffled(70001, key)};
  };
  const Tensors expected = drawn();
  for (const Device& device : gpu_devices()) {
    const DeviceScope scope(device);
    expect_same(drawn(), expected, 0, device.description());
  }
}

}  // namespace
}  // namespace weft
