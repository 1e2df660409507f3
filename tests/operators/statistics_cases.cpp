#include "operators/case.h"
#include "weft/compile.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/likelihood.h"
#include "weft/ops/normalization.h"
#include "weft/ops/reduction.h"
#include "weft/random.h"

namespace weft {
namespace {

using enum DType;

const Cases reduction("reduction", [] {
  const Tensor x = doubles({-3, 4, 12, 5}, {2, 2});
  const Tensor none = doubles({}, {2, 0});
  const Tensor ties = doubles({7, 1, 7, 1});
  const auto rows = [](double first, double second) { return doubles({first, second}, {2, 1}); };
  const auto all = [](double value) { return doubles({value}, {1, 1}); };
  return std::vector<Case>{
      {"ReduceSum", {x}, {all(18)}},
      {"ReduceSum:noop_with_empty_axes=1", {x}, {x}},
      {"ReduceSum", {doubles({3}, {})}, {doubles({3}, {})}},
      {"ReduceSum:1", {none}, {rows(0, 0)}},
      {"ReduceSum", {of(int32, {16777216, 1})}, {of(int32, {16777217})}},
      {"ReduceSum", {of(uint8, {200, 200})}, {integers({400})}},
      {"ReduceSum:2", {x}, {}, {"ReduceSum", "[2, 2]"}},
      {"ReduceMean:0:keepdims=0", {x}, {doubles({4.5, 4.5})}},
      {"ReduceMean", {of(int32, {-2000000000, -2000000001})}, {of(int32, {-2000000000})}},
      {"ReduceMean", {of(boolean, {1, 0})}, {of(float32, {0.5})}},
      {"ReduceMax:-1", {x}, {rows(4, 12)}},
      {"ReduceMax", {of(boolean, {0, 1})}, {of(boolean, {1})}},
      {.word = "ReduceMax:1", .inputs = {none}, .outputs = {rows(-infinity, -infinity)}, .differentiable = false},
      {"ReduceMax", {of(boolean, {})}, {of(boolean, {0})}},
      {"ReduceMin", {x}, {all(-3)}},
      {"ReduceMin", {of(int8, {})}, {of(int8, {127})}},
      {"ReduceProd:1", {x}, {rows(-12, 60)}},
      {"ReduceProd", {doubles({2, 0, 3})}, {doubles({0})}},
      {"ReduceProd:1", {none}, {rows(1, 1)}},
      {"ReduceProd", {of(int32, {4097, -4097})}, {of(int32, {-16785409})}},
      {"ReduceL1:1", {x}, {rows(7, 17)}},
      {"ReduceL2:1", {x}, {rows(5, 13)}},
      {"ReduceL2", {doubles({0, 0})}, {doubles({0})}},
      {"ReduceL2", {of(float16, {300, 400})}, {of(float16, {500})}},
      {"ReduceL2", {of(int32, {2, 2})}, {of(int32, {2})}},
      {"ReduceSumSquare:1", {x}, {rows(25, 169)}},
      {"ReduceSumSquare:noop_with_empty_axes=1", {x}, {doubles({9, 16, 144, 25}, {2, 2})}},
      {"ReduceLogSum:1", {x}, {rows(0, 2.833213)}},
      {"ReduceLogSumExp:1", {doubles({1000, 1000, -1000, -1001}, {2, 2})}, {rows(1000.693147, -999.686738)}},
      {.word = "ReduceLogSumExp:1",
       .inputs = {doubles({-infinity, -infinity, infinity, 0}, {2, 2})},
       .outputs = {rows(-infinity, infinity)},
       .differentiable = false},
      {.word = "ReduceLogSumExp:1", .inputs = {none}, .outputs = {rows(-infinity, -infinity)}, .differentiable = false},
      {"Variance:1:correction=0", {x}, {rows(12.25, 12.25)}},
      {"ArgMax", {ties}, {integers({0})}},
      {"ArgMax:select_last_index=1", {ties}, {integers({2})}},
      {"ArgMin:1:keepdims=0", {x}, {integers({0, 1})}},
      {"ArgMin:select_last_index=1", {ties.to(uint8)}, {integers({3})}},
      {"ArgMin:1", {none}, {}, {"axis 1", "empty"}},
      {"Reduce:argmax:0,2", {doubles({1, 2, 8, 3, 4, 9, 8, 5}, {2, 2, 2})}, {integers({3, 0}, {1, 2, 1})}},
      {"Reduce:argmin", {x}, {integers({0}, {1, 1})}},
      {"Reduce:average", {x}, {all(4.5)}},
      {"Reduce:l1", {x}, {all(24)}},
      {"Reduce:l2", {x}, {all(13.928388)}},
      {"Reduce:log_sum", {x}, {all(2.890372)}},
      {"Reduce:log_sum_exp", {x}, {all(12.001247)}},
      {"Reduce:max", {x}, {all(12)}},
      {"Reduce:min", {x}, {all(-3)}},
      {"Reduce:multiply", {x}, {all(-720)}},
      {"Reduce:sum", {x}, {all(18)}},
      {"Reduce:sum_square", {x}, {all(194)}},
  };
});

const Cases batch_normalization("batch_normalization", [] {
  // The channels' means are 3 and 2, and their variances 6 and 2.
  const Tensor x = doubles({0, 1, 3, 1, 6, 4}, {3, 2});
  const Tensor dy = doubles({1, 0, 0, 2, 2, 1}, {3, 2});
  const Tensor scale = doubles({3, 2});
  const Tensor bias = doubles({0, 1});
  const Tensor mean = doubles({1, 2});
  const Tensor variance = doubles({6, 1});
  const Tensor inferred = doubles({-1, 0, 2, 0, 5, 3}, {3, 2});
  const auto row = [](double first, double second) { return doubles({first, second}, {1, 2}); };
  const auto column = [](const std::vector<double>& values) { return doubles(values, {3, 1}); };
  return std::vector<Case>{
      {.word = "BatchNorm:eps=3",
       .inputs = {x},
       .outputs = {inferred, mean, variance},
       .weights = {scale, bias, mean, variance, integers({0}, {})}},
      {"BatchNormalization:eps=3", {x, scale, bias, mean, variance}, {inferred}},
      {"BatchNormalization:eps=3",
       {x, column({1, 2, 4}), row(0, 1), doubles({1}, {1, 1}), column({1, 1, 6})},
       {doubles({-0.5, 1, 2, 1, 20.0 / 3, 5}, {3, 2})}},
      {"BatchNormalization:eps=3", {x.to(float16), scale, bias, mean, variance}, {inferred.to(float16)}, {}, false},
      {"BatchNormalization:eps=3:training_mode=1:momentum=0.25",
       {x, scale, bias, mean, variance},
       {doubles({-3, 0.105573, 0, 0.105573, 3, 2.788854}, {3, 2}), doubles({1.5, 2}), doubles({6, 1.25})}},
      {"BatchNormalization", {x, scale, bias}, {}, {"BatchNormalization", "\"mean\" is missing"}},
      {"BatchNormalization", {x, scale, bias, doubles({1, 2, 3}), variance}, {}, {"mean [3]", "[3, 2]"}},
      {"BatchNormalization:training_mode=1", {x}, {}, {"five inputs"}},
      {"BatchNormalizationTraining:eps=3",
       {x, row(3, 2), row(0, 1), dy},
       {doubles({-2, 0.105573, 0, 2.105573, 5, 3.788854}, {3, 2}), row(3, 2), row(6, 2)}},
      {"BatchNormalizationTraining:eps=0",
       {x, column({1, 1, 2}), column({0, 0, 5})},
       {doubles({-1, 1, 1, -1, 7, 3}, {3, 2}), column({0.5, 2, 5}), column({0.25, 1, 1})}},
      {"BatchNormalizationGrad:eps=3",
       {x, dy, row(1, 2), row(6, 1), row(6, 2)},
       {doubles({2, 0, 0, 2, 4, 1}, {3, 2}), row(3, 0), row(3, 3)}},
      {"BatchNormalizationGrad", {x, scale, mean, variance, scale}, {}, {"[3, 2]", "gradient [2]"}},
      {"BatchNormalizationTrainingGrad:eps=3",
       {x, dy, row(3, 2), row(6, 2), row(3, 2)},
       {doubles({1.0 / 3, -0.894427, -1, 0.894427, 2.0 / 3, 0}, {3, 2}), row(1, 0), row(3, 3)}},
  };
});

const Cases normalization("normalization", [] {
  const Tensor x = doubles({0, 2, 1, 5}, {2, 2});
  const Tensor image = x.reshape({1, 2, 2});
  const Tensor scale = doubles({2, 3});
  const Tensor bias = doubles({0, 1});
  const Tensor channels = doubles({1, 2, 3}, {1, 3, 1});
  const auto square = [](const std::vector<double>& values) { return doubles(values, {2, 2}); };
  const auto planes = [](const std::vector<double>& values) { return doubles(values, {1, 2, 2}); };
  const std::vector<Tensor> units{doubles({1, 2}), doubles({2, 4}), integers({0}, {})};
  return std::vector<Case>{
      {.word = "LayerNorm:eps=0", .inputs = {x}, .outputs = {square({-2, 4, -2, 4})}, .weights = {scale, bias}},
      {"LayerNormalization:eps=0",
       {x, scale},
       {square({-2, 3, -2, 3}), of(float32, {1, 3}, {2, 1}), of(float32, {1, 0.5}, {2, 1})}},
      {"LayerNormalization:0:eps=0.5", {x, scale, bias}, {square({-2, 1, -1, 5.5})}},
      {"LayerNormalization", {x, Tensor{}, bias}, {}, {"\"scale\" is missing"}},
      {"LayerNormalization", {x, channels}, {}, {"scale [1, 3, 1]", "[2, 2]"}},
      {"LayerNormalization:stash_type=7", {x, scale}, {}, {"stash_type", "not 7"}},
      {"RMSNormalization:0:eps=1.5", {x, scale}, {square({0, 2, 2.0 / 3, 5})}},
      {.word = "RMSNorm:eps=0",
       .inputs = {doubles({1, 7}, {1, 2})},
       .outputs = {doubles({0.4, 4.2}, {1, 2})},
       .weights = {scale}},
      {"InstanceNormalization:eps=0", {image, scale, bias}, {planes({-2, 2, -2, 4})}},
      {"InstanceNormalization", {x, scale, bias}, {}, {"[2, 2]", "spatial"}},
      {"GroupNormalization:1:eps=0.5", {image, scale, bias}, {planes({-2, 0, -0.5, 5.5})}},
      {"GroupNormalization:2:eps=0", {x.reshape({1, 4}), scale, bias}, {doubles({-2, 2, -2, 4}, {1, 4})}},
      {"GroupNormalization:2", {channels, scale, bias}, {}, {"2 groups", "3 channels"}},
      {"MeanVarianceNormalization", {x.reshape({1, 2, 1, 2})}, {doubles({-1, 1, -1, 1}, {1, 2, 1, 2})}},
      {.word = "MeanVarianceNormalization:axes=1",
       .inputs = {square({0, 2e-9, 4, 4})},
       .outputs = {square({-0.5, 0.5, 0, 0})},
       .differentiable = false},
      {"MeanVarianceNormalization:axes=0,1:eps=0.5", {x, scale, bias}, {square({-2, 1, -1, 5.5})}},
      {"MeanVarianceNormalization:axes=0,1:eps=1.5:use_mean=0", {x}, {square({0, 2.0 / 3, 1.0 / 3, 5.0 / 3})}},
      {"MeanVarianceNormalization:axes=0:use_variance=0", {x, Tensor{}, bias}, {square({-0.5, -0.5, 0.5, 2.5})}},
      {"LpNormalization", {square({3, -4, 5, 12})}, {square({0.6, -0.8, 5.0 / 13, 12.0 / 13})}},
      {.word = "LpNormalization:0:p=1",
       .inputs = {square({1, 0, -3, 0})},
       .outputs = {square({0.25, 0, -0.75, 0})},
       .differentiable = false},
      {"LpNormalization:p=3", {x}, {}, {"1 or 2", "not 3"}},
      {"LRN:3:3:1:2", {channels}, {doubles({1.0 / 7, 2.0 / 16, 3.0 / 15}, {1, 3, 1})}},
      {"LRN:2:2:1:0", {channels}, {doubles({1.0 / 5, 2.0 / 13, 3.0 / 9}, {1, 3, 1})}},
      {"LRN:1000000000000:1e12:0.5:2", {channels}, {doubles({0.25, 0.5, 0.75}, {1, 3, 1})}},
      {"LocalResponseNormalization:2:4:1:0:cross_channel=0",
       {x.reshape({1, 1, 2, 2})},
       {doubles({0, 2.0 / 29, 1.0 / 26, 0.2}, {1, 1, 2, 2})}},
      {.word = "Standardize", .inputs = {x}, .outputs = {square({-0.5, 0, 0, 0.75})}, .weights = units},
      {.word = "Unstandardize", .inputs = {x}, .outputs = {square({1, 10, 3, 22})}, .weights = units},
  };
});

const Cases columns("columns", [] {
  const Tensor windows = doubles({1, 5, 4, 6, 9, 8}, {1, 3, 2});
  const Tensor count = integers({1}).reshape({});
  const double missing = std::numeric_limits<double>::quiet_NaN();
  return std::vector<Case>{
      {.word = "Changes",
       .inputs = {windows},
       .outputs = {doubles({0, 5, 3, 6, 5, 8}, {1, 3, 2})},
       .weights = {doubles({1, 0}, {2})}},
      {.word = "LastValue:column=1",
       .inputs = {windows},
       .outputs = {doubles({4}, {1, 1})},
       .weights = {doubles({0.5}, {1})}},
      {.word = "EncodeColumns:cyclic=0:periods=4",
       .inputs = {doubles({1, 10}, {2, 1})},
       .outputs = {doubles({-1, 1, 0, 2, 0, -1}, {2, 3})},
       .weights = {doubles({3}, {1}), doubles({2}, {1}), doubles({0}, {1}), doubles({7}, {1}), count}},
      // The third category was not seen.
      {.word = "EncodeColumns:categories=3,0:flagged=1",
       .inputs = {doubles({1, 5, 2, missing, missing, 1}, {3, 2})},
       .outputs = {doubles({1, 0, 1, 0, 0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0}, {3, 5})},
       .differentiable = false,
       .weights = {doubles({0, 3}, {2}), doubles({1, 2}, {2}), doubles({0, 0}, {2}), doubles({9, 9}, {2}), count,
                   doubles({1, 1, 0, 1}, {4})}},
  };
});

const Cases likelihood("likelihood", [] {
  const Tensor scores = doubles({-1, -2, -3, -4, -5, -6}, {3, 2});
  const Tensor labels = integers({1, 0, 1});
  const Tensor weights = doubles({3, 0.5});
  const auto single = [](double value) { return doubles({value}, {}); };
  return std::vector<Case>{
      {"NegativeLogLikelihoodLoss", {scores, labels}, {single(11.0 / 3)}},
      {"NegativeLogLikelihoodLoss", {scores, labels, weights}, {single(13.0 / 4)}},
      {"NegativeLogLikelihoodLoss:reduction=sum:ignore_index=0", {scores, labels, weights}, {single(4)}},
      {"NegativeLogLikelihoodLoss:reduction=none",
       {scores.reshape({1, 3, 2}), of(int32, {2, 0}, {1, 2})},
       {doubles({5, 2}, {1, 2})}},
      {.word = "NegativeLogLikelihoodLoss:ignore_index=-100",
       .inputs = {doubles({-infinity, 0, -1, -2}, {2, 2}), integers({-100, 1})},
       .outputs = {single(2)},
       .differentiable = false},
      {"NegativeLogLikelihoodLoss", {scores, integers({0, -1, 0})}, {}, {"outside the classes 0 to 1"}},
      {"NegativeLogLikelihoodLoss", {scores, integers({0, 1})}, {}, {"integer labels [3]", "[2]"}},
      {"SoftmaxCrossEntropyLoss",
       {doubles({0, std::log(3), 1000, 1000}, {2, 2}), integers({0, 1}), weights},
       {single(1.287273), doubles({-1.386294, -0.287682, -0.693147, -0.693147}, {2, 2})}},
      {"SoftmaxCrossEntropyLoss", {scores, labels, labels}, {}, {"weights [3]", "[3, 2]"}},
  };
});

TEST(StatisticalFunctions, ThoseThatNoEntryCallsGiveKnownValues) {
  const Tensor x = doubles({1, -7}, {1, 2});
  expect_close(rms_norm(x, doubles({2, 3}), {.epsilon = 0}), {0.4, -4.2});
  expect_close(
      negative_log_likelihood(x, integers({1}), {.weights = doubles({1, 2}), .reduction = LabelReduction::sum}), {14});
  expect_close(product(x), {-7});
  expect_close(log_sum_exp(x + 1000), {1001.000335406373});
}

const Cases dropping("dropout", [] {
  const Tensor x = doubles({-1, 4});
  return std::vector<Case>{
      {"Dropout:0.9", {x}, {x, of(boolean, {1, 1})}},
      {"Dropout:ratio=0:training_mode=1", {x}, {x, of(boolean, {1, 1})}},
      {"Dropout:1:training_mode=1:seed=7", {x}, {doubles({0, 0}), of(boolean, {0, 0})}},
  };
});

TEST(DropoutEntry, ItsSeedReplacesTheRunsAndItsMaskMarksWhatIsKept) {
  const Operator& entry = operator_named("Dropout");
  const Attributes attributes = entry.complete({{"ratio", 0.75}, {"seed", 7}});
  const Tensor x = Tensor::ones({4000});
  const auto draw = [&] { return entry({.inputs = {&x, 1}, .attributes = attributes, .training = true, .wanted = 2}); };
  seed(1);
  const std::vector<Tensor> first = draw();
  expect_close(first[0], first[1] * 4.0);
  EXPECT_NEAR(mean(first[1]).item(), 0.25, 0.03);
  EXPECT_NE(draw()[0].to_vector(), first[0].to_vector());
  EXPECT_EQ(random_state().to_vector<Index>(), (std::vector<Index>{1, 2}));
  seed(2);
  expect_close(compile(draw)()[0], first[0]);
  EXPECT_EQ(random_state().to_vector<Index>(), (std::vector<Index>{2, 1}));
}

}  // namespace
}  // namespace weft
