#include "weft/ops/activation.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/exponentials.h"
#include "ops/operands.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

constexpr double leaky_slope = 0.01;
constexpr double elu_alpha = 1;
constexpr double selu_alpha = 1.6732632423543772848170429916717;
constexpr double selu_gamma = 1.0507009873554804934193349852946;
constexpr double hard_sigmoid_alpha = 1.0 / 6;
constexpr double hard_sigmoid_beta = 0.5;
constexpr int class_axis = -1;

/// x above zero, and alpha·(e^(x / width) − 1) elsewhere.
Tensor exponential_linear(const Tensor& x, double alpha, double width) {
  const Tensor positive = x > 0;
  // The branch not taken must stay finite, or its zero gradient would turn into NaN.
  const Tensor negative = where(positive, 0, x);
  const Tensor curve = expm1(width == 1 ? negative : negative / width);
  return where(positive, x, alpha == 1 ? curve : curve * alpha);
}

Operator with_settings(std::string_view name, std::vector<std::string_view> aliases, std::string_view help,
                       std::vector<Attribute> attributes, Tensor (*function)(const Tensor&, const Call&)) {
  return {.name = name,
          .aliases = std::move(aliases),
          .category = Category::activation,
          .help = help,
          .attributes = std::move(attributes),
          .apply = [function](const Call& call) { return Tensors{function(call.inputs[0], call)}; }};
}

Operator linear_entry() {
  Operator entry = with_settings(
      "Linear", {}, "alpha x + beta, with no weights: for a trained layer, see Dense",
      {number_attribute("alpha", "The slope", 1), number_attribute("beta", "The value at zero", 0)},
      [](const Tensor& x, const Call& call) { return affine(x, number_of(call, "alpha"), number_of(call, "beta")); });
  // Someone who writes `linear:10` means a dense layer, and must not silently get 10x.
  for (Attribute& attribute : entry.attributes) attribute.positional = false;
  return entry;
}

}  // namespace

Tensor identity(const Tensor& x) { return x; }
Tensor relu(const Tensor& x) { return primitive::map(Function::relu, x); }
Tensor sigmoid(const Tensor& x) { return primitive::noted(primitive::map(Function::sigmoid, x), "sigmoid"); }
Tensor tanh(const Tensor& x) { return primitive::map(Function::tanh, x); }
Tensor gelu(const Tensor& x) { return primitive::map(Function::gelu, x); }

Tensor silu(const Tensor& x) {
  return in_working_type(x, [](const Tensor& wide) { return wide * sigmoid(wide); });
}

Tensor mish(const Tensor& x) {
  return in_working_type(x, [](const Tensor& wide) { return wide * tanh(softplus(wide)); });
}

Tensor softplus(const Tensor& x) {
  return in_working_type(x, [](const Tensor& wide) {
    const Tensor value = without_gradients([&] { return relu(wide) + softplus_excess(wide); });
    // The derived gradient would be wrong at the kink of relu and abs.
    return with_gradient(value, {wide}, {wide}, [](const Tensor& upstream, const Tensors& saved) {
      return Tensors{upstream * sigmoid(saved[0])};
    });
  });
}

Tensor softsign(const Tensor& x) {
  return in_working_type(x, [](const Tensor& wide) {
    const Tensor divisor = abs(wide.detached()) + 1;
    // The derived gradient would be a difference of two nearly equal terms far from zero.
    return with_gradient(
        wide.detached() / divisor, {wide}, {divisor},
        [](const Tensor& upstream, const Tensors& saved) { return Tensors{upstream / square(saved[0])}; });
  });
}

Tensor hard_swish(const Tensor& x) {
  return in_working_type(x, [](const Tensor& wide) { return wide * hard_sigmoid(wide); });
}

Tensor affine(const Tensor& x, double alpha, double beta) {
  return in_working_type(x, [&](const Tensor& wide) {
    return multiply_add(wide, primitive::scalar(alpha, wide), primitive::scalar(beta, wide));
  });
}

Tensor leaky_relu(const Tensor& x, double slope) { return where(x > 0, x, x * slope); }
Tensor leaky_relu(const Tensor& x) { return leaky_relu(x, leaky_slope); }

Tensor elu(const Tensor& x, double alpha) {
  return in_working_type(x, [&](const Tensor& wide) { return exponential_linear(wide, alpha, 1); });
}
Tensor elu(const Tensor& x) { return elu(x, elu_alpha); }

Tensor celu(const Tensor& x, double alpha) {
  if (alpha == 0) fail("celu: alpha must not be zero");
  return in_working_type(x, [&](const Tensor& wide) { return exponential_linear(wide, alpha, alpha); });
}
Tensor celu(const Tensor& x) { return celu(x, elu_alpha); }

Tensor selu(const Tensor& x, double alpha, double gamma) {
  return in_working_type(x, [&](const Tensor& wide) { return elu(wide, alpha) * gamma; });
}
Tensor selu(const Tensor& x) { return selu(x, selu_alpha, selu_gamma); }

Tensor hard_sigmoid(const Tensor& x, double alpha, double beta) {
  return in_working_type(x, [&](const Tensor& wide) {
    // Not `clamp`, whose gradient passes at the bounds. Comparing before the sum keeps the bounds exact.
    const Tensor scaled = wide * alpha;
    return where(scaled <= -beta, 0, where(scaled >= 1 - beta, 1, scaled + beta));
  });
}
Tensor hard_sigmoid(const Tensor& x) { return hard_sigmoid(x, hard_sigmoid_alpha, hard_sigmoid_beta); }

Tensor softmax(const Tensor& x, int axis) {
  const AxisSet axes = axis_bit(resolve_axis("softmax", axis, x.shape()));
  const Tensor result = in_working_type(x, [&](const Tensor& wide) {
    const Tensor value = without_gradients([&] {
      const Exponentials exponentials(wide, axes);
      return exponentials.values / exponentials.total;
    });
    return with_gradient(value, {wide}, {value}, [axes](const Tensor& upstream, const Tensors& saved) {
      return Tensors{saved[0] * (upstream - primitive::reduce(Reduction::sum, upstream * saved[0], axes))};
    });
  });
  return primitive::noted(result, "softmax");
}
Tensor softmax(const Tensor& x) { return softmax(x, class_axis); }

Tensor log_softmax(const Tensor& x, int axis) {
  const AxisSet axes = axis_bit(resolve_axis("log_softmax", axis, x.shape()));
  return in_working_type(x, [&](const Tensor& wide) {
    const Exponentials parts = without_gradients([&] { return Exponentials(wide, axes); });
    return with_gradient(parts.shifted - log(parts.total), {wide}, {parts.values, parts.total},
                         [axes](const Tensor& upstream, const Tensors& saved) {
                           const Tensor share = primitive::reduce(Reduction::sum, upstream, axes) / saved[1];
                           return Tensors{multiply_add(saved[0], -share, upstream)};
                         });
  });
}
Tensor log_softmax(const Tensor& x) { return log_softmax(x, class_axis); }

std::vector<Operator> activation_entries() {
  constexpr Category category = Category::activation;
  const Attribute depth = number_attribute("alpha", "How far below zero it levels off", elu_alpha);
  const Attribute axis = axis_attribute("The axis along which the probabilities sum to 1", class_axis);
  Attribute slope = number_attribute("alpha", "The slope below zero", leaky_slope);
  slope.aliases = {"slope", "negative_slope"};
  return {
      unary_entry(category, "Identity", {}, identity, "x, unchanged"),
      linear_entry(),
      unary_entry(category, "Relu", {}, relu, "max(x, 0)"),
      unary_entry(category, "Sigmoid", {}, sigmoid, "1 / (1 + exp(-x)), between 0 and 1"),
      unary_entry(category, "Tanh", {}, tanh, "The hyperbolic tangent, between -1 and 1"),
      unary_entry(category, "Gelu", {}, gelu, "x times the normal distribution function of x"),
      unary_entry(category, "Swish", {"Silu"}, silu, "x times sigmoid(x)"),
      unary_entry(category, "Mish", {}, mish, "x times tanh(softplus(x))"),
      unary_entry(category, "Softplus", {}, softplus, "A smooth ramp, log(1 + exp(x))"),
      unary_entry(category, "Softsign", {}, softsign, "x / (1 + |x|)"),
      unary_entry(category, "HardSwish", {}, hard_swish, "x times x / 6 + 1 / 2 held between 0 and 1"),
      with_settings("LeakyRelu", {}, "x above zero, and alpha times x elsewhere", {slope},
                    [](const Tensor& x, const Call& call) { return leaky_relu(x, number_of(call, "alpha")); }),
      with_settings("Elu", {}, "x above zero, and alpha (exp(x) - 1) elsewhere", {depth},
                    [](const Tensor& x, const Call& call) { return elu(x, number_of(call, "alpha")); }),
      with_settings("Celu", {}, "x above zero, and alpha (exp(x / alpha) - 1) elsewhere", {depth},
                    [](const Tensor& x, const Call& call) { return celu(x, number_of(call, "alpha")); }),
      with_settings(
          "Selu", {"ScaledElu"}, "Elu times gamma, which keeps activations normalized",
          {number_attribute("alpha", depth.help, selu_alpha), number_attribute("gamma", "The scale", selu_gamma)},
          [](const Tensor& x, const Call& call) {
            return selu(x, number_of(call, "alpha"), number_of(call, "gamma"));
          }),
      with_settings("HardSigmoid", {}, "alpha x + beta, held between 0 and 1",
                    {number_attribute("alpha", "The slope", hard_sigmoid_alpha),
                     number_attribute("beta", "The value at zero", hard_sigmoid_beta)},
                    [](const Tensor& x, const Call& call) {
                      return hard_sigmoid(x, number_of(call, "alpha"), number_of(call, "beta"));
                    }),
      with_settings("Softmax", {}, "Probabilities in proportion to exp(x)", {axis},
                    [](const Tensor& x, const Call& call) { return softmax(x, axis_of(call)); }),
      with_settings("LogSoftmax", {}, "The logarithm of Softmax, accurate for small probabilities", {axis},
                    [](const Tensor& x, const Call& call) { return log_softmax(x, axis_of(call)); }),
  };
}

}  // namespace weft
