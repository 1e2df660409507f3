#include <cmath>

#include "core/fail.h"
#include "ops/normalizing.h"
#include "ops/noted_call.h"
#include "ops/operands.h"
#include "tensor/batch_share.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/normalization.h"

namespace weft {
namespace {

/// The shape in which batch normalization's `weight` broadcasts over `input`.
Shape statistics_shape(const Shape& input, const Shape& weight) {
  if (input.rank() >= 2 && weight == Shape{input[1]}) return along_axis(input.rank(), 1, input[1]);
  if (input.rank() < 2 || weight != input.from(1)) {
    fail("batch_norm: weight {} does not fit input {}: for input [N, C, ...] it must be [C] or [C, ...]", weight,
         input);
  }
  Shape shape = input;
  shape[0] = 1;
  return shape;
}

/// The axes along which statistics of this shape are stretched.
Population batch_population(const Shape& input, const Shape& statistics) {
  AxisSet axes = 0;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool is_lone_channel = axis == 1 && input[axis] == 1;
    if (statistics[axis] == 1 && !is_lone_channel) axes |= axis_bit(axis);
  }
  return {input, axes};
}

/// Null unless other ranks hold more of the population.
const BatchShare* share_of(Population population) {
  return contains(population.axes, 0) ? BatchShare::partial() : nullptr;
}

/// With the other ranks' elements.
double whole_count(Population population) {
  const BatchShare* share = share_of(population);
  const auto count = static_cast<double>(population.count);
  return share == nullptr ? count : std::round(count / share->rows().weight);
}

Moments moments_of_batch(const Tensor& x, Population population) {
  Moments moments(x, population);
  if (const BatchShare* share = share_of(population)) {
    moments.mean = share->mean(moments.mean);
    moments.variance =
        share->mean(total_along(squared_difference(x, moments.mean), population.axes) / population.count);
  }
  return moments;
}

/// An input in its working type, and the way to line parameters up with it.
struct Batch {
  Batch(std::string_view name, const Tensor& given, double epsilon)
      : caller(name), type(floating_type(given.dtype())), x(given.to(working_type(type))) {
    check_epsilon(caller, epsilon);
  }

  Tensor aligned(std::string_view what, const Tensor& parameter) const {
    Shape shape = parameter.shape();
    if (shape.rank() == 1 && x.rank() >= 2) {
      if (shape[0] != x.size(1) && shape[0] != 1) {
        fail("{}: {} {} needs a value for each channel of input {}", caller, what, shape, x.shape());
      }
      shape = along_axis(x.rank(), 1, shape[0]);
    }
    check_stretches_to(caller, what, shape, x.shape());
    while (shape.rank() < x.rank()) shape.insert(0, 1);
    return parameter.to(x.dtype()).reshape(shape);
  }

  std::string_view caller;
  /// The result's.
  DType type;
  Tensor x;
};

void move_towards(const Tensor& running, const Tensor& observed, double momentum) {
  const Tensor value = observed.reshape(running.shape());
  const Tensor moved = primitive::map(Function::moving_average, running, value, primitive::scalar(momentum, value));
  // In an eager step this runs before the optimizer can refuse the batch, and NaN would never wash out.
  running.assign(where(is_finite(moved), moved, running));
}

Tensor normalize_by(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& mean,
                    const Tensor& variance, double epsilon) {
  const Tensor factor = weight * inverse_deviation(variance, epsilon);
  return multiply_add(x - mean, factor, bias);
}

/// `factor` is the weight times `inverse`, the inverse of the deviation.
BatchNormGradients gradients_of_batch(const Tensor& upstream, const Tensor& centred, const Tensor& inverse,
                                      const Tensor& factor, Population population, bool through_statistics) {
  // The two sums are independent, so they share one pass over the batch.
  const Tensor bias_gradient = total_along(upstream, population.axes);
  const Tensor weight_gradient = total_along(upstream * centred, population.axes) * inverse;
  if (!through_statistics) return {upstream * factor, weight_gradient, bias_gradient};
  // Every rank's rows move the statistics. The parameters' gradients stay this rank's, as those of other layers do.
  const BatchShare* ranks = share_of(population);
  const auto whole = [&](const Tensor& own) { return ranks == nullptr ? own : ranks->sum(own); };
  const Tensor share =
      factor / (-static_cast<double>(population.count) / (ranks == nullptr ? 1 : ranks->rows().weight));
  const Tensor correction =
      multiply_add(centred, share * whole(weight_gradient) * inverse, share * whole(bias_gradient));
  return {multiply_add(upstream, factor, correction), weight_gradient, bias_gradient};
}

Tensor normalize_by_batch(const Tensor& x, const Tensor& weight, const Tensor& bias, const Moments& moments,
                          Population population, double epsilon) {
  const Tensor inverse = inverse_deviation(moments.variance.detached(), epsilon);
  const Tensor factor = weight.detached() * inverse;
  const Tensor value = without_gradients([&] { return multiply_add(x - moments.mean, factor, bias); });
  const auto rule = [population](const Tensor& upstream, const Tensors& saved) {
    const auto found = gradients_of_batch(upstream, saved[0] - saved[1], saved[2], saved[3], population, true);
    return Tensors{found.x, found.scale, found.bias};
  };
  return with_gradient(value, {x, weight, bias}, {x, moments.mean.detached(), inverse, factor}, rule);
}

BatchNormGradients gradients_given(const Batch& batch, const Tensor& upstream, const Tensor& scale,
                                   const RunningStatistics& statistics, double epsilon, bool through_statistics) {
  if (upstream.shape() != batch.x.shape()) {
    fail("{}: input {} and gradient {} must have the same shape", batch.caller, batch.x.shape(), upstream.shape());
  }
  const Tensor weight = batch.aligned("scale", scale);
  const auto like_weight = [&](std::string_view what, const Tensor& statistic) {
    Tensor values = batch.aligned(what, statistic);
    if (broadcast_shapes(batch.caller, values.shape(), weight.shape()) == weight.shape()) return values;
    fail("{}: {} {} must broadcast to scale {}", batch.caller, what, statistic.shape(), scale.shape());
  };
  const Tensor inverse = inverse_deviation(like_weight("variance", statistics.variance), epsilon);
  const BatchNormGradients found =
      gradients_of_batch(upstream.to(batch.x.dtype()), batch.x - like_weight("mean", statistics.mean), inverse,
                         weight * inverse, batch_population(batch.x.shape(), weight.shape()), through_statistics);
  const auto like_scale = [&](const Tensor& sums) {
    return sums.reshape(scale.shape()).to(floating_type(scale.dtype()));
  };
  return {found.x.to(batch.type), like_scale(found.scale), like_scale(found.bias)};
}

std::vector<Weight> declare_batch_norm(const Shape& input, const Attributes& attributes) {
  check_channels("BatchNormalization", input);
  const Shape shape = attribute<bool>(attributes, "per_activation") ? input.from(1) : Shape{input[1]};
  std::vector<Weight> weights = scale_and_shift(shape);
  weights.push_back({.name = "running_mean", .shape = shape, .role = Weight::Role::buffer});
  weights.push_back({.name = "running_var", .shape = shape, .role = Weight::Role::buffer, .centre = 1});
  weights.push_back({.name = "num_batches_tracked", .shape = {}, .role = Weight::Role::counter});
  return weights;
}

Tensors apply_layer(const Call& call) {
  if (flag_of(call, "training_mode")) {
    fail("BatchNormalization: training_mode needs all five inputs: with one, it trains when its network does");
  }
  const auto weight = [&](std::size_t position) { return optional_at(call.weights, position); };
  const Tensor result = batch_norm(
      call.inputs[0], weight(0), weight(1), {.mean = weight(2), .variance = weight(3)},
      {.training = call.training, .momentum = number_of(call, "momentum"), .epsilon = number_of(call, "epsilon")});
  if (call.training) weight(4).assign(weight(4) + 1);
  if (call.wanted < 2) return {result};
  return {result, weight(2).clone(), weight(3).clone()};
}

Tensors apply_batch_norm(const Call& call) {
  if (!is_wired("BatchNormalization", call, {"scale", "bias", "mean", "variance"})) return apply_layer(call);
  const std::span<const Tensor> given = call.inputs;
  const double epsilon = number_of(call, "epsilon");
  if (!flag_of(call, "training_mode")) {
    return {batch_norm_inference(given[0], given[1], given[2], {given[3], given[4]}, epsilon), given[3], given[4]};
  }
  check_like_weight("BatchNormalization", "mean", given[3], given[1]);
  check_like_weight("BatchNormalization", "variance", given[4], given[1]);
  // The statistics have the type of x, and the running ones may be more precise.
  const Tensor& x = given[0];
  const NormalizedBatch batch = batch_norm_training(x.to(working_type(x.dtype())), given[1], given[2], epsilon);
  const auto moved = [&](const Tensor& running, const Tensor& observed) {
    const Tensor rate = primitive::scalar(number_of(call, "momentum"), observed);
    return primitive::map(Function::moving_average, running, observed, rate).to(floating_type(running.dtype()));
  };
  return {batch.y.to(floating_type(x.dtype())), moved(given[3], batch.statistics.mean),
          moved(given[4], batch.statistics.variance)};
}

Tensors apply_training(const Call& call) {
  const NormalizedBatch batch =
      batch_norm_training(call.inputs[0], call.inputs[1], call.inputs[2], number_of(call, "epsilon"));
  const Tensor addend = optional_at(call.inputs, 3);
  if (addend.defined()) check_stretches_to("BatchNormalizationTraining", "addend", addend.shape(), batch.y.shape());
  return {addend.defined() ? batch.y + addend : batch.y, batch.statistics.mean, batch.statistics.variance};
}

Operator gradient_entry(std::string_view name, decltype(batch_norm_training_gradients)* function,
                        std::string_view help) {
  return {.name = name,
          .category = Category::gradient,
          .help = help,
          .inputs = {{"x"}, {"dy"}, {"mean"}, {"variance"}, {"scale"}},
          .outputs = {{"dx"}, {"dscale"}, {"dbias"}},
          .attributes = {epsilon_attribute(BatchNormOptions{}.epsilon)},
          .apply = [function](const Call& call) {
            const std::span<const Tensor> given = call.inputs;
            const BatchNormGradients found =
                function(given[0], given[1], given[4], {given[2], given[3]}, number_of(call, "epsilon"));
            return Tensors{found.x, found.scale, found.bias};
          }};
}

}  // namespace

Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const RunningStatistics& running,
                  const BatchNormOptions& options) {
  const Shape shape = statistics_shape(x.shape(), weight.shape());
  check_like_weight("batch_norm", "bias", bias, weight);
  check_like_weight("batch_norm", "running mean", running.mean, weight);
  check_like_weight("batch_norm", "running variance", running.variance, weight);
  check_epsilon("batch_norm", options.epsilon);
  if (!(options.momentum >= 0 && options.momentum <= 1)) {
    fail("batch_norm: momentum must be from 0 to 1, not {}", options.momentum);
  }
  if (is_noting() && !options.training && weight.rank() == 1) {
    return noted("BatchNormalization", {x, weight, bias, running.mean, running.variance},
                 {{"epsilon", options.epsilon}, {"momentum", options.momentum}})
        .front();
  }
  const DType type = floating_type(promote(x.dtype(), weight.dtype()));
  const Tensor wide = x.to(working_type(type));
  const auto aligned = [&](const Tensor& tensor) { return tensor.to(wide.dtype()).reshape(shape); };
  const Population population = batch_population(x.shape(), shape);
  const double count = whole_count(population);
  if (!options.training || count < 2) {
    return normalize_by(wide, aligned(weight), aligned(bias), aligned(running.mean), aligned(running.variance),
                        options.epsilon)
        .to(type);
  }
  const Moments moments = moments_of_batch(wide.detached(), population);
  move_towards(running.mean, moments.mean, options.momentum);
  move_towards(running.variance, moments.variance * (count / (count - 1)), options.momentum);
  return normalize_by_batch(wide, aligned(weight), aligned(bias), moments, population, options.epsilon).to(type);
}

Tensor batch_norm_inference(const Tensor& x, const Tensor& scale, const Tensor& bias,
                            const RunningStatistics& statistics, double epsilon) {
  const Batch batch("batch_norm_inference", x, epsilon);
  return normalize_by(batch.x, batch.aligned("scale", scale), batch.aligned("bias", bias),
                      batch.aligned("mean", statistics.mean), batch.aligned("variance", statistics.variance), epsilon)
      .to(batch.type);
}

NormalizedBatch batch_norm_training(const Tensor& x, const Tensor& scale, const Tensor& bias, double epsilon) {
  const Batch batch("batch_norm_training", x, epsilon);
  const Tensor weight = batch.aligned("scale", scale);
  check_like_weight(batch.caller, "bias", bias, scale);
  const Population population = batch_population(x.shape(), weight.shape());
  const Moments moments = moments_of_batch(batch.x, population);
  const Tensor y = normalize_by_batch(batch.x, weight, batch.aligned("bias", bias), moments, population, epsilon);
  const auto like_scale = [&](const Tensor& moment) { return moment.reshape(scale.shape()).to(batch.type); };
  return {y.to(batch.type), {like_scale(moments.mean), like_scale(moments.variance)}};
}

BatchNormGradients batch_norm_inference_gradients(const Tensor& x, const Tensor& upstream, const Tensor& scale,
                                                  const RunningStatistics& statistics, double epsilon) {
  return gradients_given({"batch_norm_inference_gradients", x, epsilon}, upstream, scale, statistics, epsilon, false);
}

BatchNormGradients batch_norm_training_gradients(const Tensor& x, const Tensor& upstream, const Tensor& scale,
                                                 const RunningStatistics& statistics, double epsilon) {
  return gradients_given({"batch_norm_training_gradients", x, epsilon}, upstream, scale, statistics, epsilon, true);
}

std::vector<Operator> batch_normalization_entries() {
  constexpr Port::Count spare = Port::Count::optional;
  return {
      {.name = "BatchNormalization",
       .aliases = {"BatchNorm"},
       .category = Category::normalization,
       .help = "Normalizes each channel by the batch's statistics in training, and by running ones otherwise; "
               "with five inputs, by those given",
       .inputs = {{"x"}, {"scale", spare}, {"bias", spare}, {"mean", spare}, {"variance", spare}},
       .outputs = {{"y"}, {"running_mean", spare}, {"running_var", spare}},
       .attributes =
           {flag_attribute("per_activation", "Whether each position has statistics of its own", false),
            {.name = "momentum",
             .type = AttributeType::number,
             .help = "How far each batch moves the running statistics: 1 less ONNX's momentum",
             .default_value = BatchNormOptions{}.momentum,
             .low = 0,
             .high = 1},
            epsilon_attribute(BatchNormOptions{}.epsilon),
            flag_attribute(
                "training_mode",
                "With five inputs, whether it uses the batch's statistics, and moves the given ones towards them",
                false)},
       .onnx = OnnxForm{.attributes = {"epsilon", "momentum", "training_mode"}},
       .declare = declare_batch_norm,
       .apply = apply_batch_norm},
      {.name = "BatchNormalizationTraining",
       .category = Category::normalization,
       .help = "Normalizes over the axes along which scale is stretched, and gives the mean and the variance, whose "
               "divisor is the count",
       .inputs = {{"x"}, {"scale"}, {"bias"}, {"addend", spare}},
       .outputs = {{"y"}, {"mean"}, {"variance"}},
       .attributes = {epsilon_attribute(BatchNormOptions{}.epsilon)},
       .apply = apply_training},
      gradient_entry("BatchNormalizationGrad", batch_norm_inference_gradients,
                     "The gradients of BatchNormalization, whose statistics count as constants"),
      gradient_entry("BatchNormalizationTrainingGrad", batch_norm_training_gradients,
                     "The gradients of BatchNormalizationTraining, through its statistics"),
  };
}

}  // namespace weft
