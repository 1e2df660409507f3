#include "weft/ops/dropout.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/random.h"

namespace weft {
namespace {

/// From the thread's generator, with `seed` in place of its own. The count of draws goes on, since a mask that was the
/// same at every step would cut units off for good.
Tensor draw_with_seed(Index seed, const Tensor& like) {
  const Tensor state = random_state();
  const auto rekey = [&](const Tensor& key) {
    const DeviceScope scope(state.device());
    state.assign(primitive::concatenate(Tensors{key, state.slice(0, 1, 2)}, 0));
  };
  const Tensor own_seed = state.slice(0, 0, 1).clone();
  rekey(Tensor::from_values<Index>({seed}, {1}));
  Tensor drawn = primitive::random(like.shape(), like.dtype());
  rekey(own_seed);
  return drawn;
}

struct Dropped {
  Tensor y;
  /// True where an element was zeroed.
  Tensor places;
};

Dropped drop(const Tensor& x, double probability, std::optional<Index> seed) {
  const Tensor wide = x.to(working_type(x.dtype()));
  const DeviceScope scope(x.device());
  const Tensor places = (seed ? draw_with_seed(*seed, wide) : primitive::random(x.shape(), wide.dtype())) < probability;
  const Tensor y = wide * where(places, 0, primitive::scalar(1 / (1 - probability), wide));
  return {y.to(floating_type(x.dtype())), places};
}

Tensors apply_dropout(const Call& call) {
  const Tensor& x = call.inputs[0];
  const bool training = has(call, "training_mode") ? flag_of(call, "training_mode") : call.training;
  const double probability = training ? number_of(call, "probability") : 0;
  if (probability == 0) {
    if (call.wanted < 2) return {x};
    const DeviceScope scope(x.device());
    return {x, Tensor::ones(x.shape(), DType::boolean)};
  }
  const Dropped dropped =
      drop(x, probability, has(call, "seed") ? std::optional(integer_of(call, "seed")) : std::nullopt);
  if (call.wanted < 2) return {dropped.y};
  return {dropped.y, logical_not(dropped.places)};
}

}  // namespace

Tensor dropout(const Tensor& x, double probability) {
  if (!(probability >= 0 && probability <= 1))
    fail("dropout: the probability must be from 0 to 1, not {}", probability);
  return probability == 0 ? x : drop(x, probability, std::nullopt).y;
}

std::vector<Operator> dropout_entries() {
  return {
      {.name = "Dropout",
       .category = Category::layer,
       .help = "In training, zeroes elements at random and scales up the rest; the mask is true for those kept",
       .outputs = {{"y"}, {"mask", Port::Count::optional}},
       .attributes = {{.name = "probability",
                       .type = AttributeType::number,
                       .help = "The chance that an element is zeroed",
                       .default_value = 0.5,
                       .low = 0,
                       .high = 1,
                       .positional = true,
                       .aliases = {"p", "ratio"}},
                      optional(flag_attribute(
                          "training_mode", "Whether it draws; if left out, it does while its network trains", false)),
                      optional(integer_attribute(
                          "seed", "Takes the place of the run's seed; each draw still differs from the last"))},
       .onnx = OnnxForm{.inputs = {"x", "ratio", "training_mode"}, .attributes = {"seed"}},
       .apply = apply_dropout}};
}

}  // namespace weft
