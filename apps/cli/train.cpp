#include <nlohmann/json.hpp>

#include "cli/as_rank.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/interruption.h"
#include "cli/open_model.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "model/draft.h"
#include "train/held_out.h"
#include "weft/model/design.h"

namespace weft::cli {
namespace {

/// A name that ends in "*" stands for every node whose id starts with the rest.
std::vector<std::string> expand_patterns(const std::vector<std::string>& names, const Graph& graph) {
  std::vector<std::string> ids;
  for (const std::string& name : names) {
    const std::size_t before = ids.size();
    for_each_node(graph, [&](const Graph::Node& node) {
      if (name.ends_with('*') && node.id.starts_with(name.substr(0, name.size() - 1))) ids.push_back(node.id);
    });
    // Training tells of a name that fits nothing.
    if (ids.size() == before) ids.push_back(name);
  }
  return ids;
}

void report_setup(const Model& model, const TrainingSetup& setup) {
  tell(fmt::format("Training {} parameters with the loss {}\n{}\n", model.parameter_count(), name_of(model.task().loss),
                   describe_split(setup)));
}

void report_epoch(const EpochReport& report, Index epochs, bool json) {
  if (json) {
    Record record{{"epoch", report.epoch}, {"loss", report.loss}, {"seconds", report.seconds}};
    if (report.validation) record["validation"] = record_of(*report.validation);
    print_record(record);
  } else {
    tell(fmt::format("epoch {}/{}: loss {:.4g} in {:.2f} s{}\n", report.epoch, epochs, report.loss, report.seconds,
                     report.validation ? "; validation " + describe(*report.validation) : ""));
  }
}

void report_result(const Model& model, const TrainingResult& result, const Arguments& arguments) {
  if (result.stopped_early) {
    tell(fmt::format("Stopped early: the validation loss has not improved since epoch {}\n", result.kept_epoch));
  }
  if (arguments.json) {
    Record record{{"model", arguments.out},
                  {"parameters", model.parameter_count()},
                  {"device", model.device().id()},
                  {"epochs", result.epochs},
                  {"saved_epoch", result.kept_epoch}};
    if (result.validation) record["validation"] = record_of(*result.validation);
    print_record(record);
    if (result.validation && result.validation->repeats_last_value && !result.validation->beats_baseline()) {
      tell(learnt_nothing(*result.validation) + '\n');
    }
  } else {
    const std::string weights = result.epochs == 0 ? "the initial weights" : fmt::format("epoch {}", result.kept_epoch);
    tell(fmt::format("Saved {} in {}{}\n", weights, arguments.out,
                     result.validation ? ": validation " + describe_in_full(*result.validation) : ""));
  }
}

void train_and_save(const Arguments& arguments) {
  // A model may replace the one that it goes on from, but not a design, its weights or an ONNX file.
  std::string original = has_extension(arguments.file, ".onnx") ? arguments.file : "";
  std::string weights;
  if (names_design(arguments.file)) {
    original = arguments.file;
    weights = (std::filesystem::path(original).parent_path() / read_design(original).weights).string();
  }
  require_separate(arguments.out, {arguments.data, arguments.target, original, weights});
  require_format(arguments.out, {".safetensors"});
  require_separate(arguments.training.save_optimizer,
                   {arguments.data, arguments.target, arguments.file, arguments.weights, weights});
  require_format(arguments.training.save_optimizer, {".safetensors"});
  const DeviceScope on_host(Device::cpu(arguments.device_options.threads));
  const Dataset data = open_data(arguments, DataPart::training);
  Model model = starting_model(arguments, data);
  place_model(model, workload_of(model, data, arguments.training), arguments);

  TrainOptions options = arguments.training;
  options.out = arguments.out;
  options.frozen = expand_patterns(options.frozen, model.graph());
  Index epochs = 0;
  ProgressBar bar;
  const TrainingObserver observer{
      .on_start =
          [&](const TrainingSetup& setup) {
            epochs = setup.epochs;
            report_setup(model, setup);
            catch_interruptions();
          },
      .on_progress = [&](const TrainingProgress& progress) { bar.show(progress.epoch, epochs, progress.done); },
      .on_epoch =
          [&](const EpochReport& report) {
            bar.erase();
            report_epoch(report, epochs, arguments.json);
          },
      .should_interrupt = is_interrupted,
      .on_note = model_options(arguments).on_note,
  };
  report_result(model, train(model, data, options, observer), arguments);
}

}  // namespace

void run_train(const Arguments& arguments) { run_as_rank(arguments, train_and_save); }

}  // namespace weft::cli
