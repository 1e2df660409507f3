#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "compiler/plan.h"
#include "engine/devices.h"
#include "engine/dice.h"
#include "tensor/trace.h"
#include "weft/autograd.h"
#include "weft/compile.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/convolution.h"
#include "weft/ops/layout.h"
#include "weft/ops/normalization.h"
#include "weft/ops/pooling.h"
#include "weft/ops/product.h"
#include "weft/ops/reduction.h"

// The compiler's rules for convolutional networks, against eager float64 code, which none of them touches.
namespace weft {
namespace {

/// Gives a network its weights, the same ones on each pass.
class SeededWeights {
 public:
  explicit SeededWeights(DType type) : type_(type) {}

  Tensor next(const Shape& shape, double centre = 0) {
    if (used_ == all.size()) {
      const double spread = shape.rank() > 1 ? 1 / std::sqrt(static_cast<double>(shape.from(1).elements())) : 0.2;
      const Tensor values = dice_.values(shape, DType::float64) * spread + centre;
      all.push_back(values.to(DType::float32).to(type_).requires_gradients());
    }
    return all[used_++];
  }

  Tensor convolve(const Tensor& x, Index channels, Shape window, const ConvolutionOptions& options = {}) {
    window.insert(0, x.size(1) / options.groups);
    window.insert(0, channels);
    const Tensor filters = next(window);
    return convolution(x, filters, next({channels}), options);
  }

  Tensor normalize(const Tensor& x) {
    const Shape channels{x.size(1)};
    const std::array given{next(channels, 1), next(channels), next(channels), next(channels, 1)};
    return batch_norm(x, given[0], given[1], {given[2], given[3]}, {.training = false});
  }

  Tensor dense(const Tensor& x, Index features) {
    const Tensor flat = x.reshape({x.size(0), -1});
    const Tensor weight = next({features, flat.size(1)});
    return linear(flat, weight, next({features}));
  }

  void rewind() { used_ = 0; }

  std::vector<Tensor> all;

 private:
  DType type_;
  Dice dice_{1};
  std::size_t used_ = 0;
};

using Layers = std::function<Tensor(const Tensor&, SeededWeights&)>;

/// The result, and then if asked, the gradients of its squares.
std::vector<std::vector<double>> results_of(const Layers& layers, const Shape& shape, DType type, bool trains,
                                            bool compiles) {
  const Tensor input = Dice(2).values(shape, DType::float32).to(type);
  SeededWeights weights(type);
  layers(input, weights);
  const auto step = [&](const Tensor& x) {
    weights.rewind();
    const Tensor y = layers(x, weights);
    if (!trains) return std::vector{y.detached()};
    std::vector<Tensor> all = gradients_of(sum(y * y), weights.all);
    all.push_back(y.detached());
    return all;
  };
  const auto compiled = compile(step);
  // The second call is the one that finds its weights prepared.
  if (compiles) compiled(input * 2);
  std::vector<std::vector<double>> found;
  for (const Tensor& result : compiles ? compiled(input) : step(input)) found.push_back(values_of(result));
  return found;
}

void expect_compiled_layers_to_agree(const Layers& layers, Shape shape, const std::vector<Index>& batches,
                                     bool trains) {
  std::vector<Device> devices = devices_of_every_target(3);
  devices.erase(devices.begin() + std::min<Index>(2, std::ssize(devices)), devices.end());
  devices.push_back(Device::cpu(Threads::count(1)));
  shape.insert(0, 1);
  for (const Index batch : batches) {
    shape[0] = batch;
    const auto expected = results_of(layers, shape, DType::float64, trains, false);
    for (const Device& device : devices) {
      const DeviceScope scope(device);
      for (const auto& [type, tolerance] : {std::pair{DType::float32, 1e-5}, {DType::float64, 1e-12}}) {
        const auto found = results_of(layers, shape, type, trains, true);
        for (std::size_t result = 0; result < found.size(); ++result) {
          ASSERT_TRUE(agree(found[result], expected[result], tolerance))
              << "result " << result << " of " << to_string(shape) << " on " << device.description();
        }
      }
    }
  }
}

Tensor residual_blocks(const Tensor& input, SeededWeights& weights) {
  Tensor x = relu(weights.normalize(weights.convolve(input, 80, {3, 3}, {.padding = 1})));
  for (const Index window : {3, 3, 1}) {
    const Tensor inner = relu(weights.normalize(weights.convolve(x, 32, {window, window}, {.padding = window / 2})));
    x = relu(weights.normalize(weights.convolve(inner, 80, {3, 3}, {.padding = 1})) + x);
  }
  // Here the shortcut is also the convolution's input, and then it is needed again.
  const Tensor y = weights.convolve(x, 80, {1, 1}) + x;
  const Tensor z = weights.convolve(relu(y), 80, {1, 1}) + x;
  return weights.dense(max_pool(z * x, 3, {.stride = 2, .padding = 1}), 70);
}

TEST(ConvolutionPlans, ResidualBlocksPredictAsEagerCodeDoes) {
  expect_compiled_layers_to_agree(residual_blocks, {3, 9, 7}, {1, 3, 19}, false);
}

TEST(ConvolutionPlans, BranchesAreComputedWhereTheyAreConcatenated) {
  const auto branches = [](const Tensor& input, SeededWeights& weights) {
    const Tensor x = relu(weights.convolve(input, 24, {3, 3}, {.stride = 2}));
    const Tensor wide = relu(weights.convolve(x, 40, {3, 3}, {.padding = 1}));
    const Tensor narrow = weights.convolve(x, 3, {1, 1});
    const Tensor all = concatenate({wide, x, narrow, wide, max_pool(x, 3, {.stride = 1, .padding = 1})}, 1);
    const Tensor mixed = relu(weights.convolve(all, 32, {3, 3}, {.padding = 2}));
    const Tensor apart = relu(weights.normalize(weights.convolve(mixed, 32, {3, 3}, {.padding = 1, .groups = 32})));
    return weights.normalize(weights.dense(weights.convolve(apart, 32, {3, 3}, {.groups = 2}), 130));
  };
  expect_compiled_layers_to_agree(branches, {3, 19, 21}, {1, 2, 16}, false);
}

/// Smooth, so that rounding moves no gradient across a kink.
Layers stack_of(Index channels, const Shape& window, const ConvolutionOptions& options) {
  return [=](const Tensor& input, SeededWeights& weights) {
    const Tensor x = sigmoid(weights.convolve(input, channels, Shape::filled(window.rank(), 1)));
    return weights.convolve(x, channels + 8, window, options);
  };
}

TEST(ConvolutionPlans, WinogradsRuleGivesTheSameResultsAndGradients) {
  expect_compiled_layers_to_agree(stack_of(32, {3, 3}, {.padding = 1}), {2, 14, 19}, {2, 45}, true);
  expect_compiled_layers_to_agree(stack_of(32, {5, 2}, {}), {2, 11, 11}, {32}, true);
  expect_compiled_layers_to_agree(stack_of(40, {3, 3}, {.stride = {2, 1}}), {2, 9, 14}, {32}, true);
  expect_compiled_layers_to_agree(stack_of(64, {3, 3}, {.groups = 2}), {2, 10, 10}, {1, 32}, true);
  expect_compiled_layers_to_agree(stack_of(48, {3}, {}), {2, 101}, {48}, true);
  expect_compiled_layers_to_agree(stack_of(24, {3, 3, 3}, {}), {2, 6, 6, 6}, {32}, true);
}

TEST(ConvolutionPlans, GradientsThroughNormalizationAndMaxPoolingAreTakenOnTheSmallSide) {
  const auto layers = [](const Tensor& input, SeededWeights& weights) {
    // A bias here would have a gradient of nothing but rounding errors.
    const Tensor x = convolution(input, weights.next({9, 2, 2, 2}));
    const Tensor scale = weights.next({9}, 1);
    const Tensor normal = batch_norm_training(x, scale, weights.next({9}), 1e-5).y;
    return max_pool(gelu(weights.convolve(max_pool(gelu(normal), 2), 4, {1, 1})), 3, {.stride = 2});
  };
  expect_compiled_layers_to_agree(layers, {2, 12, 13}, {2, 9, 37}, true);
}

/// The multiplications in each call of a prediction, and the kernels that are no products.
std::pair<double, int> work_of(const Layers& layers, const Shape& shape) {
  const NoGradients scope;
  const Tensor input = Tensor::zeros(shape);
  SeededWeights weights(DType::float32);
  layers(input, weights);
  weights.rewind();
  Trace trace(Trace::Purpose::replay);
  const ir::Program program = trace.finish({layers(trace.add_argument(input), weights)}).program;
  std::vector<bool> fixed(program.input_count, true);
  fixed[0] = false;
  const Plan plan = make_plan(program, {.workers = 1, .vector_bytes = 32}, fixed);
  std::pair<double, int> work;
  for (const Phase& phase : std::span(plan.phases).subspan(plan.preparing_phases)) {
    for (const Kernel& kernel : phase.kernels) {
      const bool is_product = std::holds_alternative<ProductBody>(kernel.body);
      work = {work.first + (is_product ? kernel.iterations() : 0), work.second + (is_product ? 0 : 1)};
    }
  }
  return work;
}

TEST(ConvolutionPlans, AResidualBlockPredictsWithFewerMultiplicationsAndNoOtherPass) {
  const auto block = [](const Tensor& input, SeededWeights& weights) {
    const Tensor x = relu(weights.normalize(weights.convolve(input, 128, {1, 1})));
    Tensor inner = relu(weights.normalize(weights.convolve(x, 128, {1, 1})));
    inner = relu(weights.normalize(weights.convolve(inner, 128, {3, 3}, {.padding = 1})));
    return weights.convolve(relu(weights.normalize(weights.convolve(inner, 128, {1, 1})) + x), 1, {1, 1});
  };
  const auto [multiplications, other_kernels] = work_of(block, {1, 3, 16, 16});
  EXPECT_LT(multiplications, 16 * 16 * 128 * 128 * (1 + 9 / 2 + 1));
  // The margins of the padded array.
  EXPECT_EQ(other_kernels, 4);
}

void expect_same_where_not_finite(const Tensor& found, const Tensor& expected) {
  const std::vector<double> wanted = values_of(expected);
  Index differing = 0;
  for (std::size_t at = 0; const double value : values_of(found)) {
    const double other = wanted[at++];
    if (value != other && !(std::isnan(value) && std::isnan(other)) && !(std::abs(value - other) < 1e-4)) ++differing;
  }
  EXPECT_EQ(differing, 0);
}

TEST(ConvolutionPlans, ANumberThatIsNotFiniteReachesOnlyItsOwnWindows) {
  const NoGradients scope;
  SeededWeights weights(DType::float32);
  const auto layers = [&](const Tensor& x) {
    weights.rewind();
    const Tensor wide = weights.convolve(x, 32, {3, 3}, {.padding = 1});
    return concatenate({wide, weights.convolve(x, 2, {1, 1})}, 1);
  };
  // A comparison leaves no NaN in its result to tell by.
  const auto signs = [&](const Tensor& x) { return (layers(x) > 1000).to(DType::float32); };
  const Tensor finite = Dice(2).values({1, 32, 24, 24}, DType::float32);
  layers(finite);
  const auto compiled_layers = compile(layers);
  const auto compiled_signs = compile(signs);
  for (const float odd : {0.F, std::numeric_limits<float>::infinity(), std::nanf(""), 0.F}) {
    Tensor x = finite.clone();
    x.mutable_data<float>()[(5 * 24 + 9) * 24 + 10] = odd;
    expect_same_where_not_finite(compiled_layers(x), layers(x));
    expect_same_where_not_finite(compiled_signs(x), signs(x));
  }
}

TEST(ConvolutionPlans, AnInfiniteScaleIsNotFoldedIntoTheWeights) {
  const NoGradients scope;
  const Tensor weight = Tensor::from_vector({2, -1, 1, 0}, {2, 2});
  const Tensor scale = Tensor::ones({2});
  const auto predict = compile([&](const Tensor& x) { return linear(x, weight) * scale; });
  const auto compare = compile([&](const Tensor& x) { return linear(x, weight) * scale > 0; });
  constexpr float infinity = std::numeric_limits<float>::infinity();
  for (const float factor : {3.F, infinity, 5.F}) {
    scale.assign(Tensor::from_vector({factor, 1}, {2}));
    EXPECT_EQ(predict(Tensor::ones({1, 2})).to_vector(), (std::vector{factor, 1.F}));
    EXPECT_EQ(compare(Tensor::ones({1, 2})).to_vector(), (std::vector{1.F, 1.F}));
  }
}

TEST(ConvolutionPlans, PackedWeightsFollowEveryKindOfChange) {
  const NoGradients scope;
  Tensor weight = Tensor::ones({128, 4});
  const Tensor x = Tensor::ones({1, 4});
  const auto predict = compile([&](const Tensor& input) { return sum(linear(input, weight)); });
  EXPECT_EQ(predict(x).item(), 512);
  weight.assign(weight * 2);
  EXPECT_EQ(predict(x).item(), 1024);
  weight.slice(0, 0, 64).assign(Tensor::zeros({}));
  EXPECT_EQ(predict(x).item(), 512);
  compile([&](const Tensor& value) { weight.assign(value); })(Tensor::ones({}));
  EXPECT_EQ(predict(x * 3).item(), 1536);
  // Nothing tells of a write through an address that was taken before the last call.
  const std::span<float> elements = weight.mutable_data<float>();
  EXPECT_EQ(predict(x).item(), 512);
  elements[5] = 2;
  EXPECT_EQ(predict(x).item(), 513);
}

}  // namespace
}  // namespace weft
