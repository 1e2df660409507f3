#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/given_weights.h"
#include "cli/open_design.h"
#include "cli/output.h"
#include "weft/exchange/export.h"

namespace weft::cli {
namespace {

void report_export(const ExportReport& report, const Arguments& arguments) {
  std::string facts = report.opset > 0 ? fmt::format(": {} nodes of operator set {}", report.nodes, report.opset) : "";
  if (report.is_compared) facts += ", checked against the original";
  if (!report.batches.empty()) facts += fmt::format(" at batch {}", fmt::join(report.batches, " and "));
  tell(fmt::format("Saved {}{}\n", arguments.out, facts));
  for (const std::string& note : report.notes) tell(note + '\n');
  if (!arguments.json) return;
  Record record{{"file", arguments.out}};
  if (report.opset > 0) record.update({{"opset", report.opset}, {"nodes", report.nodes}});
  record.update({{"compared", report.is_compared}, {"batches", report.batches}, {"notes", report.notes}});
  print_record(record);
}

}  // namespace

void run_export(const Arguments& arguments) {
  const ExportFormat& format = export_format_of(arguments.out);
  if (arguments.takes_matrix && format.ending != ".onnx") fail("--matrix is only for an .onnx file");
  require_separate(arguments.out, {arguments.file});
  WeightedDesign weighted = open_design(arguments.file);
  load_given_weights(weighted, arguments);
  if (has_extension(arguments.file, ".onnx") && !names_design(arguments.out)) {
    if (const std::optional<std::string> obstacle = free_batch_of_one(weighted)) tell(*obstacle + '\n');
  }
  report_export(format.write(arguments.out, weighted,
                             {arguments.page, arguments.variables, arguments.file, arguments.takes_matrix}),
                arguments);
}

}  // namespace weft::cli
