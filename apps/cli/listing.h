#pragma once

#include <string>
#include <vector>

#include "weft/model/graph.h"

// What `inspect` prints of models and designs alike.
namespace weft::cli {

using Line = std::vector<std::string>;

/// Pads each column but the last. Column `counts` is aligned to the right.
std::string table_of(const std::vector<Line>& lines, std::size_t counts);

/// "key=value" for each, with long values cut short.
std::string describe_settings(const Attributes& attributes);
/// The same for those that do not have their defaults, and "key=@source" for those that are wired.
std::string describe_attributes(const Graph::Node& node);

inline std::vector<Index> list_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

}  // namespace weft::cli
