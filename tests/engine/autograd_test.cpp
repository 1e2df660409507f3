#include "weft/autograd.h"

#include <gmock/gmock.h>

#include "engine/arithmetic.h"
#include "tensor/fused.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Tensor leaf() { return Tensor::from_vector({2, 3}, {2}).requires_gradients(); }

TEST(Autograd, LeavesAccumulateUntilZeroed) {
  const Tensor x = leaf();
  const Tensor y = times(x, x);
  y.backward();
  y.backward();
  EXPECT_THAT(x.gradients().to_vector(), ElementsAre(8, 12));
  x.zero_gradients();
  EXPECT_THAT(x.gradients().to_vector(), ElementsAre(0, 0));
}

TEST(Autograd, EachLeafOwnsItsGradient) {
  const Tensor a = leaf();
  const Tensor b = leaf();
  times(plus(a, b), Tensor::from_vector({5, 7}, {2})).backward();
  a.gradients().assign(Tensor::zeros({}));
  EXPECT_THAT(b.gradients().to_vector(), ElementsAre(5, 7));
}

TEST(Autograd, NothingIsRecordedWithoutGradients) {
  const Tensor x = leaf();
  {
    const NoGradients scope;
    EXPECT_FALSE(times(x, x).tracks_gradients());
  }
  Tensor y = times(x, x);
  times(y.detach(), x).backward();
  EXPECT_THAT(x.gradients().to_vector(), ElementsAre(4, 9));
  EXPECT_THAT([&] { y.backward(); }, ThrowsMessage<Error>(HasSubstr("requires_gradients")));
}

TEST(Autograd, AChangeInPlaceToASavedValueFailsLoudly) {
  const auto expect_failure_after = [](const auto& change) {
    const Tensor x = leaf();
    const Tensor other = leaf();
    Tensor factor = Tensor::from_vector({5, 7}, {2});
    const Tensor y = plus(times(x, factor), other);
    change(factor);
    EXPECT_THAT([&] { y.backward(); }, ThrowsMessage<Error>(HasSubstr("changed in place")));
    EXPECT_FALSE(other.has_gradients());
  };
  expect_failure_after([](Tensor& saved) { saved.assign(Tensor::ones({})); });
  expect_failure_after([](Tensor& saved) { saved.slice(0, 1, 2).assign(Tensor::ones({})); });
  expect_failure_after([](Tensor& saved) { saved.detached().mutable_data<float>()[0] = 1; });
  expect_failure_after([](Tensor& saved) { saved.convert_in_place(DType::float64); });
}

TEST(Autograd, AChangeInPlaceToAnUnsavedValueIsHarmless) {
  const Tensor x = leaf();
  const Tensor offset = Tensor::ones({2});
  const Tensor y = plus(x, offset);
  offset.assign(Tensor::zeros({}));
  y.backward();
  EXPECT_THAT(x.gradients().to_vector(), ElementsAre(1, 1));
}

TEST(Autograd, ALongChainIsWalkedAndFreedWithoutRecursion) {
  constexpr int length = 200'000;
  const Tensor x = leaf();
  const Tensor one = Tensor::ones({});
  Tensor y = x;
  for (int link = 0; link < length; ++link) y = link % 2 == 0 ? plus(y, x) : times(y, one);
  y.backward();
  y = {};
  EXPECT_EQ(x.gradients()[{0}], length / 2 + 1);
}

// Slices that touch, leave gaps, overlap, skip, are empty, follow another axis, and outnumber what is joined at once.
TEST(Autograd, TheGradientsOfSlicesLandWhereTheyWereTaken) {
  struct Cut {
    int axis;
    Index start, stop, step = 1;
  };
  constexpr Index rows = 3;
  constexpr Index columns = 40;
  std::vector<Cut> cuts{{1, 4, 9}, {1, 0, 4}, {1, 30, 40}, {1, 8, 12}, {0, 1, 2}, {1, 1, 20, 3}, {1, 7, 7}, {0, 0, 3}};
  for (Index column = 0; column < 37; ++column) cuts.push_back({1, column * 7 % 37, column * 7 % 37 + 1});
  for (const bool is_leaf : {true, false}) {
    const Tensor x = Tensor::zeros({rows, columns}).requires_gradients();
    const Tensor whole = is_leaf ? x : x.clone();
    Tensor total = Tensor::zeros({});
    std::vector<float> expected(rows * columns);
    float weight = 0;
    for (const auto& [axis, start, stop, step] : cuts) {
      const Tensor term = times(whole.slice(axis, start, stop, step), Tensor::from_scalar(++weight));
      total = plus(total, primitive::sum_to(term, {}));
      for (Index element = 0; element < rows * columns; ++element) {
        const Index place = axis == 0 ? element / columns : element % columns;
        if (place >= start && place < stop && (place - start) % step == 0) expected[element] += weight;
      }
    }
    total.backward();
    EXPECT_EQ(x.gradients().to_vector(), expected);
  }
}

TEST(Fused, IsCapturedOnceForEachLayoutAndEachChoiceOfGradients) {
  const DeviceScope scope(Device::cpu(Threads::count(1)));
  int captures = 0;
  const auto formula = [&](std::span<const Tensor> given) {
    ++captures;
    const Tensor product = times(times(given[0], given[0]), given[1]);
    return given[2].defined() ? plus(product, given[2]) : product;
  };
  const Tensor x = leaf();
  const Tensor factors = Tensor::from_vector({5, 7, 11}, {3});
  const auto apply = [&](const Tensor& factor, const Tensor& offset = {}) {
    return fused("square times", {x, factor, offset}, formula);
  };
  EXPECT_THAT(apply(factors.slice(0, 0, 2)).to_vector(), ElementsAre(20, 63));
  EXPECT_THAT(apply(factors.slice(0, 1, 3)).to_vector(), ElementsAre(28, 99));
  EXPECT_EQ(captures, 1);
  EXPECT_THAT(apply(factors.slice(0, 0, 3, 2)).to_vector(), ElementsAre(20, 99));
  EXPECT_THAT(apply(factors.slice(0, 0, 2), x).to_vector(), ElementsAre(22, 66));

  const Tensor factor = Tensor::from_vector({5, 7}, {2});
  EXPECT_THAT(gradients_of(apply(factor), {x})[0].to_vector(), ElementsAre(20, 42));
  EXPECT_THAT(gradients_of(apply(factor, x), {x})[0].to_vector(), ElementsAre(21, 43));
  factor.requires_gradients();
  const Tensor y = apply(factor);
  EXPECT_THAT(gradients_of(y, {factor})[0].to_vector(), ElementsAre(4, 9));
  factor.assign(Tensor::ones({}));
  EXPECT_THAT([&] { y.backward(); }, ThrowsMessage<Error>(HasSubstr("changed in place")));
}

TEST(Autograd, ARuleStandsInForTheDerivedGradient) {
  const Tensor x = leaf();
  const auto rule = [](const Tensor& upstream, const std::vector<Tensor>& saved) {
    return std::vector{times(upstream, saved[0])};
  };
  with_gradient(Tensor::ones({2}), {x}, {x}, rule).backward();
  EXPECT_THAT(x.gradients().to_vector(), ElementsAre(2, 3));
}

}  // namespace
}  // namespace weft
