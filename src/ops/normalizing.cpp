#include "ops/normalizing.h"

#include "core/fail.h"
#include "ir/shape_rules.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/math.h"

namespace weft {

Moments::Moments(const Tensor& x, Population population)
    : mean(total_along(x, population.axes) / population.count),
      variance(total_along(squared_difference(x, mean), population.axes) / population.count) {}

Tensor inverse_deviation(const Tensor& variance, double epsilon) { return reciprocal(sqrt(variance + epsilon)); }

void check_epsilon(std::string_view caller, double epsilon) {
  if (!(epsilon >= 0)) fail("{}: epsilon must be at least 0, not {}", caller, epsilon);
}

void check_channels(std::string_view caller, const Shape& input) {
  if (input.rank() < 2) fail("{}: input {} needs a batch axis and a channel axis", caller, input);
}

void check_spatial(std::string_view caller, const Shape& input) {
  if (input.rank() < 3) fail("{}: input {} needs a batch axis, a channel axis and a spatial axis", caller, input);
}

void check_like_weight(std::string_view caller, std::string_view what, const Tensor& tensor, const Tensor& weight) {
  if (tensor.shape() != weight.shape()) {
    fail("{}: {} {} must have the weight's shape {}", caller, what, tensor.shape(), weight.shape());
  }
}

void check_stretches_to(std::string_view caller, std::string_view what, const Shape& shape, const Shape& input) {
  if (!ir::broadcasts_to(shape, input)) fail("{}: {} {} must broadcast to input {}", caller, what, shape, input);
}

Attribute epsilon_attribute(double default_value) {
  return {.name = "epsilon",
          .type = AttributeType::number,
          .help = "Added to the variance, so that it never divides by zero",
          .default_value = default_value,
          .low = 0,
          .aliases = {"eps"}};
}

std::vector<Weight> scale_and_shift(const Shape& shape) {
  return {{.name = "weight", .shape = shape, .centre = 1}, {.name = "bias", .shape = shape}};
}

bool is_wired(std::string_view caller, const Call& call, std::initializer_list<std::string_view> needed) {
  if (std::ranges::none_of(call.inputs.subspan(1), &Tensor::defined)) return false;
  std::size_t port = 0;
  for (const std::string_view name : needed) {
    if (optional_at(call.inputs, ++port).defined()) continue;
    fail("{}: input \"{}\" is missing: give it x alone, or with {}", caller, name, fmt::join(needed, ", "));
  }
  return true;
}

}  // namespace weft
