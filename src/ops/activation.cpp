#include "weft/ops/activation.h"

#include <numbers>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/exponentials.h"
#include "ops/noted_call.h"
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

Tensor scaled_by(const Tensor& x, double factor) { return factor == 1 ? x : x * factor; }

/// x above zero, and alpha·(e^(x / width) − 1) elsewhere.
Tensor exponential_linear(const Tensor& x, double alpha, double width) {
  const Tensor positive = x > 0;
  // The branch not taken must stay finite, or its zero gradient would turn into NaN.
  const Tensor negative = where(positive, 0, x);
  const Tensor curve = expm1(width == 1 ? negative : negative / width);
  return where(positive, x, scaled_by(curve, alpha));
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

template <Tensor (*function)(const Tensor&, double)>
Tensor of_alpha(const Tensor& x, const Call& call) {
  return function(x, number_of(call, "alpha"));
}

template <Tensor (*function)(const Tensor&, double, double)>
Tensor of_alpha_and_beta(const Tensor& x, const Call& call) {
  return function(x, number_of(call, "alpha"), number_of(call, "beta"));
}

/// For an entry all of whose attributes are ONNX's.
Operator all_in_onnx(Operator entry) {
  entry.onnx.emplace();
  for (const Attribute& attribute : entry.attributes) entry.onnx->attributes.push_back(attribute.name);
  return entry;
}

Attribute also_named(Attribute attribute, std::vector<std::string_view> aliases) {
  attribute.aliases = std::move(aliases);
  return attribute;
}

Operator linear_entry() {
  Operator entry =
      with_settings("Linear", {"ActivationLinear"}, "alpha x + beta, with no weights: for a trained layer, see Dense",
                    {number_attribute("alpha", "The slope", 1), number_attribute("beta", "The value at zero", 0)},
                    of_alpha_and_beta<affine>);
  // Someone who writes `linear:10` means a dense layer, and must not silently get 10x.
  for (Attribute& attribute : entry.attributes) attribute.positional = false;
  return entry;
}

Operator hard_sigmoid_entry() {
  Operator entry = with_settings(
      "HardSigmoid", {"ActivationHardSigmoid"}, "alpha x + beta, held between 0 and 1",
      {number_attribute("alpha", "The slope", 0.2), number_attribute("beta", "The value at zero", hard_sigmoid_beta)},
      of_alpha_and_beta<hard_sigmoid>);
  entry.layer_defaults = {{"alpha", hard_sigmoid_alpha}};
  return all_in_onnx(std::move(entry));
}

Tensor steep_softplus(const Tensor& x, const Call& call) {
  const double steepness = number_of(call, "steepness");
  if (steepness <= 0) fail("Softplus: steepness must be above 0, not {}", steepness);
  return parametric_softplus(x, 1 / steepness, steepness);
}

std::vector<Weight> declare_slope(const Shape& input, const Attributes& attributes) {
  const bool per_channel = attribute<bool>(attributes, "per_channel");
  if (per_channel && input.rank() < 2) fail("PRelu: input {} needs a batch axis and a channel axis", input);
  return {{.name = "weight", .shape = {per_channel ? input[1] : 1}, .centre = 0.25}};
}

Tensors apply_parametric_relu(const Call& call) {
  const Tensor& x = call.inputs[0];
  if (const Tensor slope = optional_at(call.inputs, 1); slope.defined()) return {parametric_relu(x, slope)};
  const Tensor learnt = optional_at(call.weights, 0);
  return {parametric_relu(x, learnt.reshape(x.rank() < 2 ? Shape{} : along_axis(x.rank(), 1, learnt.elements())))};
}

}  // namespace

Tensor identity(const Tensor& x) { return x; }
Tensor relu(const Tensor& x) { return primitive::map(Function::relu, x); }
Tensor sigmoid(const Tensor& x) { return primitive::noted(primitive::map(Function::sigmoid, x), "sigmoid"); }
Tensor tanh(const Tensor& x) { return primitive::map(Function::tanh, x); }
Tensor gelu(const Tensor& x) { return primitive::map(Function::gelu, x); }

Tensor silu(const Tensor& x) { return swish(x, 1); }

Tensor gelu_tanh(const Tensor& x) {
  // ½(1 + tanh(u)) is sigmoid(2u), which does not cancel far below zero.
  constexpr double slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return in_working_type(
      x, [](const Tensor& wide) { return wide * sigmoid(wide * affine(square(wide), 0.044715 * slope, slope)); });
}

Tensor mish(const Tensor& x) {
  return in_working_type(x, [](const Tensor& wide) { return wide * tanh(softplus(wide)); });
}

Tensor softplus(const Tensor& x) {
  if (is_noting()) return noted("Softplus", {x}).front();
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

Tensor leaky_relu(const Tensor& x, double slope) {
  if (is_noting()) return noted("LeakyRelu", {x}, {{"alpha", slope}}).front();
  return where(x > 0, x, x * slope);
}
Tensor leaky_relu(const Tensor& x) { return leaky_relu(x, leaky_slope); }

Tensor elu(const Tensor& x, double alpha) {
  if (is_noting()) return noted("Elu", {x}, {{"alpha", alpha}}).front();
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
    const Tensor value = without_gradients([&] { return minimum(relu(wide * alpha + beta), 1); });
    // No gradient passes at the bounds. Comparing before the sum keeps them exact.
    return with_gradient(value, {wide}, {wide}, [=](const Tensor& upstream, const Tensors& saved) {
      const Tensor scaled = saved[0] * alpha;
      return Tensors{where(scaled <= -beta, 0, where(scaled >= 1 - beta, 0, upstream * alpha))};
    });
  });
}
Tensor hard_sigmoid(const Tensor& x) { return hard_sigmoid(x, hard_sigmoid_alpha, hard_sigmoid_beta); }

Tensor swish(const Tensor& x, double alpha) {
  return in_working_type(x, [&](const Tensor& wide) { return wide * sigmoid(scaled_by(wide, alpha)); });
}

Tensor parametric_softplus(const Tensor& x, double alpha, double beta) {
  return in_working_type(x, [&](const Tensor& wide) { return scaled_by(softplus(scaled_by(wide, beta)), alpha); });
}

Tensor scaled_tanh(const Tensor& x, double alpha, double beta) {
  return in_working_type(x, [&](const Tensor& wide) { return scaled_by(tanh(scaled_by(wide, beta)), alpha); });
}

Tensor thresholded_relu(const Tensor& x, double threshold) { return where(x > threshold, x, 0); }

Tensor shrink(const Tensor& x, double threshold, double bias) {
  const Tensor wide = x.to(is_floating(x.dtype()) ? working_type(x.dtype()) : widest_type(x.device()));
  return where(wide < -threshold, wide + bias, where(wide > threshold, wide - bias, 0)).to(x.dtype());
}

Tensor parametric_relu(const Tensor& x, const Tensor& slope) {
  if (is_noting()) return noted("PRelu", {x, slope}).front();
  if (broadcast_shapes("parametric_relu", x.shape(), slope.shape()) != x.shape()) {
    fail("parametric_relu: slope {} must broadcast to input {}", slope.shape(), x.shape());
  }
  return where(x > 0, x, x * slope);
}

std::vector<Operator> activation_entries() {
  constexpr Category category = Category::activation;
  const Attribute depth = number_attribute("alpha", "How far below zero it levels off", elu_alpha);
  return {
      in_onnx(unary_entry(category, "Identity", {"ActivationIdentity"}, identity, "x, unchanged")),
      linear_entry(),
      in_onnx(unary_entry(category, "Relu", {"ActivationRelu"}, relu, "max(x, 0)")),
      in_onnx(unary_entry(category, "Sigmoid", {"ActivationSigmoid"}, sigmoid, "1 / (1 + exp(-x)), between 0 and 1")),
      in_onnx(unary_entry(category, "Tanh", {"ActivationTanh"}, tanh, "The hyperbolic tangent, between -1 and 1")),
      all_in_onnx(
          with_settings("Gelu", {"ActivationGelu"}, "x times the normal distribution function of x",
                        {word_attribute("approximate", "The exact form, or the one with tanh", {"none", "tanh"})},
                        [](const Tensor& x, const Call& call) {
                          return word_of(call, "approximate") == "tanh" ? gelu_tanh(x) : gelu(x);
                        })),
      all_in_onnx(with_settings("Swish", {"Silu"}, "x times sigmoid(alpha x)",
                                {number_attribute("alpha", "The steepness", 1)}, of_alpha<swish>)),
      in_onnx(unary_entry(category, "Mish", {}, mish, "x times tanh(softplus(x))")),
      in_onnx(with_settings("Softplus", {"ActivationSoftplus"}, "A smooth ramp, log(1 + exp(steepness x)) / steepness",
                            {also_named(number_attribute("steepness", "How sharply it bends", 1), {"beta"})},
                            steep_softplus)),
      with_settings("ParametricSoftplus", {"ActivationParametricSoftplus"}, "alpha log(1 + exp(beta x))",
                    {number_attribute("alpha", "The scale", 1), number_attribute("beta", "The steepness", 1)},
                    of_alpha_and_beta<parametric_softplus>),
      with_settings("ScaledTanh", {"ActivationScaledTanh"}, "alpha tanh(beta x)",
                    {number_attribute("alpha", "The scale", 1), number_attribute("beta", "The steepness", 0.5)},
                    of_alpha_and_beta<scaled_tanh>),
      in_onnx(unary_entry(category, "Softsign", {"ActivationSoftsign"}, softsign, "x / (1 + |x|)")),
      in_onnx(unary_entry(category, "HardSwish", {}, hard_swish, "x times x / 6 + 1 / 2 held between 0 and 1")),
      all_in_onnx(with_settings(
          "LeakyRelu", {"ActivationLeakyRelu"}, "x above zero, and alpha times x elsewhere",
          {also_named(number_attribute("alpha", "The slope below zero", leaky_slope), {"slope", "negative_slope"})},
          of_alpha<leaky_relu>)),
      {.name = "PRelu",
       .aliases = {"ParameterizedRelu", "ActivationParameterizedRelu"},
       .category = category,
       .help = "x above zero, and slope times x elsewhere; with one input, it learns the slope",
       .inputs = {{"x"}, {"slope", Port::Count::optional}},
       .attributes = {flag_attribute("per_channel", "Whether it learns a slope for each channel", false)},
       .onnx = OnnxForm{},
       .declare = declare_slope,
       .apply = apply_parametric_relu},
      all_in_onnx(with_settings("ThresholdedRelu", {"ActivationThresholdedRelu"}, "x above alpha, and 0 elsewhere",
                                {number_attribute("alpha", "The threshold", 1)}, of_alpha<thresholded_relu>)),
      all_in_onnx(with_settings("Shrink", {"ActivationShrink"},
                                "0 from -lambd to lambd, and elsewhere x moved by bias towards zero",
                                {also_named(number_attribute("lambd", "The threshold", 0.5), {"threshold"}),
                                 number_attribute("bias", "How far the rest moves", 0)},
                                [](const Tensor& x, const Call& call) {
                                  return shrink(x, number_of(call, "lambd"), number_of(call, "bias"));
                                })),
      all_in_onnx(with_settings("Elu", {"ActivationElu"}, "x above zero, and alpha (exp(x) - 1) elsewhere", {depth},
                                of_alpha<elu>)),
      all_in_onnx(with_settings("Celu", {"ActivationCelu"}, "x above zero, and alpha (exp(x / alpha) - 1) elsewhere",
                                {depth}, of_alpha<celu>)),
      all_in_onnx(with_settings(
          "Selu", {"ScaledElu", "ActivationScaledElu"}, "Elu times gamma, which keeps activations normalized",
          {number_attribute("alpha", depth.help, selu_alpha), number_attribute("gamma", "The scale", selu_gamma)},
          [](const Tensor& x, const Call& call) {
            return selu(x, number_of(call, "alpha"), number_of(call, "gamma"));
          })),
      hard_sigmoid_entry(),
  };
}

}  // namespace weft
