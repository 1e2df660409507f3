#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "weft/model/model.h"
#include "weft/model/weighted_design.h"

// Designs from C++ code and from models.
namespace weft {

using TensorFunction = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

/// A design of one graph that does what `function` does, at any value of the inputs' free sizes. The tensors of
/// `module` become `Parameter` nodes of their names, and share its memory.
///
/// The function is captured at several sizes, as by `compile` but with no gradients. It may compute with sizes, but
/// this throws if its steps change with them, if it reads values on the host, or if it assigns to a tensor from
/// outside. Checks such as those of indices are left out.
WeightedDesign trace_design(const TensorFunction& function, const std::vector<Graph::Input>& inputs,
                            const std::optional<Module>& module = {});

/// A design that takes raw rows and gives the model's answers. Its metadata says what they mean.
WeightedDesign answering_design(const Model& model);

}  // namespace weft
