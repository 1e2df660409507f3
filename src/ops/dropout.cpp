#include "weft/ops/dropout.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {

Tensor dropout(const Tensor& x, double probability) {
  if (!(probability >= 0 && probability <= 1))
    fail("dropout: the probability must be from 0 to 1, not {}", probability);
  if (probability == 0) return x;
  return in_working_type(x, [&](const Tensor& wide) {
    const DeviceScope scope(x.device());
    const Tensor dropped = primitive::random(x.shape(), wide.dtype()) < probability;
    return wide * where(dropped, 0, primitive::scalar(1 / (1 - probability), wide));
  });
}

std::vector<Operator> dropout_entries() {
  return {{.name = "Dropout",
           .category = Category::layer,
           .help = "In training, zeroes elements at random and scales up the rest",
           .attributes = {{.name = "probability",
                           .type = AttributeType::number,
                           .help = "The chance that an element is zeroed",
                           .default_value = 0.5,
                           .low = 0,
                           .high = 1,
                           .positional = true,
                           .aliases = {"p", "ratio"}}},
           .apply = [](const Call& call) {
             return Tensors{dropout(call.inputs[0], call.training ? number_of(call, "probability") : 0)};
           }}};
}

}  // namespace weft
