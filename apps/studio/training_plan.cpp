#include "studio/training_plan.h"

#include <algorithm>

#include "model/extension.h"
#include "model/model_file.h"
#include "studio/data.h"
#include "studio/folder.h"

namespace weft::studio {
namespace {

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return (letter < 128 && std::isalnum(letter) != 0) ||
           std::string_view("-_./:,+").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return quoted + "'";
}

fs::path optimizer_beside(fs::path model) { return confined(model.replace_extension(".optimizer.safetensors")); }

/// Empty for a design, and for the weights that a run left when its loss was not finite.
fs::path optimizer_for(const fs::path& network) {
  if (!has_extension(network, ".safetensors")) return {};
  if (fs::exists(optimizer_beside(network))) return optimizer_beside(network);
  return read_safetensors_header(network).metadata.contains(run_key) ? network : fs::path();
}

}  // namespace

TrainingPlan::TrainingPlan(const Json& settings, const fs::path& folder, const fs::path& network, const fs::path& out) {
  const Fields given(settings);
  const DataChoice data(given["data"]);
  arguments.file = confined(network).generic_string();
  command = "weft train " + quoted_for_shell(arguments.file);
  add("--data", arguments.data = data.is_picture ? confined(folder / picture_inputs).generic_string() : data.source);
  arguments.target = data.is_picture ? confined(folder / picture_targets).generic_string() : data.target;
  if (!arguments.target.empty()) add("--target", arguments.target);
  arguments.table = data.table.options;
  for (const auto& [option, value] : data.table.words) add(option, value);

  TrainOptions& options = arguments.training;
  const auto take_integer = [&](const char* key, Index low, auto& result) {
    if (!given.has(key)) return;
    const Index value = given.integer(key, low, max_exact_integer);
    result = value;
    add(fmt::format("--{}", key), std::to_string(value));
  };
  const auto take_number = [&](const char* key, std::string_view option, auto& result) {
    if (!given.has(key)) return;
    result = given.number(key);
    add(option, fmt::format("{}", given.number(key)));
  };
  const auto take_word = [&](const char* key, auto& result, auto parse) {
    if (!given.has(key)) return;
    result = parse(given.text(key));
    add(fmt::format("--{}", key), given.text(key));
  };
  take_word("loss", arguments.model.loss, loss_named);
  take_word("optimizer", options.optimizer, optimizer_named);
  take_integer("batch", 1, options.batch);
  take_integer("epochs", 1, options.epochs);
  take_number("learningRate", "--lr", options.learning_rate);
  take_number("validation", "--validation", options.validation);
  take_word("schedule", options.schedule, schedule_named);
  take_number("clip", "--clip", options.clip);
  take_integer("patience", 1, options.patience);
  options.class_weights.balanced = given.flag("balanced");
  if (options.class_weights.balanced) add("--class-weights", "balanced");
  take_word("normalize", arguments.model.normalization, Normalization::parse);
  take_integer("shift", 0, arguments.model.shift);
  arguments.model.flip = given.flag("flip");
  if (arguments.model.flip) command += " --flip";
  take_integer("seed", 0, options.seed);
  arguments.model.seed = options.seed;
  if (given.has("frozen")) {
    for (const Json& id : as_list(given["frozen"], "frozen")) options.frozen.push_back(as_text(id, "a frozen node"));
  }
  if (!options.frozen.empty()) add("--freeze", fmt::format("{}", fmt::join(options.frozen, ",")));
  if (given.text("device", "auto") != "auto") add("--device", arguments.device = given.text("device"));
  options.out = confined(out);
  add("--out", arguments.out = options.out.generic_string());
  if (const fs::path earlier = optimizer_for(confined(network)); !earlier.empty()) {
    options.load_optimizer = earlier;
    add("--load-optimizer", earlier.generic_string());
  }
  options.save_optimizer = optimizer_beside(options.out);
  add("--save-optimizer", options.save_optimizer.generic_string());
  check_options(options);
}

void TrainingPlan::add(std::string_view option, const std::string& value) {
  // A value that starts with a hyphen would be taken for another option.
  command += fmt::format(" {}{}{}", option, value.starts_with('-') ? '=' : ' ', quoted_for_shell(value));
}

}  // namespace weft::studio
