#pragma once

#include <filesystem>
#include <optional>

#include "weft/model/graph.h"
#include "weft/tensor.h"

// The values of sources, on the host. Each takes an input whose formulas have been worked out.
namespace weft {

/// The shape that a constant, a sequence or random numbers would have. `declared` is the input's, with free sizes
/// chosen.
Shape generated_shape(const Graph::Source& source, const std::optional<Shape>& declared);

/// The values of any source but a file, in the input's type. The calling thread's generator is left as it was.
Tensor generate_values(const Graph::Source& source, const Graph::Input& input, const Shape& shape, std::uint64_t seed);

/// A file source's values, with the input's shape if they can take it, and otherwise the file's. The type is the file's
/// if it has one.
Tensor read_values(const std::filesystem::path& path, const Attributes& complete, const Graph::Input& input);

}  // namespace weft
