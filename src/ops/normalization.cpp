#include "weft/ops/normalization.h"

#include <cmath>

#include "core/fail.h"
#include "ops/normalizing.h"
#include "ops/noted_call.h"
#include "ops/operands.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

Tensor standardize(const Tensor& x, Population population, double epsilon) {
  const Moments moments(x.detached(), population);
  const Tensor inverse = inverse_deviation(moments.variance, epsilon);
  const Tensor value = (x.detached() - moments.mean) * inverse;
  return with_gradient(value, {x}, {value, inverse}, [population](const Tensor& upstream, const Tensors& saved) {
    const Tensor share = saved[1] / -population.count;
    const Tensor correction = multiply_add(saved[0], share * total_along(upstream * saved[0], population.axes),
                                           share * total_along(upstream, population.axes));
    return Tensors{multiply_add(upstream, saved[1], correction)};
  });
}

Tensor divide_by_root_mean_square(const Tensor& x, Population population, double epsilon) {
  return x * inverse_deviation(total_along(square(x), population.axes) / population.count, epsilon);
}

Population axes_from(int first, const Shape& shape) { return {shape, all_axes(shape.rank()) & ~all_axes(first)}; }

Population axes_under(std::string_view caller, const Tensor& x, const Tensor& weight) {
  const int first = x.rank() - weight.rank();
  if (first < 0 || weight.rank() == 0 || x.shape().from(first) != weight.shape()) {
    fail("{}: weight {} must have the sizes of the last axes of input {}", caller, weight.shape(), x.shape());
  }
  return axes_from(first, x.shape());
}

/// Either may be undefined.
Tensor scaled_and_shifted(std::string_view caller, const Tensor& x, const Tensor& scale, const Tensor& bias) {
  if (scale.defined()) check_stretches_to(caller, "scale", scale.shape(), x.shape());
  if (!bias.defined()) return scale.defined() ? x * scale : x;
  check_stretches_to(caller, "bias", bias.shape(), x.shape());
  return scale.defined() ? multiply_add(x, scale, bias) : x + bias;
}

DType result_type(const Tensor& x, const Tensor& weight) { return floating_type(promote(x.dtype(), weight.dtype())); }

void check_groups(std::string_view caller, const Shape& input, Index groups) {
  check_channels(caller, input);
  if (groups < 1 || input[1] % groups != 0) {
    fail("{}: {} groups cannot share the {} channels of input {} equally", caller, groups, input[1], input);
  }
}

Tensor normalize_groups(std::string_view caller, const Tensor& x, Index groups, const Tensor& weight,
                        const Tensor& bias, double epsilon) {
  check_groups(caller, x.shape(), groups);
  if (weight.shape() != Shape{x.size(1)} && weight.shape() != Shape{groups}) {
    fail("{}: weight {} needs a value for each channel of input {}", caller, weight.shape(), x.shape());
  }
  check_like_weight(caller, "bias", bias, weight);
  check_epsilon(caller, epsilon);
  const DType type = result_type(x, weight);
  const Shape grouped{x.size(0), groups, x.size(1) / groups, x.shape().from(2).elements()};
  const Shape aligned{groups, weight.elements() / groups, 1};
  const Tensor standard = standardize(x.to(working_type(type)).reshape(grouped), axes_from(2, grouped), epsilon);
  return multiply_add(standard, weight.reshape(aligned), bias.reshape(aligned)).reshape(x.shape()).to(type);
}

/// The scale and the bias: those that the ports bring, or else those that the layer owns.
std::pair<Tensor, Tensor> parameters_of(std::string_view caller, const Call& call,
                                        std::initializer_list<std::string_view> needed) {
  const std::span<const Tensor> tensors = is_wired(caller, call, needed) ? call.inputs.subspan(1) : call.weights;
  if (tensors.empty()) fail("{}: it has no scale, as an input or as a weight", caller);
  return {tensors[0], optional_at(tensors, 1)};
}

Attribute stash_attribute() {
  return integer_attribute("stash_type",
                           "The least precision of the statistics, by ONNX's number: 1 is float32, and 11 float64", 1);
}

DType stash_type(std::string_view caller, const Call& call) {
  switch (integer_of(call, "stash_type")) {
    case 1: return DType::float32;
    case 10: return DType::float16;
    case 11: return widest_type(call.inputs[0].device());
    default:
      fail("{}: stash_type must be 1 for float32, 10 for float16 or 11 for float64, not {}", caller,
           integer_of(call, "stash_type"));
  }
}

/// The input, in the type that a result of `type` is worked out in.
Tensor stashed(std::string_view caller, const Call& call, DType type) {
  return call.inputs[0].to(working_type(promote(type, stash_type(caller, call))));
}

Shape row_part(std::string_view caller, const Shape& input, const Attributes& attributes) {
  const int axis = resolve_axis(caller, attribute<Index>(attributes, "axis"), input);
  if (axis == 0) fail("{}: it cannot normalize over the batch axis of input {}", caller, input);
  return input.from(axis);
}

Tensors apply_layer_norm(const Call& call) {
  constexpr std::string_view name = "LayerNormalization";
  const auto [scale, bias] = parameters_of(name, call, {"scale"});
  if (is_noting() && call.wanted == 1) return noted(name, {call.inputs[0], scale, bias}, call.attributes);
  const DType type = result_type(call.inputs[0], scale);
  const Tensor x = stashed(name, call, type);
  const Population population = axes_from(resolve_axis(name, axis_of(call), x.shape()), x.shape());
  const double epsilon = number_of(call, "epsilon");
  const Tensor y = scaled_and_shifted(name, standardize(x, population, epsilon), scale, bias).to(type);
  if (call.wanted < 2) return {y};
  // These have a history, unlike those of `standardize`. The compiler computes them once.
  const Moments moments(x, population);
  const DType stash = stash_type(name, call);
  return {y, moments.mean.to(stash), inverse_deviation(moments.variance, epsilon).to(stash)};
}

Tensors apply_rms_norm(const Call& call) {
  constexpr std::string_view name = "RMSNormalization";
  const Tensor scale = parameters_of(name, call, {"scale"}).first;
  const Tensor x = stashed(name, call, result_type(call.inputs[0], scale));
  const Population population = axes_from(resolve_axis(name, axis_of(call), x.shape()), x.shape());
  const Tensor standard = divide_by_root_mean_square(x, population, number_of(call, "epsilon"));
  return {scaled_and_shifted(name, standard, scale, {}).to(floating_type(scale.dtype()))};
}

Tensors apply_group_norm(const Call& call) {
  constexpr std::string_view name = "GroupNormalization";
  const auto [scale, bias] = parameters_of(name, call, {"scale", "bias"});
  const DType type = result_type(call.inputs[0], scale);
  return {group_norm(stashed(name, call, type), integer_of(call, "num_groups"), scale, bias,
                     {.epsilon = number_of(call, "epsilon")})
              .to(type)};
}

Tensors apply_instance_norm(const Call& call) {
  const auto [scale, bias] = parameters_of("InstanceNormalization", call, {"scale", "bias"});
  return {instance_norm(call.inputs[0], scale, bias, {.epsilon = number_of(call, "epsilon")})};
}

Tensors apply_mean_variance_norm(const Call& call) {
  const auto normalized = [&](const Tensor& x) {
    const Shape axes = list_of(call, "axes");
    MeanVarianceOptions options{.use_mean = flag_of(call, "use_mean"), .use_variance = flag_of(call, "use_variance")};
    if (has(call, "epsilon")) options.epsilon = number_of(call, "epsilon");
    if (has(call, "epsilon") || !options.use_variance) return mean_variance_norm(x, axes, options);
    // ONNX adds its constant to the deviation, and not to the variance.
    const Tensor centred = mean_variance_norm(x, axes, {.use_mean = options.use_mean, .use_variance = false});
    const Population population(x.shape(), chosen_axes("mean_variance_norm", x, axes));
    return centred / (l2_norm(centred, axes, {.keep_dims = true}) / std::sqrt(population.count) + 1e-9);
  };
  return {in_working_type(call.inputs[0], [&](const Tensor& x) {
    return scaled_and_shifted("MeanVarianceNormalization", normalized(x), optional_at(call.inputs, 1),
                              optional_at(call.inputs, 2));
  })};
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const LayerNormOptions& options) {
  const Population population = axes_under("layer_norm", x, weight);
  check_like_weight("layer_norm", "bias", bias, weight);
  check_epsilon("layer_norm", options.epsilon);
  if (is_noting())
    return noted("LayerNormalization", {x, weight, bias},
                 {{"axis", Index{-weight.rank()}}, {"epsilon", options.epsilon}})
        .front();
  const DType type = result_type(x, weight);
  return multiply_add(standardize(x.to(working_type(type)), population, options.epsilon), weight, bias).to(type);
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, const LayerNormOptions& options) {
  const Population population = axes_under("rms_norm", x, weight);
  check_epsilon("rms_norm", options.epsilon);
  const DType type = result_type(x, weight);
  return (divide_by_root_mean_square(x.to(working_type(type)), population, options.epsilon) * weight).to(type);
}

Tensor group_norm(const Tensor& x, Index groups, const Tensor& weight, const Tensor& bias,
                  const LayerNormOptions& options) {
  return normalize_groups("group_norm", x, groups, weight, bias, options.epsilon);
}

Tensor instance_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const LayerNormOptions& options) {
  check_spatial("instance_norm", x.shape());
  return normalize_groups("instance_norm", x, std::max<Index>(x.size(1), 1), weight, bias, options.epsilon);
}

Tensor mean_variance_norm(const Tensor& x, const Integers& axes, const MeanVarianceOptions& options) {
  check_epsilon("mean_variance_norm", options.epsilon);
  const Population population(x.shape(), chosen_axes("mean_variance_norm", x, axes));
  return in_working_type(x, [&](const Tensor& wide) {
    if (!options.use_variance) return options.use_mean ? wide - mean(wide, axes, {.keep_dims = true}) : wide;
    return (options.use_mean ? standardize : divide_by_root_mean_square)(wide, population, options.epsilon);
  });
}

std::vector<Operator> normalization_entries() {
  constexpr Category category = Category::normalization;
  const std::vector<Port> ports{{"x"}, {"scale", Port::Count::optional}, {"bias", Port::Count::optional}};
  const Attribute axis = axis_attribute("The first of the axes that are normalized together", -1);
  const Attribute epsilon = epsilon_attribute(LayerNormOptions{}.epsilon);
  Attribute axes = integers_attribute("axes", "The axes that are normalized together; none means all");
  axes.default_value = std::vector<Index>{0, 2, 3};
  return {
      {.name = "LayerNormalization",
       .aliases = {"LayerNorm"},
       .category = category,
       .help = "Normalizes each row over its last axes; with one input, it learns the scale and the bias",
       .inputs = ports,
       .outputs = {{"y"}, {"mean", Port::Count::optional}, {"inverse_deviation", Port::Count::optional}},
       .attributes = {axis, epsilon, stash_attribute()},
       .onnx = OnnxForm{.attributes = {"axis", "epsilon", "stash_type"}},
       .declare = [](const Shape& input,
                     const Attributes& given) { return scale_and_shift(row_part("LayerNormalization", input, given)); },
       .apply = apply_layer_norm},
      {.name = "RMSNormalization",
       .aliases = {"RMSNorm"},
       .category = category,
       .help = "Divides each row by its root mean square over its last axes; with one input, it learns the scale",
       .inputs = {ports[0], ports[1]},
       .attributes = {axis, epsilon, stash_attribute()},
       .onnx = OnnxForm{.attributes = {"axis", "epsilon", "stash_type"}},
       .declare =
           [](const Shape& input, const Attributes& given) {
             return std::vector{scale_and_shift(row_part("RMSNormalization", input, given)).front()};
           },
       .apply = apply_rms_norm},
      {.name = "GroupNormalization",
       .aliases = {"GroupNorm"},
       .category = category,
       .help = "Normalizes each group of channels in each row; with one input, it learns the scale and the bias",
       .inputs = ports,
       .attributes = {count_attribute("num_groups", "How many groups the channels form"), epsilon, stash_attribute()},
       .onnx = OnnxForm{.attributes = {"epsilon", "num_groups", "stash_type"}},
       .declare =
           [](const Shape& input, const Attributes& given) {
             check_groups("GroupNormalization", input, attribute<Index>(given, "num_groups"));
             return scale_and_shift({input[1]});
           },
       .apply = apply_group_norm},
      {.name = "InstanceNormalization",
       .aliases = {"InstanceNorm"},
       .category = category,
       .help = "Normalizes each channel of each row; with one input, it learns the scale and the bias",
       .inputs = ports,
       .attributes = {epsilon},
       .onnx = OnnxForm{.attributes = {"epsilon"}},
       .declare =
           [](const Shape& input, const Attributes& /*given*/) {
             check_spatial("InstanceNormalization", input);
             return scale_and_shift({input[1]});
           },
       .apply = apply_instance_norm},
      {.name = "MeanVarianceNormalization",
       .category = category,
       .help =
           "scale (x - mean) / sqrt(variance + epsilon) + bias over axes; with no epsilon, 1e-9 is added to the root",
       .inputs = ports,
       .attributes = {axes, optional(epsilon),
                      flag_attribute("use_mean", "Whether the mean is found, or counts as 0", true),
                      flag_attribute("use_variance", "Whether it divides by the deviation", true)},
       .onnx = OnnxForm{.inputs = {"x"}, .attributes = {"axes"}},
       .apply = apply_mean_variance_norm},
  };
}

}  // namespace weft
