#include "cli/options/describe.h"

namespace weft::cli {
namespace {

void add_running_options(CLI::App& command, Arguments& arguments, const std::string& runs_help) {
  add_path(command, "file", "FILE", "A .weft design, an .onnx file or a .safetensors model", arguments.file)
      ->required();
  add_option(command, "--input", "ARRAYS.npz|NAME=FILE|NAME=random", "Values for inputs, in place of their sources",
             [&](const std::string& text) { arguments.inputs.push_back(text); })
      ->take_all();
  add_design_options(command, arguments);
  add_weights(command, arguments);
  add_option(command, "--runs", "N", runs_help, [&](const std::string& text) {
    arguments.runs = parse_number<Index>(text);
    if (arguments.runs < 1) fail("there must be at least one run");
  });
  add_parsed(command, "--seed", "N", "Decides random inputs, operators and initial weights (default 0)", arguments.seed,
             parse_number<std::uint64_t>);
  add_device(command, arguments);
  add_json(command, arguments);
}

}  // namespace

void describe_run(CLI::App& command, Arguments& arguments) {
  add_running_options(command, arguments, "Runs in a row, between which buffers keep their values (default 1)");
  add_path(command, "--out", "FILE", "An .npz file for all outputs, in place of the design's files and the terminal",
           arguments.out);
  command.footer(R"(Examples:
  weft run net.onnx --input in.npz --out out.npz
  weft run filter.weft --input x=prices.csv --set window=20
  weft run filter.weft --input x=prices.csv:skip=2:decimal=comma)");
}

void describe_bench(CLI::App& command, Arguments& arguments) {
  add_running_options(command, arguments, "Calls to time (default: a second's worth, and at least 5)");
  CLI::Option* sweep =
      command.add_flag("--sweep", arguments.sweeps, "Time training instead, for each batch size on each device");
  command.add_flag("--profile", arguments.profiles, "Show each node's time, GFLOP/s and bytes, on the CPU");
  sweep->excludes("--profile")->excludes("--input")->excludes("--runs");
  CLI::Option* file = command.get_option("file")->required(false);
  const std::size_t common_options = command.get_options().size();
  add_layers(command, arguments)->excludes(file);
  add_data(command, arguments);
  add_target(command, arguments);
  add_step_options(command, arguments);
  add_path(command, "--out", "FILE", "An .svg file for the plot", arguments.out);
  for (const std::vector options = command.get_options();
       CLI::Option * option : std::span(options).subspan(common_options)) {
    option->required(false)->needs(sweep)->group("With --sweep");
  }
  command.parse_complete_callback([&arguments] {
    if (arguments.file.empty() && !arguments.sweeps) throw CLI::RequiredError("file");
  });
  command.footer(R"(Examples:
  weft bench net.onnx --profile
  weft bench --sweep --out sweep.svg
  weft bench --sweep --data mnist --layers "dense:256 relu dense:10"
  weft bench net.onnx
  weft bench digits.safetensors --set batch=64 --device cpu --json)");
}

}  // namespace weft::cli
