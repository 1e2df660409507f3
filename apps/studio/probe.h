#pragma once

#include "weft/model/graph.h"

namespace weft::studio {

/// Makes a wire the graph's last output, under `name`. One in the body of a loop is collected over the trips.
void add_probe(Graph& graph, const std::string& wire, const std::string& name);

}  // namespace weft::studio
