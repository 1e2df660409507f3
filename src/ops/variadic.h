#pragma once

#include "ops/entry.h"

namespace weft {

/// An entry that takes one or more inputs, and has no attributes.
inline Operator variadic_entry(Category category, std::string_view name, std::vector<std::string_view> aliases,
                               Tensor (*function)(const Tensors&), std::string_view help) {
  return {
      .name = name,
      .aliases = std::move(aliases),
      .category = category,
      .help = help,
      .inputs = {{"x", Port::Count::one_or_more}},
      .apply = [function](const Call& call) { return Tensors{function({call.inputs.begin(), call.inputs.end()})}; }};
}

}  // namespace weft
