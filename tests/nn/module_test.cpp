#include "support/gradient_check.h"
#include "weft/nn/layers.h"
#include "weft/nn/loss.h"
#include "weft/nn/optimizer.h"
#include "weft/nn/sequence_layers.h"
#include "weft/nn/sequential.h"
#include "weft/ops/activation.h"
#include "weft/ops/comparison.h"
#include "weft/ops/dropout.h"

namespace weft {
namespace {

using testing::ElementsAre;

struct Residual : Module {
  Dense inner = add_child("inner", Dense(3, 3));
  Tensor gain = add_parameter("gain", Tensor::ones({3}));
  Tensor offset = add_buffer("offset", Tensor::ones({3}));

  Tensor operator()(const Tensor& x) const { return x + gain * tanh(inner(x)) + offset; }
};

std::vector<std::string> described(const State& state) {
  std::vector<std::string> lines;
  for (const auto& [name, tensor] : state) lines.push_back(name + ' ' + to_string(tensor.shape()));
  return lines;
}

State snapshot(const Module& module) {
  State state = module.state();
  for (NamedTensor& member : state) member.tensor = member.tensor.detached().clone();
  return state;
}

void expect_state(const Module& module, const State& expected) {
  const State state = module.state();
  ASSERT_EQ(described(state), described(expected));
  for (std::size_t position = 0; position < state.size(); ++position) {
    SCOPED_TRACE(state[position].name);
    expect_close(state[position].tensor, expected[position].tensor, 0);
  }
}

TEST(Module, StateHasPyTorchsNamesAndLayouts) {
  const Sequential network{Convolution(4, 6, {3, 5}, {.groups = 2}),
                           BatchNorm(6),
                           relu,
                           Flatten(),
                           Dense(6, 3, {.bias = false}),
                           LayerNorm(3),
                           Residual()};
  EXPECT_THAT(described(network.state()),
              ElementsAre("0.weight [6, 2, 3, 5]", "0.bias [6]", "1.weight [6]", "1.bias [6]", "1.running_mean [6]",
                          "1.running_var [6]", "1.num_batches_tracked []", "4.weight [3, 6]", "5.weight [3]",
                          "5.bias [3]", "6.gain [3]", "6.offset [3]", "6.inner.weight [3, 3]", "6.inner.bias [3]"));
  EXPECT_EQ(network.parameters().size(), 10U);
}

TEST(Module, ASharedLayerIsTrainedOnce) {
  const Dense shared(2, 2);
  EXPECT_EQ((Sequential{shared, relu, shared}).parameters().size(), 2U);
}

TEST(Module, RefusesNamesThatWouldClashInItsState) {
  struct Named : Module {
    explicit Named(const std::string& name) {
      add_buffer("taken", Tensor::ones({1}));
      add_parameter(name, Tensor::ones({1}));
    }
  };
  expect_error([] { Named{"taken"}; }, {"two members", "taken"});
  expect_error([] { Named{""}; }, {"at least one character"});
}

TEST(Module, LoadingListsEveryMismatchAndChangesNothing) {
  const Residual module;
  const State before = snapshot(module);
  const State source{{"gain", Tensor::zeros({3})},
                     {"offset", Tensor::zeros({3})},
                     {"inner.weight", Tensor::zeros({3, 4})},
                     {"extra", Tensor::zeros({1})}};
  expect_error([&] { module.load_state(source); },
               {"inner.weight is [3, 4] but must be [3, 3]", "inner.bias is missing", "extra is unused"});
  expect_state(module, before);
  EXPECT_EQ(module.load_state(source, {.allow_mismatch = true}).size(), 3U);
  expect_close(module.gain, {0, 0, 0});
  module.load_state(before);
  expect_state(module, before);
}

TEST(Module, ConvertsFloatsInPlaceAndLeavesCounters) {
  const BatchNorm layer(2);
  const Tensor weight = layer.tensor("weight");
  layer.to(DType::float64);
  EXPECT_EQ(weight.dtype(), DType::float64);
  EXPECT_TRUE(weight.tracks_gradients());
  EXPECT_EQ(layer.tensor("running_var").dtype(), DType::float64);
  EXPECT_EQ(layer.tensor("num_batches_tracked").dtype(), DType::int64);
  expect_error([&] { layer.to(DType::int32); }, {"int32"});
}

TEST(Module, DetachStopsHistoryInPlace) {
  const MultiLayerPerceptron network{2, {4, 1}};
  const Tensor x = Tensor::ones({1, 2});
  const Tensor before = network(x);
  EXPECT_TRUE(before.tracks_gradients());
  network.detach();
  EXPECT_FALSE(network(x).tracks_gradients());
  expect_close(network(x), before, 0);
}

TEST(Layers, StartFromPyTorchsRanges) {
  for (const Layer& layer : {Layer(Dense(100, 400)), Layer(Convolution(4, 400, {5, 5}))}) {
    for (const Tensor& parameter : layer.parameters()) {
      EXPECT_NEAR(max(parameter).item(), 0.098, 0.002);
      EXPECT_NEAR(min(parameter).item(), -0.098, 0.002);
    }
  }
}

TEST(Layers, PassTheirOptionsOn) {
  const Tensor x = Tensor::ones({2, 2, 9, 8});
  EXPECT_EQ(Convolution(2, 3, {3, 3}, {.stride = {2, 1}, .padding = Padding::same()})(x).shape(), (Shape{2, 3, 5, 8}));
  EXPECT_EQ(Convolution(2, 3, {3, 3}, {.padding = {0, 1}, .dilation = 2})(x).shape(), (Shape{2, 3, 5, 6}));
  EXPECT_EQ(MaxPool(3, {.stride = 1, .padding = 1, .dilation = 2})(x).shape(), (Shape{2, 2, 7, 6}));
  EXPECT_EQ(min(AveragePool(3, {.padding = 1, .count_padding = false})(x)).item(), 1);
  expect_error([&] { Dense(3, 1)(x); }, {"[2, 2, 9, 8]", "[1, 3]"});
  expect_error([] { Dense(3, 0); }, {"Dense", "outputs"});
  expect_error([] { Dense(3, 1).tensor("gain"); }, {"Dense", "gain"});
}

TEST(Layers, GradientsMatchDifferencesThroughAWholeNetwork) {
  const Sequential network{Convolution(1, 2, {2, 2}, {.padding = 1}),
                           BatchNorm(2),
                           gelu,
                           MaxPool(2),
                           BatchNorm({2, 3, 2}),
                           AveragePool({2, 1}, {.stride = 1}),
                           LayerNorm({2, 2}),
                           Flatten(),
                           Dropout(0.25),
                           Dense(8, 3),
                           Residual(),
                           [](const Tensor& x) { return x * 2; },
                           softmax};
  network.to(DType::float64);
  const Tensor x = random_doubles({5, 1, 5, 4});
  std::vector<Tensor> leaves = network.parameters();
  leaves.push_back(x);
  expect_gradients_match_differences([&] { return network(x); }, leaves);
}

TEST(MultiLayerPerceptron, HasHeNormalWeightsAndReluBetweenLayers) {
  const MultiLayerPerceptron wide{200, {300}};
  EXPECT_NEAR(variance(wide.parameters()[0]).item(), 2.0 / 200, 3e-4);
  expect_close(max(abs(wide.parameters()[1])), std::vector{0.0});

  const MultiLayerPerceptron network{1, std::vector<int>{2, 1}};
  network.load_state({{"0.weight", doubles({1, -1}, {2, 1})},
                      {"0.bias", doubles({0, 0})},
                      {"2.weight", doubles({-1, -1}, {1, 2})},
                      {"2.bias", doubles({1})}});
  expect_close(network(Tensor::from_vector({-3, 2}, {2, 1})), {-2, -1});
  expect_error([] { MultiLayerPerceptron{2, {}}; }, {"one layer"});
}

TEST(Dropout, ZeroesItsShareAndKeepsTheMean) {
  const Tensor x = Tensor::ones({200, 100});
  const auto compiled = compile(Dropout(0.75));
  const Tensor first = compiled(x);
  EXPECT_NEAR(mean(equal(first, 0)).item(), 0.75, 0.015);
  EXPECT_EQ(sum(equal(first, 0)).item() + sum(equal(first, 4)).item(), 20000);
  EXPECT_GT(sum(not_equal(first, compiled(x))).item(), 5000);
  EXPECT_EQ(max(dropout(x, 1)).item(), 0);
  expect_error([&] { dropout(x, -0.1); }, {"dropout", "-0.1"});
}

TEST(Modes, APredictionIgnoresItsBatchMatesAndChangesNoState) {
  const Sequential network{Dense(3, 4), BatchNorm(4), Dropout(0.5), Dense(4, 2)};
  const auto compiled = compile(network);
  const Tensor x = Tensor::random_normal(2, 3, {8, 3});
  compiled(x);
  network.eval();
  const State before = snapshot(network);
  const Tensor together = compiled(x);
  expect_close(network(x), together);
  expect_close(network(x.slice(0, 5, 7)), together.slice(0, 5, 7));
  expect_state(network, before);
}

TEST(Modes, FreezingHoldsWeightsAndRunningStatisticsInACompiledStep) {
  const BatchNorm norm(3);
  const Residual body;
  const Dense head(3, 1);
  const Sequential network{body, norm, head};
  const AdamW optimizer{network.parameters()};
  const auto step = compile([&](const Tensor& x) { optimizer.minimize(mean(square(network(x)))); });
  const Tensor x = Tensor::random_normal(2, 3, {8, 3});
  step(x);

  const Sequential trunk{body, norm};
  trunk.freeze();
  network.train();
  const State frozen = snapshot(trunk);
  const double bias = head.tensor("bias").item();
  step(x);
  expect_state(trunk, frozen);
  EXPECT_NE(head.tensor("bias").item(), bias);

  trunk.freeze(false);
  step(x);
  EXPECT_EQ(norm.tensor("num_batches_tracked").item(), 2);
  EXPECT_NE(body.gain[{0}], frozen.front().tensor[{0}]);
}

TEST(Modes, ACompiledStepFollowsTheFreezingOfAUsersOwnParameter) {
  struct Gain : Module {
    Tensor gain = add_parameter("gain", Tensor::ones({}));
  };
  const Gain first;
  const Gain second;
  const StochasticGradientDescent optimizer{{first.gain, second.gain}, 0.25};
  const auto step = compile([&] { optimizer.minimize(first.gain + second.gain); });
  step();
  first.freeze();
  step();
  EXPECT_EQ(first.gain.item(), 0.75);
  EXPECT_EQ(second.gain.item(), 0.5);
}

TEST(Modes, ALeftoverOfOneRowDoesNotBreakBatchNorm) {
  const BatchNorm norm(2, {.epsilon = 0});
  const Tensor row = Tensor::from_vector({3, -5}, {1, 2}).requires_gradients();
  const Tensor result = norm(row);
  expect_close(result, {3, -5});
  expect_close(gradients_of(result, {row}).front(), {1, 1});
  expect_close(norm.tensor("running_mean"), {0, 0});
  expect_close(norm.tensor("running_var"), {1, 1});
}

TEST(Modes, ABatchWithNaNDoesNotPoisonRunningStatistics) {
  const BatchNorm norm(1);
  norm(doubles({1, not_a_number}, {2, 1}));
  expect_close(norm.tensor("running_mean"), std::vector{0.0});
  expect_close(norm.tensor("running_var"), {1});
}

TEST(SequenceLayers, HavePyTorchsNamesAndShapes) {
  EXPECT_THAT(described(GRU(3, 2, {.layers = 2, .bidirectional = true, .bias = false}).state()),
              ElementsAre("weight_ih_l0 [6, 3]", "weight_hh_l0 [6, 2]", "weight_ih_l0_reverse [6, 3]",
                          "weight_hh_l0_reverse [6, 2]", "weight_ih_l1 [6, 4]", "weight_hh_l1 [6, 2]",
                          "weight_ih_l1_reverse [6, 4]", "weight_hh_l1_reverse [6, 2]"));
  EXPECT_THAT(
      described(Sequential{Embedding(9, 4), TransformerEncoderLayer(4, 2, {.feedforward = 5, .bias = false})}.state()),
      ElementsAre("0.weight [9, 4]", "1.self_attn.in_proj_weight [12, 4]", "1.self_attn.out_proj.weight [4, 4]",
                  "1.linear1.weight [5, 4]", "1.linear2.weight [4, 5]", "1.norm1.weight [4]", "1.norm2.weight [4]"));
  expect_error([] { LSTM(3, 2)(Tensor::ones({1, 5, 4})); }, {"[1, 5, 4]", "weight_ih_l0 [8, 3]"});
}

TEST(SequenceLayers, DropOutOnlyInTraining) {
  const Tensor x = Tensor::random_normal(0, 1, {4, 5, 6});
  for (const Layer& layer :
       std::vector<Layer>{RNN(6, 8, {.layers = 2, .dropout = 0.5}), MultiheadAttention(6, 2, {.dropout = 0.5}),
                          TransformerEncoderLayer(6, 3, {.feedforward = 8})}) {
    EXPECT_NE(layer(x).to_vector<float>(), layer(x).to_vector<float>());
    layer.eval();
    expect_close(layer(x), layer(x), 0);
  }
}

// Eager code takes the steps in runs: here two whole ones and a short one, a single short one, and a single step.
TEST(SequenceLayers, GradientsMatchDifferencesAcrossRunsOfSteps) {
  for (const Layer& layer :
       std::vector<Layer>{LSTM(1, 2, {.bidirectional = true}), LSTM(1, 2, {.sequence = true}),
                          GRU(1, 2, {.bidirectional = true, .sequence = true}), RNN(1, 2, {.bias = false})}) {
    layer.to(DType::float64);
    for (const Index steps : {19, 3, 1}) {
      std::vector<Tensor> leaves = layer.parameters();
      const Tensor x = leaves.emplace_back(random_doubles({2, steps, 1}));
      expect_gradients_match_differences([&] { return layer(x); }, leaves);
    }
  }
}

// The rows fill no tile, part of one, and several with a short one.
TEST(SequenceLayers, HaveTheSameGradientsWhenCompiled) {
  const Sequential network{Embedding(7, 4),
                           PositionalEncoding(19, 4),
                           MultiheadAttention(4, 2, {.causal = true}),
                           LSTM(4, 5, {.bidirectional = true, .sequence = true}),
                           GRU(10, 3, {.layers = 2, .sequence = true}),
                           PoolSteps()};
  network.to(DType::float64);
  for (const Index rows : {1, 6, 75}) {
    const Tensor tokens = Tensor::random_uniform(0, 6.9, {rows, 19}).to(DType::int64);
    const Tensor weights = random_doubles({rows, 3});
    const auto gradients = [&] { return gradients_of(network(tokens) * weights, network.parameters()); };
    const std::vector<Tensor> eager = gradients();
    const std::vector<Tensor> compiled = compile(gradients)();
    for (std::size_t place = 0; place < eager.size(); ++place) expect_close(compiled[place], eager[place], 1e-10);
  }
}

}  // namespace
}  // namespace weft
