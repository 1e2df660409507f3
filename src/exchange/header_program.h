#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/printer/serial.h"
#include "exchange/export_check.h"
#include "weft/exchange/header_export.h"

namespace weft::header {

/// The most bytes of weights, of working memory or of one input or output. Linkers allow 2 GiB of static data.
constexpr Index most_bytes = Index{1} << 30;

struct Port {
  std::string name;
  Shape shape;
  DType type;
};

/// A design at fixed sizes, as code.
struct Program {
  std::vector<Port> inputs{}, outputs{};
  printer::SerialCode code{};
  /// The columns of a table model.
  std::optional<Schema> schema{};
  /// Made-up inputs, and the engine's outputs for them. Absent if the design takes none that are made up.
  std::optional<exporting::Sample> known{};
};

/// Captures a design, works out all that depends on its weights alone, and prints the rest.
Program program_of(const WeightedDesign& weighted, const ExportOptions& options, ExportReport& report);

}  // namespace weft::header
