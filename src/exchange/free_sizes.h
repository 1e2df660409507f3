#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "weft/model/check.h"

// Code runs on fixed shapes, so what it does with a free size is learnt by trying several.
namespace weft {

/// A value for each free size.
using Probe = std::map<std::string, Index>;

/// The free sizes' names, as they first appear. Throws if an input has no shape.
std::vector<std::string> free_sizes_of(std::span<const Graph::Input> inputs);

std::vector<TensorType> types_at(std::span<const Graph::Input> inputs, const Probe& probe);

/// Calls `attempt` with three probes, or with one if no size is free, and with others for as long as it throws.
/// If all fail, it throws the first error.
void with_probes(std::span<const Graph::Input> inputs, const std::function<void(const std::vector<Probe>&)>& attempt);

}  // namespace weft
