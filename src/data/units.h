#pragma once

#include <cstdint>
#include <span>

#include "data/examples.h"

namespace weft {

/// The tensor of this name in one node's part of a network.
Tensor tensor_of(const Module& part, std::string_view name);

/// The preprocessing node that multiplies a checked graph's input by one number, or null.
const Graph::Node* scaling_node(const Graph& graph);
double scale_of(const Graph::Node& scaling);

/// Gives the model's nodes for columns and units the statistics of `rows`. A node that was fitted before
/// stays as it is, since the weights depend on it. Throws on one that has no inputs or targets to measure.
void fit_units(const Model& model, const Examples& examples, std::span<const std::uint32_t> rows);

/// The loss of answers that are one deviation off, or 1 without `Unstandardize`. Gradients of the loss in this unit do
/// not depend on the targets' units, so one learning rate suits them all.
double loss_unit(const Model& model);

}  // namespace weft
