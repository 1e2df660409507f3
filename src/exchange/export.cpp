#include "weft/exchange/export.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/fail.h"
#include "core/suggestion.h"
#include "model/extension.h"
#include "model/source_paths.h"
#include "weft/exchange/header_export.h"

namespace weft {

#define WEFT_EXPORT(write, ...) \
  ExportReport write(const std::filesystem::path& path, const WeightedDesign& weighted, const ExportOptions& options);
#include "exchange/export_formats.inc"
#undef WEFT_EXPORT

ExportReport export_editable(const std::filesystem::path& path, const WeightedDesign& weighted,
                             const ExportOptions& options) {
  if (!options.set.empty() || !options.variables.empty()) {
    fail("a .weft file keeps every set and variable, so --page and --set are only for other formats");
  }
  WeightedDesign moved = weighted;
  move_sources(moved.design, options.file, path);
  save_design(path, moved);
  if (weighted.weights.empty()) return {};
  return {.notes = {"Its weights are beside it"}};
}

std::span<const ExportFormat> export_formats() {
  static constexpr std::array formats{
#define WEFT_EXPORT(write, ...) ExportFormat{__VA_ARGS__, write},
#include "exchange/export_formats.inc"
#undef WEFT_EXPORT
  };
  return formats;
}

const ExportFormat& export_format_of(const std::filesystem::path& path) {
  std::error_code absent;
  const bool is_folder = !path.empty() && (!path.has_extension() || std::filesystem::is_directory(path, absent));
  std::vector<std::string> endings;
  for (const ExportFormat& format : export_formats()) {
    if (is_folder ? format.ending == "/" : has_extension(path, format.ending)) return format;
    endings.push_back(fmt::format("{} ({})", format.ending, format.name));
  }
  fail("cannot export to \"{}\": the name must end in one of {}{}", path.string(), fmt::join(endings, ", "),
       did_you_mean(path.extension().string(), std::views::transform(export_formats(), &ExportFormat::ending)));
}

ExportReport export_to(const std::filesystem::path& path, const WeightedDesign& weighted,
                       const ExportOptions& options) {
  return export_format_of(path).write(path, weighted, options);
}

ExportReport export_to(const std::filesystem::path& path, const Model& model) {
  return export_to(path, answering_design(model));
}

}  // namespace weft
