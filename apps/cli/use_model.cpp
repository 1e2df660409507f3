#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/open_model.h"
#include "cli/output.h"
#include "weft/io/atomic_file.h"
#include "weft/model/answers.h"

namespace weft::cli {
namespace {

/// The file's model, on the device that should answer the data.
Model model_for(const Dataset& data, const Arguments& arguments) {
  if (const auto& wanted = arguments.model.normalization; wanted && wanted->kind == Normalization::Kind::data) {
    fail("--normalize data is fitted in training: here, give imagenet or MEAN:DEVIATION");
  }
  const std::optional<Model> opened = open_model(arguments, data);
  if (!opened) fail("{} is a design, which has no weights: `weft train` makes a model of it", arguments.file);
  place_model(*opened, answering_workload(*opened, data), arguments);
  return *opened;
}

}  // namespace

void run_test(const Arguments& arguments) {
  const DeviceScope on_host(Device::cpu(arguments.device_options.threads));
  const Dataset data = open_data(arguments, DataPart::test);
  const Score score = evaluate(model_for(data, arguments), data);
  if (arguments.json) {
    print_record(full_record_of(score));
  } else {
    print(fmt::format("Test {}\n{}", describe_in_full(score), describe_classes(score)));
  }
}

void run_predict(const Arguments& arguments) {
  if (!arguments.out.empty()) {
    require_separate(arguments.out, {arguments.file, arguments.data});
    require_format(arguments.out, {".csv", ".npy"});
    require_writable(arguments.out);
  }
  const DeviceScope on_host(Device::cpu(arguments.device_options.threads));
  const Dataset data = open_data(arguments, DataPart::test, /*needs_targets=*/false);
  const Model model = model_for(data, arguments);
  const Tensor answers = predict(model, data);
  TimeOfRow time_of;
  if (data.series) time_of = [&](Index window) { return data.series->time_of(data.series->last_row(window)); };
  if (arguments.out.empty()) {
    format_answers(model.task(), answers, print, time_of, data.files);
  } else {
    save_answers(arguments.out, model.task(), answers, time_of, data.files);
  }
}

}  // namespace weft::cli
