#include "weft/exchange/header_export.h"

#include "exchange/export_scope.h"
#include "exchange/header_text.h"
#include "weft/io/atomic_file.h"

namespace weft {

ExportReport export_header(const std::filesystem::path& path, const WeightedDesign& weighted,
                           const ExportOptions& options) {
  require_writable(path);
  ExportReport report;
  const std::string text =
      exporting_to(path, [&] { return header_text(path.stem().string(), weighted, options, &report); });
  AtomicFile file(path);
  file.write(text);
  file.commit();
  return report;
}

ExportReport export_header(const std::filesystem::path& path, const Model& model) {
  return export_header(path, answering_design(model));
}

}  // namespace weft
