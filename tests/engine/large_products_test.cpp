#include <gtest/gtest.h>

#include <limits>

#include "backend/cpu/simd.h"
#include "engine/devices.h"
#include "engine/dice.h"
#include "tensor/primitives.h"
#include "weft/autograd.h"
#include "weft/compile.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/product.h"
#include "weft/ops/reduction.h"

// Compiled products that are large enough for their terms to be paired, against eager float64 code.
namespace weft {
namespace {

Tensor compiled_product(const Tensor& a, const Tensor& b) {
  return compile([](const Tensor& left, const Tensor& right) { return matmul(left, right); })(a, b);
}

Tensor wide_product(const Tensor& a, const Tensor& b) { return matmul(a.to(DType::float64), b.to(DType::float64)); }

/// Measures each error against the sum of its own terms' magnitudes, which is what bounds a plain sum's.
void expect_accurate_product(const Tensor& a, const Tensor& b) {
  const std::vector<double> found = values_of(compiled_product(a, b));
  const std::vector<double> expected = values_of(wide_product(a, b));
  const std::vector<double> sizes = values_of(wide_product(abs(a), abs(b)));
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t at = 0; at < found.size(); ++at) {
    if (found[at] == expected[at] || (std::isnan(found[at]) && std::isnan(expected[at]))) continue;
    ASSERT_TRUE(std::isfinite(expected[at]) && std::abs(found[at] - expected[at]) <= 2e-6 * sizes[at])
        << "element " << at << " of " << to_string(a.shape()) << " by " << to_string(b.shape()) << " is " << found[at]
        << ", not " << expected[at];
  }
}

/// A random matrix whose elements have been through `change(value, row, column)`.
template <class Change>
Tensor changed_matrix(Dice& dice, Index rows, Index columns, Change change) {
  std::vector<float> values = dice.values({rows, columns}, DType::float32).to_vector<float>();
  for (Index at = 0; at < std::ssize(values); ++at)
    values[at] = static_cast<float>(change(double{values[at]}, at / columns, at % columns));
  return Tensor::from_vector(values, {rows, columns});
}

TEST(LargeProducts, AgreeInEveryLayoutAndWithRaggedEdges) {
  Dice dice(1);
  const DeviceScope scope(Device::cpu(Threads::count(2)));
  const auto matrix = [&](Index rows, Index columns, bool is_turned) {
    return is_turned ? dice.values({columns, rows}, DType::float32).permute({1, 0})
                     : dice.values({rows, columns}, DType::float32);
  };
  for (const auto& [rows, terms, columns] : {std::array<Index, 3>{256, 48, 256},
                                             {193, 100, 271},
                                             {249, 385, 130},
                                             {136, 770, 329},
                                             {750, 384, 401},
                                             {264, 1100, 583},
                                             {583, 529, 264}}) {
    for (const int turned : {0, 1, 2, 3})
      expect_accurate_product(matrix(rows, terms, turned % 2 == 1), matrix(terms, columns, turned >= 2));
  }
  expect_accurate_product(dice.values({3, 150, 70}, DType::float32), dice.values({3, 70, 170}, DType::float32));
  expect_accurate_product(dice.values({5, 80, 70}, DType::float32).slice(1, 0, 75), matrix(70, 170, false));
  expect_accurate_product(abs(matrix(200, 768, false)), matrix(768, 200, false));
  expect_accurate_product(abs(matrix(200, 768, false)), abs(matrix(768, 200, false)));
}

TEST(LargeProducts, KeepEachRowAndColumnToItsOwnScale) {
  Dice dice(2);
  // Every seventh is all zeros.
  const auto scale = [](Index line) { return line % 7 == 0 ? 0 : std::pow(10., line % 31 - 15); };
  expect_accurate_product(changed_matrix(dice, 256, 200, [&](double x, Index row, Index) { return x * scale(row); }),
                          changed_matrix(dice, 200, 256, [&](double x, Index, Index at) { return x * scale(at); }));
}

TEST(LargeProducts, StayAccurateWhereLargeTermsMeetSmallOnes) {
  Dice dice(3);
  for (const double large : {1e3, 1e6, 1e30}) {
    const auto scale = [&](Index term) { return term % 50 == 3 ? large : 1; };
    const Tensor a = changed_matrix(dice, 256, 200, [&](double x, Index, Index term) { return x * scale(term); });
    const Tensor b = changed_matrix(dice, 200, 256, [&](double x, Index term, Index) { return x / scale(term); });
    expect_accurate_product(a, b);
    expect_accurate_product(b.permute({1, 0}), a.permute({1, 0}));
  }
}

TEST(LargeProducts, IgnoreOneHugeElementThatMeetsZeros) {
  Dice dice(7);
  const Tensor a =
      changed_matrix(dice, 256, 200, [](double x, Index row, Index term) { return row == 70 && term == 9 ? 1e9 : x; });
  const Tensor b = changed_matrix(dice, 200, 256, [](double x, Index term, Index) { return term == 9 ? 0 : x; });
  expect_accurate_product(a, b);
  expect_accurate_product(b.permute({1, 0}), a.permute({1, 0}));
}

TEST(LargeProducts, KeepInfinitiesAndNaNsToTheirOwnSums) {
  Dice dice(4);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto spoil = [&](double x, Index line, Index term) {
    const std::array faults{infinity, -infinity, std::numeric_limits<double>::quiet_NaN(), 0.};
    return line % 19 == 0 && term == line / 19 ? faults[term % 4] : x;
  };
  expect_accurate_product(changed_matrix(dice, 256, 100, spoil), changed_matrix(dice, 256, 100, spoil).permute({1, 0}));
}

TEST(LargeProducts, OfIntegersAreExact) {
  Dice dice(5);
  const auto bytes = [&](Index rows, Index columns) {
    return changed_matrix(dice, rows, columns, [](double x, Index, Index) { return std::fmod(std::abs(x) * 1e4, 256); })
        .to(DType::uint8)
        .to(DType::int32);
  };
  const Tensor a = bytes(256, 250);
  const Tensor b = bytes(250, 256);
  EXPECT_EQ(values_of(compiled_product(a, b)), values_of(wide_product(a, b)));
}

TEST(LargeProducts, ArePairedInAStepThatChecksAndAssigns) {
  if (cpu::best_simd().paired.multiply == nullptr) GTEST_SKIP() << "this processor does not pair terms";
  Dice dice(8);
  const DeviceScope scope(Device::cpu(Threads::count(1)));
  const Tensor a = dice.values({256, 200}, DType::float32);
  const Tensor b = dice.values({200, 256}, DType::float32);
  const Tensor kept = Tensor::zeros({256, 256});
  compile([&](const Tensor& x) {
    const Tensor product = matmul(x, b);
    primitive::require_finite(product, "the product is infinite or NaN");
    kept.assign(product);
    return x;
  })(a);
  EXPECT_TRUE(agree(values_of(kept), values_of(wide_product(a, b)), 2e-6));
  // Plain sums of this length come in one order, so only pairing changes their rounding.
  EXPECT_NE(values_of(kept), values_of(matmul(a, b)));
}

TEST(LargeProducts, GiveADenseNetworksGradientsAndRepeatThem) {
  const auto gradients = [](Index rows, DType type, bool compiles) {
    Dice dice(6);
    const auto draw = [&](const Shape& shape, double scale) {
      return (dice.values(shape, DType::float32) * scale).to(type);
    };
    std::vector<Tensor> weights{draw({150, 400}, 0.05), draw({150}, 1), draw({100, 150}, 0.1), draw({100}, 1)};
    for (Tensor& weight : weights) weight = weight.requires_gradients();
    const auto step = [&](const Tensor& x) {
      const Tensor y = linear(tanh(linear(x, weights[0], weights[1])), weights[2], weights[3]);
      return gradients_of(sum(relu(y) * y), weights);
    };
    const Tensor x = draw({rows, 400}, 1);
    std::vector<std::vector<double>> found;
    for (const Tensor& gradient : compiles ? compile(step)(x) : step(x)) found.push_back(values_of(gradient));
    return found;
  };
  for (const Index rows : {128, 203, 1500}) {
    const DeviceScope scope(Device::cpu(Threads::count(2)));
    const auto expected = gradients(rows, DType::float64, false);
    const auto found = gradients(rows, DType::float32, true);
    for (std::size_t weight = 0; weight < found.size(); ++weight)
      EXPECT_TRUE(agree(found[weight], expected[weight], 1e-5)) << rows << " rows, weight " << weight;
    EXPECT_EQ(gradients(rows, DType::float32, true), found);
  }
}

}  // namespace
}  // namespace weft
