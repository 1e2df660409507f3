#include "weft/autograd.h"

#include <gmock/gmock.h>

#include "engine/arithmetic.h"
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
