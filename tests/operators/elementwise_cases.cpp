#include <numbers>

#include "operators/case.h"

namespace weft {
namespace {

using enum DType;
using std::numbers::e;

Tensor truths(const std::vector<double>& values) { return of(boolean, values); }

const Cases activation("activation", [] {
  const Tensor x = doubles({-1, 4});
  const Tensor square = doubles({0, std::log(2), std::log(3), std::log(4)}, {1, 2, 2});
  const Tensor ties = doubles({1, 5, 5, 5}, {2, 2});
  return std::vector<Case>{
      {"ActivationIdentity", {x}, {x}},
      {"ActivationLinear:alpha=2:beta=1", {x}, {doubles({-1, 9})}},
      {"Relu", {x}, {doubles({0, 4})}},
      {"Relu", {of(int8, {-3, 2})}, {of(int8, {0, 2})}},
      {"Sigmoid", {x}, {doubles({0.268941, 0.982014})}},
      {"Tanh", {x}, {doubles({-0.761594, 0.999329})}},
      {"Gelu", {x}, {doubles({-0.158655, 3.999873})}},
      {"Gelu:approximate=tanh", {doubles({-1, 4, -900})}, {doubles({-0.158808, 3.999930, 0})}},
      {"Swish", {x}, {doubles({-0.268941, 3.928055})}},
      {"Swish:0.5", {x}, {doubles({-0.377541, 3.523188})}},
      {"Mish", {x}, {doubles({-0.303401, 3.997413})}},
      {"Softplus", {x}, {doubles({0.313262, 4.018150})}},
      {"Softplus:steepness=2", {doubles({-1, 0, 500})}, {doubles({0.063464, 0.346574, 500})}},
      {"Softplus:0", {x}, {}, {"Softplus", "above 0"}},
      {"ParametricSoftplus:3:2", {x}, {doubles({0.380784, 24.001006})}},
      {"ScaledTanh", {x}, {doubles({-0.462117, 0.964028})}},
      {"ScaledTanh:2:1", {x}, {doubles({-1.523188, 1.998659})}},
      {"Softsign", {x}, {doubles({-0.5, 0.8})}},
      {"HardSwish", {x}, {doubles({-1.0 / 3, 4})}},
      {"HardSigmoid", {x}, {doubles({0.3, 1})}},
      {"LeakyRelu:0.2", {x}, {doubles({-0.2, 4})}},
      {"ParameterizedRelu",
       {doubles({-1, 4, -2, -3}, {2, 2}), doubles({0.5, 2})},
       {doubles({-0.5, 4, -1, -6}, {2, 2})}},
      {"PRelu", {of(int32, {-2, 3}), of(int32, {4})}, {of(int32, {-8, 3})}},
      {.word = "PRelu:per_channel=1",
       .inputs = {doubles({-1, 4, -2, -3}, {1, 2, 2})},
       .outputs = {doubles({-0.5, 4, -4, -6}, {1, 2, 2})},
       .weights = {doubles({0.5, 2})}},
      {"PRelu", {x, doubles({1, 2}, {2, 1})}, {}, {"[2, 1]", "broadcast to input [2]"}},
      {"ThresholdedRelu", {doubles({-1, 0.9, 1.1})}, {doubles({0, 0, 1.1})}},
      {"Shrink:threshold=1.5:bias=1", {doubles({-2, -1, 1, 3})}, {doubles({-1, 0, 0, 2})}},
      {"Shrink:1.5:1.5", {of(int32, {-4, 1, 16777219})}, {of(int32, {-2, 0, 16777217})}},
      {"Elu:2", {x}, {doubles({2 / e - 2, 4})}},
      {"Celu:0.5", {x}, {doubles({(1 / e / e - 1) / 2, 4})}},
      {"ScaledElu:1:gamma=2", {x}, {doubles({2 / e - 2, 8})}},
      {"Softmax", {x}, {doubles({0.006693, 0.993307})}},
      {"Softmax:1", {square}, {doubles({0.25, 1.0 / 3, 0.75, 2.0 / 3}, {1, 2, 2})}},
      {"Softmax:1:flatten=1", {square}, {doubles({0.1, 0.2, 0.3, 0.4}, {1, 2, 2})}},
      {"Softmax:axes=0,2", {square}, {doubles({1.0 / 3, 2.0 / 3, 3.0 / 7, 4.0 / 7}, {1, 2, 2})}},
      {"Softmax", {doubles({}, {2, 0})}, {doubles({}, {2, 0})}},
      {"Softmax:axes=1:flatten=1", {square}, {}, {"Softmax", "leave out axes"}},
      {"LogSoftmax:0", {doubles({-1, 4}, {1, 2})}, {doubles({0, 0}, {1, 2})}},
      {"LogSoftmax:axes=1,2", {square}, {doubles({-2.302585, -1.609438, -1.203973, -0.916291}, {1, 2, 2})}},
      {.word = "HardMax", .inputs = {ties}, .outputs = {doubles({0, 1, 1, 0}, {2, 2})}, .differentiable = false},
      {.word = "Hardmax:0:flatten=1",
       .inputs = {ties},
       .outputs = {doubles({0, 1, 0, 0}, {2, 2})},
       .differentiable = false},
  };
});

const Cases arithmetic("arithmetic", [] {
  const Tensor a = doubles({-1, 4});
  const Tensor b = doubles({2, 4});
  const Tensor column = doubles({3, 0}, {2, 1});
  return std::vector<Case>{
      {"Add", {a, b}, {doubles({1, 8})}},
      {"Subtract", {a, b}, {doubles({-3, 0})}},
      {"Multiply", {a, column}, {doubles({-3, 12, 0, 0}, {2, 2})}},
      {"Divide", {a, b}, {doubles({-0.5, 1})}},
      {"Div", {of(int32, {-7, 7, 1}), of(int32, {2, 2, 0})}, {of(int32, {-3, 3, 0})}},
      {"Sum", {a}, {a}},
      {"Sum", {a, b, column}, {doubles({4, 11, 1, 8}, {2, 2})}},
      {"Sum", {of(float16, {2048}), of(float16, {1}), of(float16, {1})}, {of(float16, {2050})}},
      {"Mean", {a, b}, {doubles({0.5, 4})}},
      {"Mean", {of(float16, {60000}), of(float16, {40000}), of(float16, {20000})}, {of(float16, {40000})}},
      {"DifferenceSquare", {a, b}, {doubles({9, 0})}},
      {"Pow", {b, a}, {doubles({0.5, 256})}},
      {"Pow:3", {a}, {doubles({-1, 64})}},
      {"Pow:1.5", {b}, {doubles({2.828427, 8})}},
      {"Pow", {of(float32, {-2, 3}), integers({3, 2})}, {of(float32, {-8, 9})}},
      {"Pow",
       {integers({3, -2, 7, 0}), of(uint8, {39, 63, 0, 0})},
       {integers({4052555153018976267, std::numeric_limits<Index>::min(), 1, 1})}},
      {"Pow",
       {of(int32, {2, -1, -1, 1, 0, -1, 0}), of(int32, {-1, -3, -4, -5, -1, 1001, 64})},
       {of(int32, {0, -1, 1, 1, 0, -1, 0})}},
      {"Pow", {of(int32, {9, 10, -3, 49}), of(float32, {0.5, 1.5, 3, 1.5})}, {of(int32, {3, 31, -27, 343})}},
      {"Pow:2", {of(int32, {46339})}, {of(int32, {2147302921})}},
      {"Pow", {a}, {}, {"Pow", "neither"}},
      {"Pow:2", {a, b}, {}, {"Pow", "both"}},
      {"Negate", {a}, {doubles({1, -4})}},
      {"Square", {a}, {doubles({1, 16})}},
      {"Recip", {a}, {doubles({-1, 0.25})}},
      {"Abs", {a}, {doubles({1, 4})}},
      {"Sign", {a}, {doubles({-1, 1})}},
      {"ValueScale2D:2:bias=0.5,-1", {doubles({1, 2, 3, 4}, {1, 2, 1, 2})}, {doubles({2.5, 4.5, 5, 7}, {1, 2, 1, 2})}},
      {"ValueScale2D:bias=1,2,3", {doubles({1, 2}, {1, 2, 1, 1})}, {}, {"bias [3]", "[1, 2, 1, 1]"}},
  };
});

const Cases comparison("comparison", [] {
  const Tensor a = doubles({-1, 4, 5});
  const Tensor b = doubles({2, 4, 3});
  const Tensor odd = doubles({1, not_a_number, infinity, -infinity});
  const Tensor p = truths({0, 0, 1, 1});
  const Tensor q = of(int32, {0, 256, 0, -1});
  return std::vector<Case>{
      {"LessThan", {a, b}, {truths({1, 0, 0})}},
      {"LessThanOrEqual", {a, b}, {truths({1, 1, 0})}},
      {"GreaterThan", {a, b}, {truths({0, 0, 1})}},
      {"GreaterThanOrEqual", {a, b}, {truths({0, 1, 1})}},
      {"Equals", {a, b}, {truths({0, 1, 0})}},
      {"NotEqual", {a, b}, {truths({1, 0, 1})}},
      {"IsNan", {odd}, {truths({0, 1, 0, 0})}},
      {"IsFinite", {odd}, {truths({1, 0, 0, 0})}},
      {"IsInfinity", {odd}, {truths({0, 0, 1, 1})}},
      {"IsInf:detect_negative=0", {odd}, {truths({0, 0, 1, 0})}},
      {"IsInf:detect_positive=0", {odd}, {truths({0, 0, 0, 1})}},
      {"IsInf:detect_positive=0:detect_negative=0", {odd}, {truths({0, 0, 0, 0})}},
      {"And", {p, q}, {truths({0, 0, 0, 1})}},
      {"Or", {p, q}, {truths({0, 1, 1, 1})}},
      {"Xor", {p, q}, {truths({0, 1, 1, 0})}},
      {"Not", {p}, {truths({1, 1, 0, 0})}},
      {"Not", {q}, {truths({1, 0, 1, 0})}},
      {"And", {p, a}, {}, {"logical_and", "[4]", "[3]"}},
      {"Min", {a}, {a}},
      {"Min", {a, doubles({2, 6, 3}), doubles({3.5})}, {doubles({-1, 3.5, 3})}},
      {"Max", {a, doubles({2, 6, 3}), doubles({3.5})}, {doubles({3.5, 6, 5})}},
      {"If", {of(uint8, {0, 2, 0}), a, doubles({7})}, {doubles({7, 4, 7})}},
      {"Clip", {a, Tensor{}, doubles({3})}, {doubles({-1, 3, 3})}},
      {"Clip:0:4.5", {a}, {doubles({0, 4, 4.5})}},
      {"Clip:6:2", {a}, {doubles({2, 2, 2})}},
      {"Clip:min=-inf:max=3", {of(int8, {-128, 9})}, {of(int8, {-128, 3})}},
      {"Clip:0", {a, b}, {}, {"Clip", "min", "both"}},
      {"Threshold:2", {a}, {doubles({2, 4, 5})}},
      {.word = "ClipGrad:-1:5", .inputs = {a, b}, .outputs = {doubles({0, 4, 0})}, .differentiable = false},
      {"ClipGrad:min=0", {a, b}, {doubles({0, 4, 3})}},
      {"ClipGrad", {a, odd}, {}, {"[3]", "[4]", "same shape"}},
  };
});

}  // namespace
}  // namespace weft
