#include "compiler/plan.h"

#include <gtest/gtest.h>

#include "tensor/primitives.h"
#include "tensor/trace.h"
#include "weft/autograd.h"
#include "weft/nn/sequence_layers.h"

// What makes a step fast, stated as facts about its plan rather than as timings.
namespace weft {
namespace {

using namespace primitive;

/// One step of gradient descent on dense layers with ReLU, for a machine with 8 lanes.
Plan plan_of_step(Index rows, const std::vector<Index>& widths, int workers, bool centres_each_layer = false) {
  std::vector<Tensor> weights;
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    weights.push_back(Tensor::zeros({widths[layer], widths[layer - 1]}).requires_gradients());
    weights.push_back(Tensor::zeros({widths[layer]}).requires_gradients());
  }
  const Tensor batch = Tensor::zeros({rows, widths[0]});
  Trace trace(Trace::Purpose::replay);
  Tensor x = trace.add_argument(batch);
  for (std::size_t weight = 0; weight < weights.size(); weight += 2) {
    x = map(Function::relu,
            map(Function::add, contract("dense", x, "bi", weights[weight], "oi", "bo"), weights[weight + 1]));
    if (centres_each_layer) x = map(Function::subtract, x, reduce(Reduction::sum, x, 0b01));
  }
  const Tensor loss = reduce(Reduction::sum, map(Function::multiply, x, x), 0b11);
  const std::vector<Tensor> gradients = gradients_of(loss, weights);
  const NoGradients scope;
  for (std::size_t weight = 0; weight < weights.size(); ++weight) {
    weights[weight].assign(map(Function::multiply_add, gradients[weight], scalar(-0.1, loss), weights[weight]));
  }
  return make_plan(trace.finish({loss}).program, {.workers = workers, .vector_bytes = 32});
}

template <class Body, class Condition>
std::ptrdiff_t count_kernels(const Phase& phase, Condition holds) {
  return std::ranges::count_if(phase.kernels, [&](const Kernel& kernel) {
    const auto* body = std::get_if<Body>(&kernel.body);
    return body != nullptr && holds(*body, kernel);
  });
}

TEST(Plan, ANarrowNetworkTakesOneBarrierBetweenItsTilesAndItsUpdate) {
  const Plan plan = plan_of_step(4096, {24, 30, 30, 2}, 4);
  ASSERT_EQ(plan.phases.size(), 2);
  EXPECT_TRUE(plan.phases[0].tiled);
  EXPECT_EQ(plan.tiling.workers, 4);
  EXPECT_EQ(count_kernels<ProductBody>(
                plan.phases[0], [](const ProductBody& body, const Kernel&) { return body.adds && body.rectifies; }),
            3);
  EXPECT_EQ(
      count_kernels<ProductBody>(plan.phases[0], [](const ProductBody& body, const Kernel&) { return body.gates; }), 2);
  // Each of the six weights is summed over the workers and updated in place by one kernel, and the loss by another.
  EXPECT_EQ(plan.phases[1].kernels.size(), 7);
}

TEST(Plan, TheArenaOfATiledStepDoesNotGrowWithTheBatch) {
  EXPECT_LT(plan_of_step(1 << 18, {2, 64, 64, 1}, 2).arena_bytes, 1 << 20);
}

TEST(Plan, AStepTooSmallToRepayABarrierStaysOnOneWorker) { EXPECT_EQ(plan_of_step(10, {24, 30, 2}, 16).workers, 1); }

TEST(Plan, StatisticsOverTheBatchCutItIntoStages) {
  const Plan plan = plan_of_step(4096, {24, 30, 2}, 2, true);
  // One cut for each of the two sums, and one for each one's gradient.
  EXPECT_EQ(std::ranges::count(plan.phases, true, &Phase::tiled), 5);
}

TEST(Plan, GradientsOfLargeWeightsAreDividedByColumnsInsteadOfCopiedForEachWorker) {
  const Plan plan = plan_of_step(512, {1024, 1024, 10}, 4);
  const auto is_divided = [](const ProductBody&, const Kernel& kernel) { return kernel.parts == 4; };
  EXPECT_EQ(count_kernels<ProductBody>(plan.phases.at(1), is_divided), 1);
  for (const Buffer& buffer : plan.buffers)
    EXPECT_TRUE(buffer.kind != Buffer::Kind::partial || buffer.elements <= 10 * 1024);
}

TEST(Plan, OnlyLargeWeightsThatOtherWorkersReadGoPastTheCaches) {
  const auto published_weights = [](const Plan& plan) {
    return std::ranges::count_if(
        plan.buffers, [](const Buffer& buffer) { return buffer.kind == Buffer::Kind::input && buffer.is_published; });
  };
  EXPECT_EQ(published_weights(plan_of_step(512, {300, 200, 4}, 2)), 1);
  EXPECT_EQ(published_weights(plan_of_step(512, {300, 200, 4}, 1)), 0);
}

TEST(Plan, ATileThatOutgrowsTheCacheGoesThroughPoolingAFewChannelsAtATime) {
  const Tensor images = Tensor::zeros({16, 32, 40, 40});
  Trace trace(Trace::Purpose::replay);
  const Tensor active = map(Function::tanh, trace.add_argument(images));
  const Tensor pooled = pool("pool", Reduction::maximum, active, {2, 2}, {2, 2}, {1, 1});
  EXPECT_LT(make_plan(trace.finish({pooled}).program, {.workers = 1, .vector_bytes = 32}).arena_bytes,
            images.elements() * Index{sizeof(float)} / 8);
}

Plan plan_through_time(Index steps) {
  const LSTM layer(8, 64);
  const Tensor batch = Tensor::zeros({64, steps, 8});
  Trace trace(Trace::Purpose::replay);
  const std::vector<Tensor> gradients = gradients_of(layer(trace.add_argument(batch)), layer.parameters());
  return make_plan(trace.finish(gradients).program, {.workers = 2, .vector_bytes = 32});
}

TEST(Plan, ARecurrentLayerGoesThroughTimeInsideItsTilesAtACostThatGrowsWithTheSteps) {
  const Plan plan = plan_through_time(32);
  ASSERT_EQ(std::ranges::count(plan.phases, true, &Phase::tiled), 1);
  const Phase& tiled = *std::ranges::find(plan.phases, true, &Phase::tiled);
  // Each of the two weights' gradients takes eight steps at a time.
  EXPECT_EQ(count_kernels<ProductBody>(tiled,
                                       [&](const ProductBody&, const Kernel& kernel) {
                                         return plan.writes_to(kernel, Buffer::Kind::partial);
                                       }),
            2 * 32 / 8);
  // Each step has a product and its gates in each direction, and little else.
  EXPECT_LT(tiled.kernels.size(), 32 * 5);
  EXPECT_LT(plan_through_time(256).arena_bytes, 9 * plan.arena_bytes);
}

}  // namespace
}  // namespace weft
