#pragma once

#include <string_view>
#include <vector>

#include "weft/model/graph.h"

namespace weft {

/// One kind of `Graph::Source`: enough to check its settings and to draw a form for them.
struct SourceKind {
  std::string_view name;
  std::string_view help;
  std::vector<Attribute> attributes;
};

/// file, constant, sequence, uniform and normal.
const std::vector<SourceKind>& source_kinds();

/// The source's settings under their proper names, with defaults. Its formulas must have been worked out.
/// Throws on an unknown kind, and on settings that cannot work.
Attributes complete_source(const Graph::Source& source);

}  // namespace weft
