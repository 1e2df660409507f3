#include "cli/options/describe.h"

namespace weft::cli {
namespace {

void add_named_number(std::map<std::string, double>& numbers, const std::string& text, std::string_view form) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string::npos) fail("\"{}\" is not {}", text, form);
  numbers[text.substr(0, sign)] = parse_number<double>(text.substr(sign + 1));
}

void add_training_options(CLI::App& command, Arguments& arguments) {
  TrainOptions& options = arguments.training;
  add_parsed(command, "--epochs", "N", "Passes over the data (default: about 2,500 steps, from 3 to 200 passes)",
             options.epochs, parse_number<Index>);
  add_parsed(command, "--batch", "N", fmt::format("Rows per step (default {})", options.batch), options.batch,
             parse_number<Index>);
  add_step_options(command, arguments);
  add_parsed(command, "--lr", "RATE", "The learning rate, constant without --schedule (default: rises, then falls)",
             options.learning_rate, parse_number<double>);
  add_parsed(command, "--schedule", "NAME", "The rate's course: constant, linear, cosine, step or plateau",
             options.schedule, schedule_named);
  add_parsed(command, "--clip", "NORM", "Scale gradients down to this joint norm (default: never)", options.clip,
             parse_number<double>);
  const auto take_node_rate = [&options](const std::string& text) {
    add_named_number(options.node_learning_rates, text, "NODE=RATE, such as 0=0.001");
  };
  add_option(command, "--layer-lr", "NODE=RATE,...", "Learning rates for some nodes", take_node_rate)
      ->delimiter(',')
      ->take_all();
  add_option(command, "--freeze", "NODE,...", "Nodes that do not learn, as `weft inspect` names them; conv* names many",
             [&options](const std::string& id) { options.frozen.push_back(id); })
      ->delimiter(',')
      ->take_all();
  const auto take_class_weight = [&weights = options.class_weights](const std::string& text) {
    if (text != "balanced") return add_named_number(weights.by_name, text, "balanced or CLASS=WEIGHT, such as fraud=5");
    weights.balanced = true;
  };
  add_option(command, "--class-weights", "balanced|CLASS=WEIGHT,...", "How much each class's rows count in the loss",
             take_class_weight)
      ->delimiter(',')
      ->take_all();
  add_parsed(command, "--validation", "FRACTION",
             fmt::format("Rows held out to choose the best epoch (default {}); 0 saves the last", options.validation),
             options.validation, parse_number<double>);
  add_parsed(command, "--patience", "N", "Stop after N epochs without a better validation loss (default: never)",
             options.patience, parse_number<Index>);
  command.add_flag("--resume", options.resume, "Continue from the checkpoint beside --out, if there is one");
  const auto add_file = [&](const char* name, const char* help, std::filesystem::path& path) {
    add_parsed(command, name, "FILE", help, path, [](const std::string& text) { return text; });
  };
  add_file("--save-optimizer", "Keep the optimizer's state, for a later run", options.save_optimizer);
  add_file("--load-optimizer", "Go on with the optimizer in such a file, or in a checkpoint", options.load_optimizer);
  command.add_flag("--flip", arguments.model.flip, "Mirror half of the training pictures, left to right");
  add_parsed(command, "--shift", "N", "Move training pictures at random by up to N pixels", arguments.model.shift,
             parse_number<std::uint16_t>);
  add_option(command, "--seed", "N", "Decides the initial weights, split, order and dropout (default 0)",
             [&](const std::string& text) { arguments.model.seed = options.seed = parse_number<std::uint64_t>(text); });
}

}  // namespace

void describe_train(CLI::App& command, Arguments& arguments) {
  CLI::Option* file =
      add_path(command, "network", "FILE", "A .weft design, or a model or .onnx file to go on from", arguments.file);
  add_layers(command, arguments)->excludes(file);
  add_data(command, arguments);
  add_target(command, arguments);
  add_path(command, "--out", "FILE", "Where to save the model, a .safetensors file", arguments.out)->required();
  add_weights(command, arguments);
  add_training_options(command, arguments);
  add_design_options(command, arguments);
  add_device(command, arguments);
  add_json(command, arguments);
  command.footer(R"(Examples:
  weft train --data mnist --out digits.safetensors
  weft train --data sales.csv --target revenue --out sales.safetensors
  weft train --data prices.csv --target close --window 30 --out prices.safetensors
  weft train --layers "dense:64 relu dense:1" --data x.npy --target y.npy --out fit.safetensors
  weft train digits.safetensors --data fashion-mnist --freeze 0,3 --out clothes.safetensors
  weft train net.onnx --data mnist --freeze "conv*" --out tuned.safetensors)");
}

}  // namespace weft::cli
