#include "cli/open_model.h"

#include <algorithm>

#include "cli/files.h"
#include "cli/given_weights.h"
#include "cli/open_design.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "exchange/table_model.h"

namespace weft::cli {

ModelOptions model_options(const Arguments& arguments) {
  ModelOptions options = arguments.model;
  if (!options.on_note) options.on_note = [](const std::string& note) { tell(note + '\n'); };
  return options;
}

Dataset open_data(const Arguments& arguments, DataPart part, bool needs_targets) {
  require_network(arguments.file);
  DataOptions options = arguments.table;
  options.target = arguments.target;
  options.loss = arguments.model.loss;
  options.dtype = arguments.model.dtype;
  options.needs_targets = needs_targets;
  options.part = part;
  options.on_note = model_options(arguments).on_note;
  if (!arguments.file.empty() && is_table(arguments.data)) {
    if (names_design(arguments.file)) {
      const WeightedDesign weighted = open_design(arguments.file);
      options.model = exported_table_model(weighted);
      options.plain =
          !options.model && (!weighted.weights.empty() || !arguments.weights.empty() || part == DataPart::test);
    } else if (has_extension(arguments.file, ".onnx")) {
      options.model = exported_table_model(open_design(arguments.file));
      options.plain = !options.model;
    } else {
      options.model = load_model(arguments.file);
    }
  }
  if (!arguments.file.empty() && holds_pictures(arguments.data)) {
    if (const bool is_design = names_design(arguments.file); is_design || has_extension(arguments.file, ".onnx")) {
      const WeightedDesign weighted = open_design(arguments.file);
      const DesignSet& set = weighted.design.set_named(arguments.page);
      const Graph graph = is_design ? sole_graph(set, arguments.variables) : set.graphs.front();
      if (!graph.inputs.empty()) options.pictures.input = graph.inputs.front().shape;
    } else {
      options.model = load_model(arguments.file);
    }
  }
  ProgressBar bar;
  options.pictures.threads = arguments.device_options.threads;
  options.pictures.on_progress = [&](Index done, Index total) { bar.show_reading(done, total); };
  return load_data(arguments.data, options);
}

std::optional<Model> open_model(const Arguments& arguments, const Dataset& data) {
  const bool is_design = names_design(arguments.file);
  if (!is_design && (!arguments.variables.empty() || !arguments.page.empty())) {
    fail("--set and --page are for designs, but {} is not one", arguments.file);
  }
  if (!is_design && !has_extension(arguments.file, ".onnx")) {
    if (arguments.model.scale_pixels || arguments.model.normalization) {
      fail("{} has its own preprocessing, so {} cannot apply", arguments.file,
           arguments.model.scale_pixels ? "--pixels" : "--normalize");
    }
    Model model = load_model(arguments.file);
    load_given_weights(model, arguments);
    return model;
  }
  WeightedDesign weighted = open_design(arguments.file);
  load_given_weights(weighted, arguments);
  if (auto exported = data.schema ? exported_table_model(weighted) : std::nullopt) return exported;
  if (is_design && weighted.weights.empty()) return std::nullopt;
  weighted.require_weights_used();
  const DesignSet& set = weighted.design.set_named(arguments.page);
  // An imported graph may not suit the numbers that checking gives its free sizes, so it waits for the data's.
  const Graph graph = is_design ? sole_graph(set, arguments.variables) : set.graphs.front();
  return pretrained_model(graph, weighted.weights_of(set, graph), data, model_options(arguments));
}

Model starting_model(const Arguments& arguments, const Dataset& data) {
  if (!arguments.file.empty()) {
    if (const auto trained = open_model(arguments, data))
      return continued_model(*trained, data, model_options(arguments));
    const Graph graph = sole_graph(read_design(arguments.file).set_named(arguments.page), arguments.variables);
    return new_model(graph, data, arguments.model);
  }
  const std::string layers = arguments.layers ? *arguments.layers : default_layers(data, arguments.model);
  if (!arguments.layers) tell(fmt::format("No network was named, so this is --layers \"{}\"\n", layers));
  Model model = new_model(layers, data, arguments.model);
  load_given_weights(model, arguments);
  return model;
}

Workload answering_workload(const Model& model, const Dataset& data) {
  const auto rows = static_cast<double>(data.inputs.rank() > 0 ? data.inputs.size(0) : 0);
  const double batch = std::clamp(rows, 1., static_cast<double>(model.prediction_batch()));
  return {model.operations_per_row() * batch, rows / batch, model.dtype() == DType::float64};
}

}  // namespace weft::cli
