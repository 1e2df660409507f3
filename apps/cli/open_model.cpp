#include "cli/open_model.h"

#include "cli/files.h"
#include "cli/open_design.h"
#include "cli/output.h"

namespace weft::cli {

ModelOptions model_options(const Arguments& arguments) {
  ModelOptions options = arguments.model;
  options.on_note = [](const std::string& note) { tell(note + '\n'); };
  return options;
}

std::optional<Model> open_model(const Arguments& arguments, const Dataset& data) {
  const bool is_design = names_design(arguments.file);
  if (!is_design && (!arguments.variables.empty() || !arguments.page.empty())) {
    fail("--set and --page are for designs, but {} is not one", arguments.file);
  }
  if (!is_design && !has_extension(arguments.file, ".onnx")) {
    if (arguments.model.scale_pixels) fail("{} has its own preprocessing, so --pixels cannot apply", arguments.file);
    return load_model(arguments.file);
  }
  const WeightedDesign weighted = open_design(arguments.file);
  if (is_design && weighted.weights.empty()) return std::nullopt;
  weighted.require_weights_used();
  const DesignSet& set = weighted.design.set_named(arguments.page);
  // An imported graph may not suit the numbers that checking gives its free sizes, so it waits for the data's.
  const Graph graph = is_design ? sole_graph(set, arguments.variables) : set.graphs.front();
  return pretrained_model(graph, weighted.weights_of(set, graph), data, model_options(arguments));
}

}  // namespace weft::cli
