#include "weft/compile.h"

#include <gmock/gmock.h>

#include "engine/arithmetic.h"
#include "engine/devices.h"
#include "tensor/primitives.h"
#include "weft/autograd.h"
#include "weft/random.h"

// A compiled function does what the function would, or says why it cannot.
namespace weft {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Tensor pair(float first, float second) { return Tensor::from_vector({first, second}, {2}); }

TEST(Compile, CapturesOnceForEachShape) {
  int captures = 0;
  const auto square = compile([&](const Tensor& x) {
    ++captures;
    return times(x, x);
  });
  const Tensor first = square(pair(1, 2));
  EXPECT_THAT(square(Tensor::from_scalar(3, {3})).to_vector(), ElementsAre(9, 9, 9));
  std::vector<Tensor> kept;
  for (int call = 0; call < 10; ++call) kept.push_back(square(Tensor::from_scalar(call, {2})));
  EXPECT_EQ(captures, 2);
  EXPECT_THAT(first.to_vector(), ElementsAre(1, 4));
  for (int call = 0; call < 10; ++call) EXPECT_EQ(kept[call][{1}], call * call);
}

TEST(Compile, ReadsTheCurrentValuesOfWhatItRefersTo) {
  const Tensor scale = pair(2, 3);
  const auto scaled = compile([&](const Tensor& x) { return times(x, scale); });
  EXPECT_THAT(scaled(pair(1, 1)).to_vector(), ElementsAre(2, 3));
  scale.assign(pair(4, 5));
  EXPECT_THAT(scaled(pair(1, 1)).to_vector(), ElementsAre(4, 5));
  scale.convert_in_place(DType::float64);
  EXPECT_EQ(scaled(pair(1, 1)).dtype(), DType::float64);
}

TEST(Compile, NoticesWhenAVariableIsGivenAnotherCompiledResult) {
  const auto doubled = compile([](const Tensor& x) { return plus(x, x); });
  Tensor scale = doubled(pair(1, 1));
  int captures = 0;
  const auto scaled = compile([&](const Tensor& x) {
    ++captures;
    return times(x, scale);
  });
  for (int turn = 1; turn <= 4; ++turn) {
    for (int call = 0; call < turn; ++call) scale = doubled(pair(turn, call));
    EXPECT_THAT(scaled(pair(1, 1)).to_vector(), ElementsAre(2 * turn, 2 * turn - 2));
    const Tensor other = doubled(pair(9, 9));
    EXPECT_THAT(scaled(pair(1, 1)).to_vector(), ElementsAre(2 * turn, 2 * turn - 2));
  }
  EXPECT_EQ(captures, 4);
}

TEST(Compile, NoticesWhenAVariableLetsGoOfAnotherFunctionsLatestResult) {
  const auto twice = compile([](const Tensor& x) {
    const Tensor doubled = plus(x, x);
    return std::vector{doubled, doubled};
  });
  Tensor scale = twice(pair(1, 2)).front();
  int captures = 0;
  const auto scaled = compile([&](const Tensor& x) {
    ++captures;
    return times(x, scale);
  });
  for (int call = 0; call < 3; ++call) EXPECT_THAT(scaled(pair(1, 1)).to_vector(), ElementsAre(2, 4));
  scale = pair(7, 8);
  EXPECT_THAT(scaled(pair(1, 1)).to_vector(), ElementsAre(7, 8));
  EXPECT_EQ(captures, 2);
}

TEST(Compile, NoticesWhenAVariableIsGivenAnotherTensor) {
  Tensor scale = pair(2, 3).requires_gradients();
  int captures = 0;
  const auto scaled = compile([&](const Tensor& x) {
    ++captures;
    seed(1);
    times(x, scale).backward();
    return times(times(x, pair(1, 1)), scale.detached());
  });
  for (int call = 0; call < 5; ++call) EXPECT_THAT(scaled(pair(1, 1)).to_vector(), ElementsAre(2, 3));
  // Once with no gradient yet, and once with one to add to.
  EXPECT_EQ(captures, 2);
  scale = pair(4, 5).requires_gradients();
  EXPECT_THAT(scaled(pair(1, 1)).to_vector(), ElementsAre(4, 5));
  EXPECT_THAT(scale.gradients().to_vector(), ElementsAre(1, 1));
}

TEST(Compile, RepeatsAssignmentsInTheirOrder) {
  const Tensor a = Tensor::from_scalar(1, {5000});
  const Tensor b = Tensor::from_scalar(2, {5000});
  const auto swap = compile([&] {
    Tensor old = a.clone();
    a.assign(b);
    b.assign(old);
    return std::vector{old, a};
  });
  const std::vector<Tensor> results = swap();
  EXPECT_THAT(results[0].to_vector(), Each(1));
  EXPECT_THAT(results[1].to_vector(), Each(2));
  EXPECT_THAT(a.to_vector(), Each(2));
  EXPECT_THAT(b.to_vector(), Each(1));

  const Tensor square = Tensor::from_vector({1, 2, 3, 4}, {2, 2});
  compile([](const Tensor& x) { x.assign(plus(x.transpose(), x.slice(0, 0, 1))); })(square);
  EXPECT_THAT(square.to_vector(), ElementsAre(2, 5, 3, 6));
}

TEST(Compile, ATensorMadeInsideStartsAfreshOnEveryCall) {
  const auto add_to_new = compile([](const Tensor& x) {
    Tensor total = pair(10, 20);
    total.assign(plus(total, x));
    return total;
  });
  for (int call = 0; call < 3; ++call) EXPECT_THAT(add_to_new(pair(1, 2)).to_vector(), ElementsAre(11, 22));
}

TEST(Compile, GradientsAccumulateAcrossCallsAsTheyWouldEagerly) {
  const Tensor weight = pair(1, 1).requires_gradients();
  const auto accumulate = compile([&](const Tensor& x) { times(weight, x).backward(); });
  const Tensor input = pair(2, 3).requires_gradients();
  for (int call = 0; call < 3; ++call) accumulate(input);
  EXPECT_THAT(weight.gradients().to_vector(), ElementsAre(6, 9));
  EXPECT_THAT(input.gradients().to_vector(), ElementsAre(3, 3));
  compile([&] { weight.zero_gradients(); })();
  EXPECT_FALSE(weight.has_gradients());
  weight.requires_gradients(false);
  accumulate(input);
  EXPECT_FALSE(weight.has_gradients());
}

TEST(Compile, FollowsSwitches) {
  const Switch doubles;
  const auto maybe_double = compile([&](const Tensor& x) { return doubles.is_on() ? plus(x, x) : x; });
  for (const bool on : {false, true, false}) {
    doubles.set(on);
    EXPECT_EQ(maybe_double(pair(1, 2))[{1}], on ? 4 : 2);
  }
}

TEST(Compile, AFailedCheckChangesNothing) {
  for (const int workers : {1, 3}) {
    const DeviceScope scope(Device::cpu(Threads::count(workers)));
    const Tensor count = Tensor::zeros({});
    const Tensor total = Tensor::zeros({100'000});
    const auto add = compile([&](const Tensor& x) {
      count.assign(plus(count, Tensor::ones({})));
      total.assign(plus(total, x));
      primitive::require_finite(x, "x is not finite");
    });
    Tensor x = Tensor::ones({100'000});
    add(x);
    x.mutable_data<float>().back() = NAN;
    EXPECT_THAT([&] { add(x); }, ThrowsMessage<NonFiniteError>("x is not finite"));
    x.mutable_data<float>().back() = 1;
    add(x);
    EXPECT_EQ(count.item(), 2);
    EXPECT_THAT(total.to_vector(), Each(2));
  }
}

TEST(Compile, AnAssignmentIsNoticedByAGraphThatSavedTheTensor) {
  const Tensor weight = pair(1, 2).requires_gradients();
  const auto reset = compile([&] { weight.assign(Tensor::zeros({})); });
  reset();
  const Tensor square = times(weight, weight);
  reset();
  EXPECT_THAT([&] { square.backward(); }, ThrowsMessage<Error>(HasSubstr("changed in place")));
}

TEST(Compile, RefusesWhatAReplayCouldNotRepeat) {
  const Tensor state = pair(1, 2);
  const auto refuses = [](const auto& function, const Tensor& argument, const char* reason) {
    EXPECT_THAT([&] { compile(function)(argument); }, ThrowsMessage<Error>(HasSubstr(reason)));
  };
  refuses([](const Tensor& x) { x.to_vector(); }, state, "cannot reach the values");
  refuses([&](const Tensor&) { state[{0}]; }, state, "cannot reach the values");
  refuses([&](const Tensor& x) { state.slice(0, 0, 1).assign(x); }, Tensor::ones({}), "assign to the whole tensor");
  refuses([&](const Tensor& x) { state.assign(plus(x, x)); }, state, "pass a clone");
  refuses([](const Tensor& x) { x.backward(); }, times(state, pair(1, 1).requires_gradients()), "cannot flow out");
  const Tensor half = state.slice(0, 0, 1);
  refuses([&](const Tensor& x) { state.assign(plus(half, x)); }, pair(0, 0), "take the view inside");
  refuses(
      [&](const Tensor& x) {
        const Tensor early = state.slice(0, 0, 1);
        state.assign(x);
        return plus(early, early);
      },
      pair(0, 0), "take it again");

  Tensor escaped;
  compile([&](const Tensor& x) { escaped = plus(x, x); })(state);
  EXPECT_THAT([&] { plus(escaped, escaped); }, ThrowsMessage<Error>(HasSubstr("has no values")));
  EXPECT_THAT(state.to_vector(), ElementsAre(1, 2));
}

TEST(Compile, ACompiledFunctionBecomesPartOfAnother) {
  const auto square = compile([](const Tensor& x) { return times(x, x); });
  EXPECT_THAT(compile([&](const Tensor& x) { return square(square(x)); })(pair(2, 3)).to_vector(), ElementsAre(16, 81));
}

TEST(Compile, AddsUpTheGradientsOfSlicesThatOverlapOrLeaveGaps) {
  const Tensor x = Tensor::ones({2, 8}).requires_gradients();
  const auto part = [&](Index start, Index stop, double factor) {
    const Tensor scaled = primitive::map(Function::multiply, x.slice(1, start, stop), primitive::scalar(factor, x));
    return primitive::sum_to(scaled, {});
  };
  const auto gradient = [&] {
    Tensor total = primitive::sum_to(x.slice(0, 1, 2), {});
    for (const Tensor& term : {part(5, 7, 2), part(1, 3, 4), part(2, 4, 8)})
      total = primitive::map(Function::add, total, term);
    return gradients_of(total, {x}).front();
  };
  EXPECT_THAT(compile(gradient)().to_vector<float>(),
              testing::ElementsAre(0, 4, 12, 8, 0, 2, 2, 0, 1, 5, 13, 9, 1, 3, 3, 1));
}

TEST(Compile, JoinsAProductToItself) {
  const Tensor x = Tensor::random_uniform(-1, 1, {70, 3}).to(DType::float64);
  const Tensor weights = Tensor::random_uniform(-1, 1, {600, 3}).to(DType::float64);
  const auto twice = [&] {
    const Tensor y = primitive::contract("test", x, "bi", weights, "oi", "bo");
    const Tensor both = primitive::concatenate(std::vector{y, y}, 1);
    return primitive::contract("test", both.slice(1, 300, 900), "bo", weights, "oi", "bi");
  };
  EXPECT_THAT(compile(twice)().to_vector<double>(),
              testing::Pointwise(testing::DoubleNear(1e-9), twice().to_vector<double>()));
}

TEST(Compile, CopesWithTenThousandSteps) {
  const auto count_up = compile([](Tensor x) {
    const Tensor step = x;
    for (int turn = 0; turn < 10'000; ++turn) x = plus(x, step);
    return x;
  });
  EXPECT_THAT(count_up(pair(1, 2)).to_vector(), ElementsAre(10'001, 20'002));
}

TEST(ShapeScope, WorksOutShapesFarLargerThanMemory) {
  const ShapeScope scope;
  const Tensor x = scope.placeholder({1'000'000, 3});
  EXPECT_EQ(primitive::contract("mm", x, "ak", x, "bk", "ab").shape(), (Shape{1'000'000, 1'000'000}));
}

}  // namespace
}  // namespace weft
