#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "weft/ops/arithmetic.h"

// The layers that keep the units of a network's inputs and targets.
namespace weft {
namespace {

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

}  // namespace

std::vector<Operator> units_entries() {
  return {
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
