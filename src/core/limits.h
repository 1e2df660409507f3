#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/shape.h"

// What bounds the time and memory that a small file can ask for. docs/limits.md lists these with the formats' own.
namespace weft {

/// In a design, an ONNX file or a list of layers, with those in bodies. A stored tensor of ONNX's is a node.
constexpr std::size_t max_nodes = 200'000;
/// In a whole design. Each is looked up among the others.
constexpr std::size_t max_graphs = 1000;
constexpr std::size_t max_variables = 10'000;
/// The inputs and outputs of graphs that are no bodies.
constexpr std::size_t max_graph_ends = 10'000;
/// In one result of a node, even if it is a view that is never stored: going through it would take as long.
constexpr std::uint64_t max_result_bytes = std::uint64_t{512} << 30;
/// In one capture or check, where each takes half a kilobyte.
constexpr Index max_primitives = Index{1} << 22;

/// Throws if there are more than `most` of `what`, which is a plural.
void require_at_most(std::size_t count, std::size_t most, const char* what);
void require_result_size(const Shape& shape, std::size_t element_bytes);

/// False if the machine, or this process's limit, could never hold so many. A system that promises more than it has
/// would grant them, and end the program when they are touched.
bool fits_in_memory(std::uint64_t bytes);

}  // namespace weft
