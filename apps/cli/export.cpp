#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/open_design.h"
#include "cli/output.h"
#include "weft/exchange/onnx_export.h"
#include "weft/model/free_batch.h"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

void export_design(const Arguments& arguments) {
  if (!arguments.page.empty() || !arguments.variables.empty()) {
    fail("a .weft file keeps every set and variable, so --page and --set are only for ONNX");
  }
  WeightedDesign weighted = open_design(arguments.file);
  move_sources(weighted.design, arguments.file, arguments.out);
  save_design(arguments.out, weighted);
  tell(fmt::format("Saved {}{}\n", arguments.out, weighted.weights.empty() ? "" : ", with its weights beside it"));
  if (arguments.json) print_record({{"file", arguments.out}});
}

/// Many ONNX files fix their batch at 1 only because of how they were made. `--set batch=1` fixes it again.
void free_batch_of_one(WeightedDesign& weighted) {
  Graph& graph = weighted.design.sets.front().graphs.front();
  if (graph.inputs.empty()) return;
  const std::optional<Dimensions>& shape = graph.inputs.front().shape;
  if (!shape || shape->size() < 2 || shape->front() != Dimension(1)) return;
  try {
    BatchedGraph batched = with_free_batch(graph, weighted.weights);
    if (batched.row_by_row) fail("its rows are not computed apart");
    graph = std::move(batched.graph);
    weighted.weights = std::move(batched.weights);
  } catch (const Error& error) {
    tell(fmt::format("The batch stays fixed at 1: {}\n", error.what()));
  }
}

void export_as_onnx(const Arguments& arguments) {
  WeightedDesign weighted = open_design(arguments.file);
  if (has_extension(arguments.file, ".onnx")) free_batch_of_one(weighted);
  const ExportReport report = export_onnx(arguments.out, weighted, {arguments.page, arguments.variables});
  std::string check = report.is_compared ? ", checked against the original" : "";
  if (!report.batches.empty()) check += fmt::format(" at batch {}", fmt::join(report.batches, " and "));
  tell(fmt::format("Saved {}: {} nodes of operator set {}{}\n", arguments.out, report.nodes, report.opset, check));
  for (const std::string& note : report.notes) tell(note + '\n');
  if (!arguments.json) return;
  print_record({{"file", arguments.out},
                {"opset", report.opset},
                {"nodes", report.nodes},
                {"compared", report.is_compared},
                {"batches", report.batches},
                {"notes", report.notes}});
}

}  // namespace

void run_export(const Arguments& arguments) {
  const fs::path out = arguments.out;
  if (!names_design(out) && !has_extension(out, ".onnx")) {
    fail("cannot export to {}: --out must name an .onnx or a .weft file",
         out.has_extension() ? fmt::format("the format {}", out.extension().string()) : "a folder");
  }
  require_separate(out, {arguments.file});
  (names_design(out) ? export_design : export_as_onnx)(arguments);
}

}  // namespace weft::cli
