#include "weft/ops/normalization.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/math.h"

namespace weft {
namespace {

Tensor total(const Tensor& x, AxisSet axes) { return primitive::reduce(Reduction::sum, x, axes); }

Tensor inverse_deviation(const Tensor& variance, double epsilon) { return reciprocal(sqrt(variance + epsilon)); }

/// The elements that are normalized together.
struct Population {
  AxisSet axes;
  Index count;
};

/// With no history. Two passes, since E[x²] − E[x]² cancels when the mean is large.
struct Moments {
  Moments(const Tensor& x, Population population)
      : mean(total(x.detached(), population.axes) / population.count),
        variance(total(squared_difference(x.detached(), mean), population.axes) / population.count) {}

  Tensor mean;
  Tensor variance;
};

void check_epsilon(std::string_view caller, double epsilon) {
  if (!(epsilon >= 0)) fail("{}: epsilon must be at least 0, not {}", caller, epsilon);
}

void check_like_weight(std::string_view caller, std::string_view what, const Tensor& tensor, const Tensor& weight) {
  if (tensor.shape() != weight.shape()) {
    fail("{}: {} {} must have the weight's shape {}", caller, what, tensor.shape(), weight.shape());
  }
}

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

Population batch_population(const Shape& input, const Shape& statistics) {
  Population population{.axes = 0, .count = 1};
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axis == 1 || statistics[axis] != 1) continue;
    population.axes |= axis_bit(axis);
    population.count *= input[axis];
  }
  return population;
}

void move_towards(const Tensor& running, const Tensor& observed, double momentum) {
  const Tensor value = observed.reshape(running.shape());
  const Tensor moved = primitive::map(Function::moving_average, running, value, primitive::scalar(momentum, value));
  // In an eager step this runs before the optimizer can refuse the batch, and NaN would never wash out.
  running.assign(where(is_finite(moved), moved, running));
}

Tensor normalize_by_batch(const Tensor& x, const Tensor& weight, const Tensor& bias, const Moments& moments,
                          Population population, double epsilon) {
  const Tensor inverse = inverse_deviation(moments.variance, epsilon);
  const Tensor scale = weight.detached() * inverse;
  const Tensor value = without_gradients([&] { return multiply_add(x - moments.mean, scale, bias); });
  // The two sums are independent, so they share one pass over the batch.
  const auto rule = [population](const Tensor& upstream, const Tensors& saved) {
    const Tensor centred = saved[0] - saved[1];
    const Tensor& saved_inverse = saved[2];
    const Tensor& saved_scale = saved[3];
    const Tensor bias_gradient = total(upstream, population.axes);
    const Tensor weight_gradient = total(upstream * centred, population.axes) * saved_inverse;
    const Tensor share = saved_scale / -population.count;
    const Tensor correction = multiply_add(centred, share * weight_gradient * saved_inverse, share * bias_gradient);
    return Tensors{multiply_add(upstream, saved_scale, correction), weight_gradient, bias_gradient};
  };
  return with_gradient(value, {x, weight, bias}, {x, moments.mean, inverse, scale}, rule);
}

Tensor standardize(const Tensor& x, Population population, double epsilon) {
  const Moments moments(x, population);
  const Tensor inverse = inverse_deviation(moments.variance, epsilon);
  const Tensor value = (x.detached() - moments.mean) * inverse;
  return with_gradient(value, {x}, {value, inverse}, [population](const Tensor& upstream, const Tensors& saved) {
    const Tensor share = saved[1] / -population.count;
    const Tensor correction = multiply_add(saved[0], share * total(upstream * saved[0], population.axes),
                                           share * total(upstream, population.axes));
    return Tensors{multiply_add(upstream, saved[1], correction)};
  });
}

std::vector<Weight> scale_and_shift(const Shape& shape) {
  return {{.name = "weight", .shape = shape, .centre = 1}, {.name = "bias", .shape = shape}};
}

std::vector<Weight> declare_batch_norm(const Shape& input, const Attributes& attributes) {
  if (input.rank() < 2) fail("BatchNormalization: input {} needs a batch axis and a channel axis", input);
  const Shape shape = attribute<bool>(attributes, "per_activation") ? input.from(1) : Shape{input[1]};
  std::vector<Weight> weights = scale_and_shift(shape);
  weights.push_back({.name = "running_mean", .shape = shape, .role = Weight::Role::buffer});
  weights.push_back({.name = "running_var", .shape = shape, .role = Weight::Role::buffer, .centre = 1});
  weights.push_back({.name = "num_batches_tracked", .shape = {}, .role = Weight::Role::counter});
  return weights;
}

Tensors apply_batch_norm(const Call& call) {
  const auto weight = [&](std::size_t position) { return optional_at(call.weights, position); };
  const Tensor result = batch_norm(
      call.inputs[0], weight(0), weight(1), {.mean = weight(2), .variance = weight(3)},
      {.training = call.training, .momentum = number_of(call, "momentum"), .epsilon = number_of(call, "epsilon")});
  if (call.training) weight(4).assign(weight(4) + 1);
  return {result};
}

std::vector<Weight> declare_layer_norm(const Shape& input, const Attributes& attributes) {
  const int axis = resolve_axis("LayerNormalization", attribute<Index>(attributes, "axis"), input);
  if (axis == 0) fail("LayerNormalization: it cannot normalize over the batch axis of input {}", input);
  return scale_and_shift(input.from(axis));
}

Tensors apply_layer_norm(const Call& call) {
  return {layer_norm(call.inputs[0], optional_at(call.weights, 0), optional_at(call.weights, 1),
                     {.epsilon = number_of(call, "epsilon")})};
}

std::vector<Weight> declare_units(const Shape& input, const Attributes& /*attributes*/) {
  if (input.rank() < 2) fail("standardizing needs a batch axis and a channel axis, but the input is {}", input);
  return {{.name = "mean", .shape = {input[1]}, .role = Weight::Role::buffer},
          {.name = "deviation", .shape = {input[1]}, .role = Weight::Role::buffer, .centre = 1},
          {.name = "rows_fitted", .shape = {}, .role = Weight::Role::counter}};
}

Tensor per_channel(const Call& call, std::size_t weight) {
  const Tensor values = optional_at(call.weights, weight);
  return values.reshape(along_axis(call.inputs[0].rank(), 1, values.elements()));
}

Tensors apply_standardize(const Call& call) {
  return {(call.inputs[0] - per_channel(call, 0)) * reciprocal(per_channel(call, 1))};
}

Tensors apply_unstandardize(const Call& call) {
  return {multiply_add(call.inputs[0], per_channel(call, 1), per_channel(call, 0))};
}

Attribute epsilon_attribute(double default_value) {
  return {.name = "epsilon",
          .type = AttributeType::number,
          .help = "Added to the variance, so that it never divides by zero",
          .default_value = default_value,
          .low = 0,
          .aliases = {"eps"}};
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
  const DType type = floating_type(promote(x.dtype(), weight.dtype()));
  const Tensor wide = x.to(working_type(type));
  const auto aligned = [&](const Tensor& tensor) { return tensor.to(wide.dtype()).reshape(shape); };
  const Population population = batch_population(x.shape(), shape);
  if (!options.training || population.count < 2) {
    const Tensor scale = aligned(weight) * inverse_deviation(aligned(running.variance), options.epsilon);
    return multiply_add(wide - aligned(running.mean), scale, aligned(bias)).to(type);
  }
  const Moments moments(wide, population);
  const auto count = static_cast<double>(population.count);
  move_towards(running.mean, moments.mean, options.momentum);
  move_towards(running.variance, moments.variance * (count / (count - 1)), options.momentum);
  return normalize_by_batch(wide, aligned(weight), aligned(bias), moments, population, options.epsilon).to(type);
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const LayerNormOptions& options) {
  const int first = x.rank() - weight.rank();
  if (first < 0 || weight.rank() == 0 || x.shape().from(first) != weight.shape()) {
    fail("layer_norm: weight {} must have the sizes of the last axes of input {}", weight.shape(), x.shape());
  }
  check_like_weight("layer_norm", "bias", bias, weight);
  check_epsilon("layer_norm", options.epsilon);
  const DType type = floating_type(promote(x.dtype(), weight.dtype()));
  const Population population{.axes = all_axes(x.rank()) & ~all_axes(first), .count = weight.elements()};
  return multiply_add(standardize(x.to(working_type(type)), population, options.epsilon), weight, bias).to(type);
}

std::vector<Operator> normalization_entries() {
  return {
      {.name = "BatchNormalization",
       .aliases = {"BatchNorm"},
       .category = Category::normalization,
       .help = "Normalizes each channel by the batch's statistics in training, and by running ones otherwise",
       .attributes = {flag_attribute("per_activation", "Whether each position has statistics of its own", false),
                      {.name = "momentum",
                       .type = AttributeType::number,
                       .help = "How far each batch moves the running statistics",
                       .default_value = BatchNormOptions{}.momentum,
                       .low = 0,
                       .high = 1},
                      epsilon_attribute(BatchNormOptions{}.epsilon)},
       .declare = declare_batch_norm,
       .apply = apply_batch_norm},
      {.name = "LayerNormalization",
       .aliases = {"LayerNorm"},
       .category = Category::normalization,
       .help = "Normalizes each row over its last axes",
       .attributes = {axis_attribute("The first of the axes that are normalized together", -1),
                      epsilon_attribute(LayerNormOptions{}.epsilon)},
       .declare = declare_layer_norm,
       .apply = apply_layer_norm},
      {.name = "Standardize",
       .category = Category::normalization,
       .help = "As a network's first node, takes the training rows' mean and deviation out of each channel",
       .declare = declare_units,
       .apply = apply_standardize},
      {.name = "Unstandardize",
       .category = Category::normalization,
       .help = "As a regression's last node, gives each output the training targets' mean and deviation",
       .declare = declare_units,
       .apply = apply_unstandardize},
  };
}

}  // namespace weft
