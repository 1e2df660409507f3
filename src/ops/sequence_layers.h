#pragma once

#include <string_view>
#include <vector>

#include "weft/ops/catalogue.h"

// What the layers on [batch, steps, features] share.
namespace weft {

/// Throws unless `input` is [batch, steps, features], with at least one step and one feature.
void require_sequences(std::string_view caller, const Shape& input);

/// The same entry, whose `apply` first checks the call's weights against those that it declares for the input.
Operator with_checked_weights(Operator entry);

/// The call's weight of this name, or an undefined tensor if `declared` has none.
Tensor weight_named(const Call& call, const std::vector<Weight>& declared, std::string_view name);

/// A `count_attribute` small enough that sizes made from it cannot overflow.
Attribute size_attribute(std::string_view name, std::string_view help, std::vector<std::string_view> aliases);
Attribute dropout_attribute(std::string_view help, double default_value);

}  // namespace weft
