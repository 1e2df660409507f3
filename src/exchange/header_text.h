#pragma once

#include <string>
#include <string_view>

#include "weft/exchange/header_export.h"

namespace weft {

/// The namespace of the header with this stem.
std::string header_namespace(std::string_view stem);

/// What `export_header` writes to STEM.h. What a user should know is added to `report`.
std::string header_text(std::string_view stem, const WeightedDesign& weighted, const ExportOptions& options,
                        ExportReport* report = nullptr);

}  // namespace weft
