#include "ops/sequence_layers.h"

#include "core/fail.h"
#include "ops/entry.h"

namespace weft {

void require_sequences(std::string_view caller, const Shape& input) {
  if (input.rank() != 3 || input[1] == 0 || input[2] == 0) {
    fail("{}: input {} must be [batch, steps, features], with at least one step and one feature", caller, input);
  }
}

Operator with_checked_weights(Operator entry) {
  entry.apply = [name = entry.name, declare = entry.declare, apply = entry.apply](const Call& call) {
    const Shape& input = call.inputs[0].shape();
    const std::vector<Weight> declared = declare(input, call.attributes);
    if (call.weights.size() != declared.size()) {
      fail("{}: got {} weights, but owns {}", name, call.weights.size(), declared.size());
    }
    for (std::size_t place = 0; place < declared.size(); ++place) {
      if (call.weights[place].shape() == declared[place].shape) continue;
      fail("{}: input {} does not fit {} {}: it would need {}", name, input, declared[place].name,
           call.weights[place].shape(), declared[place].shape);
    }
    return apply(call);
  };
  return entry;
}

Tensor weight_named(const Call& call, const std::vector<Weight>& declared, std::string_view name) {
  return optional_at(call.weights,
                     static_cast<std::size_t>(std::ranges::find(declared, name, &Weight::name) - declared.begin()));
}

Attribute size_attribute(std::string_view name, std::string_view help, std::vector<std::string_view> aliases) {
  Attribute size = count_attribute(name, help);
  size.high = 1 << 24;
  size.aliases = std::move(aliases);
  return size;
}

Attribute dropout_attribute(std::string_view help, double default_value) {
  return {.name = "dropout",
          .type = AttributeType::number,
          .help = help,
          .default_value = default_value,
          .low = 0,
          .high = 1};
}

}  // namespace weft
