#include <CLI/CLI.hpp>
#include <charconv>
#include <new>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/process.h"
#include "core/fail.h"
#include "weft/exchange/export.h"

namespace weft::cli {
namespace {

enum ExitStatus : int { done = 0, failed = 1, bad_usage = 2 };

using Command = void (*)(const Arguments&);

/// CLI11's own conversion reads "010" as octal, and lets "-1" and overflows through.
template <class Number>
Number parse_number(std::string_view text) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{} || end != text.data() + text.size()) {
    fail("\"{}\" is not a {}number in range", text, std::is_integral_v<Number> ? "whole " : "");
  }
  return number;
}

Index parse_rows(std::string_view text) {
  const auto rows = parse_number<Index>(text);
  if (rows < 1) fail("there must be at least one row, not {}", rows);
  return rows;
}

DType parse_dtype(std::string_view name) {
  if (name != "float32" && name != "float64") fail("unknown type \"{}\": choose from float32, float64", name);
  return *dtype_named(name);
}

bool parse_pixels(std::string_view word) {
  if (word != "raw" && word != "scaled") fail("unknown word \"{}\": choose from raw, scaled", word);
  return word == "scaled";
}

void add_named_number(std::map<std::string, double>& numbers, const std::string& text, std::string_view form) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string::npos) fail("\"{}\" is not {}", text, form);
  numbers[text.substr(0, sign)] = parse_number<double>(text.substr(sign + 1));
}

/// An option that hands each of its values to `take`, whose errors are bad usage.
CLI::Option* add_option(CLI::App& command, const std::string& name, const std::string& value, const std::string& help,
                        const std::function<void(const std::string&)>& take) {
  const auto take_all = [name, take](const CLI::results_t& values) {
    try {
      for (const std::string& text : values) take(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return command.add_option(name, take_all, help)->type_name(value);
}

template <class Value, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& value, const std::string& help,
                        Value& result, Parse parse) {
  return add_option(command, name, value, help, [&result, parse](const std::string& text) { result = parse(text); });
}

CLI::Option* add_path(CLI::App& command, const std::string& name, const std::string& value, const std::string& help,
                      std::string& path) {
  return add_option(command, name, value, help, [&path](const std::string& text) {
    if (text.empty()) fail("the name is empty");
    path = text;
  });
}

CLI::Option* add_json(CLI::App& command, Arguments& arguments) {
  return command.add_flag("--json", arguments.json, "Print one JSON object per line");
}

CLI::Option* add_names(CLI::App& command, const std::string& name, const std::string& help,
                       std::vector<std::string>& names) {
  return add_option(command, name, "A,B,...", help,
                    [&names](const std::string& text) {
                      const std::size_t start = text.find_first_not_of(' ');
                      if (start != std::string::npos)
                        names.push_back(text.substr(start, text.find_last_not_of(' ') + 1 - start));
                    })
      ->delimiter(',')
      ->take_all();
}

/// An option whose words stand for values.
template <class Value>
void add_choice(CLI::App& command, const std::string& name, const std::string& words, const std::string& help,
                std::optional<Value>& result, std::map<std::string, Value> choices) {
  add_option(command, name, words, help, [&result, words, choices](const std::string& text) {
    if (!choices.contains(text)) fail("\"{}\" is none of {}", text, words);
    result = choices.at(text);
  });
}

void add_table_options(CLI::App& command, DataOptions& table) {
  add_names(command, "--features", "A table's columns to learn from (default: all but identifiers and free text)",
            table.features);
  add_choice(command, "--separator", "comma|semicolon|tab|space",
             "Between a table's cells (default: told from the file)", table.format.separator,
             {{"comma", ','},
              {",", ','},
              {"semicolon", ';'},
              {";", ';'},
              {"tab", '\t'},
              {"\t", '\t'},
              {"space", ' '},
              {" ", ' '},
              {"|", '|'}});
  add_choice(command, "--decimal", "point|comma", "A table's decimal mark (default: told from the file)",
             table.format.decimal, {{"point", '.'}, {".", '.'}, {"comma", ','}, {",", ','}});
  add_choice(command, "--dates", "day-first|month-first", "What 01/02/2024 means (default: told from the file)",
             table.format.day_first, {{"day-first", true}, {"month-first", false}});
  add_choice(command, "--header", "yes|no", "Whether a table names its columns (default: told from the file)",
             table.format.has_header, {{"yes", true}, {"no", false}});
}

void add_data(CLI::App& command, Arguments& arguments) {
  add_path(command, "--data", "SOURCE", "mnist, fashion-mnist, a table, a folder of pictures, or an .npy or IDX file",
           arguments.data)
      ->required();
  add_table_options(command, arguments.table);
  add_parsed(command, "--pixels", "raw|scaled",
             "What a network from elsewhere takes: 0 to 255, or 0 to 1 (default: by its first nodes)",
             arguments.model.scale_pixels, parse_pixels);
  add_parsed(command, "--size", "N|HxW|DxHxW",
             "For a folder's pictures or volumes (default: the network's, or up to 64)", arguments.table.pictures.size,
             parse_picture_size);
  add_parsed(command, "--normalize", "none|data|imagenet|MEAN:DEVIATION",
             "What is taken out of each channel, for pixels from 0 to 1", arguments.model.normalization,
             Normalization::parse);
}

void add_target(CLI::App& command, Arguments& arguments) {
  add_path(command, "--target", "COLUMN|FILE",
           "A table's column, or an .npy or IDX file with a label or values for each row", arguments.target);
  DataOptions& table = arguments.table;
  add_names(command, "--categories", "Columns that hold categories, even if they look like numbers", table.categories);
  add_parsed(command, "--window", "N", "Makes the table a series, in which each answer sees N rows", table.window,
             parse_rows);
  add_parsed(command, "--horizon", "N", "How many rows after the window the target is taken (default 1)", table.horizon,
             parse_rows);
}

void add_threads(CLI::App& command, Arguments& arguments) {
  add_parsed(command, "--threads", "N|P%", "Workers, as a count or a share of the cores (default 100%)",
             arguments.device_options.threads, Threads::parse);
}

void add_device(CLI::App& command, Arguments& arguments) {
  add_path(command, "--device", "ID", "auto (the default), cpu, cuda[:N] or opencl[:N]: see `weft devices`",
           arguments.device);
  add_threads(command, arguments);
  command.add_flag("--tf32", arguments.device_options.tf32,
                   "Let large products on NVIDIA GPUs round to 10 bits, for speed");
}

void add_design_options(CLI::App& command, Arguments& arguments) {
  const auto take_variable = [&](const std::string& text) {
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos) fail("\"{}\" is not VARIABLE=VALUE, such as batch=8", text);
    arguments.variables[text.substr(0, sign)] = text.substr(sign + 1);
  };
  add_option(command, "--set", "VARIABLE=VALUE", "A value for a variable, or for a free size", take_variable)
      ->take_all();
  add_path(command, "--page", "NAME", "Which of the design's sets (default: the first)", arguments.page);
}

void add_weights(CLI::App& command, Arguments& arguments) {
  CLI::Option* weights =
      add_path(command, "--weights", "FILE",
               "The network's weights, by name, from a .pth, .pt, .safetensors or .npz file", arguments.weights);
  command.add_flag("--allow-mismatch", arguments.allow_mismatch, "Load the weights that fit, and list the others")
      ->needs(weights);
}

CLI::Option* add_layers(CLI::App& command, Arguments& arguments) {
  return add_option(command, "--layers", "WORDS",
                    "The network, such as \"conv:8:3 relu flatten dense:10\": see `weft ops`",
                    [&](const std::string& words) { arguments.layers = words; });
}

/// Those that decide what one training step computes.
void add_step_options(CLI::App& command, Arguments& arguments) {
  add_parsed(command, "--optimizer", "NAME", "sgd, momentum, adam (the default) or adamw", arguments.training.optimizer,
             optimizer_named);
  add_parsed(command, "--loss", "NAME",
             "mse, mae, huber, cross-entropy or binary-cross-entropy (default: by the targets)", arguments.model.loss,
             loss_named);
  add_parsed(command, "--dtype", "TYPE", "float32 (the default) or float64", arguments.model.dtype, parse_dtype);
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
  command.add_flag("--flip", arguments.model.flip, "Mirror half of the training pictures, left to right");
  add_parsed(command, "--shift", "N", "Move training pictures at random by up to N pixels", arguments.model.shift,
             parse_number<std::uint16_t>);
  add_option(command, "--seed", "N", "Decides the initial weights, split, order and dropout (default 0)",
             [&](const std::string& text) { arguments.model.seed = options.seed = parse_number<std::uint64_t>(text); });
}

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

void describe_test(CLI::App& command, Arguments& arguments) {
  add_path(command, "model", "FILE", "A trained model, an .onnx file, or a design with weights", arguments.file)
      ->required();
  add_data(command, arguments);
  add_target(command, arguments);
  add_weights(command, arguments);
  add_device(command, arguments);
  add_json(command, arguments);
  command.footer(R"(Examples:
  weft test digits.safetensors --data mnist
  weft test fit.safetensors --data x.npy --target y.npy --json)");
}

void describe_predict(CLI::App& command, Arguments& arguments) {
  add_path(command, "model", "FILE", "A trained model, an .onnx file, or a design with weights", arguments.file)
      ->required();
  add_data(command, arguments);
  add_path(command, "--out", "FILE", "A .csv or .npy file (default: CSV on standard output)", arguments.out);
  add_weights(command, arguments);
  add_device(command, arguments);
  command.footer(R"(Examples:
  weft predict digits.safetensors --data mnist
  weft predict fit.safetensors --data x.npy --out answers.npy)");
}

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

void describe_export(CLI::App& command, Arguments& arguments) {
  add_path(command, "file", "FILE", "A .safetensors model, a .weft design or an .onnx file", arguments.file)
      ->required();
  add_path(command, "--out", "PATH", "Where to write. Its ending tells the format", arguments.out)->required();
  add_design_options(command, arguments);
  add_weights(command, arguments);
  command.add_flag("--matrix", arguments.takes_matrix,
                   "A table model's ONNX file takes one matrix of raw rows, and not an input for each column");
  add_json(command, arguments);
  std::string formats = "Formats:\n";
  for (const ExportFormat& format : export_formats()) {
    formats += fmt::format("  NAME{:<7}{:<13}{}\n", format.ending, format.name, format.help);
  }
  command.footer(formats + R"(
Examples:
  weft export digits.safetensors --out digits.onnx
  weft export digits.safetensors --out digits/
  weft export filter.weft --set window=20 --out filter.onnx
  weft export net.onnx --out net.weft)");
}

void describe_inspect(CLI::App& command, Arguments& arguments) {
  add_path(
      command, "file", "FILE",
      "A .safetensors model, a .weft design, an .onnx file, a folder of pictures, or .pth, .npy, .npz or IDX arrays",
      arguments.file)
      ->required();
  command.add_flag("--design", arguments.print_design, "Print the design as a .weft file")
      ->excludes(add_json(command, arguments));
  command.footer(R"(Examples:
  weft inspect x.npy
  weft inspect digits.safetensors --design > digits.weft)");
}

void describe_ops(CLI::App& command, Arguments& arguments) {
  CLI::Option* name = add_path(command, "name", "NAME", "One operator to describe in full", arguments.operator_name);
  command.add_flag("--markdown", arguments.markdown, "Print the reference page")
      ->excludes(name, add_json(command, arguments));
}

void describe_studio(CLI::App& command, Arguments& arguments) {
  add_path(command, "file", "FILE", "A design, a model or an ONNX file to open, in the current folder", arguments.file);
  add_parsed(command, "--port", "N", "Where to listen; 0 takes a free port (default: 8642, or a free one)",
             arguments.port, parse_number<std::uint16_t>);
  command.add_flag("--no-browser", arguments.no_browser, "Only print the address");
  add_threads(command, arguments);
  command.footer(R"(Examples:
  weft studio
  weft studio net.onnx --port 9000 --no-browser)");
}

void describe_list(CLI::App& command, Arguments& arguments) { add_json(command, arguments); }

int run(const std::vector<std::string>& words) {
  CLI::App app("Weft trains neural networks and runs them.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1);
  // On Windows, a path that starts with a slash would be taken for an option.
  app.allow_windows_style_options(false);
  app.footer(R"(Example:
  weft train --data mnist --out digits.safetensors
  weft test digits.safetensors --data mnist

`weft COMMAND --help` lists a command's options.)");

  Arguments arguments;
  Command chosen = nullptr;
  const auto add_command = [&](const char* name, const char* help, auto describe, Command command) {
    CLI::App& parser = *app.add_subcommand(name, help)->footer("")->group("Commands");
    describe(parser, arguments);
    parser.callback([&chosen, command] { chosen = command; });
  };
  add_command("train", "Train a network and save it as a model", describe_train, run_train);
  add_command("test", "Score a model on rows with known targets", describe_test, run_test);
  add_command("predict", "Give a model's answer to each row", describe_predict, run_predict);
  add_command("run", "Run a design, an ONNX file or a model", describe_run, run_design);
  add_command("bench", "Time one call of a design, an ONNX file or a model", describe_bench, run_bench);
  add_command("export", "Save a model or a design as ONNX, C++, PyTorch weights or a design", describe_export,
              run_export);
  add_command("inspect", "Describe a model, a design, an ONNX file or arrays", describe_inspect, run_inspect);
  add_command("ops", "List the operators that designs and --layers can use", describe_ops, run_ops);
  add_command("devices", "List and test the CPU and the graphics adapters", describe_list, run_devices);
  add_command("studio", "Design, run and train in the browser", describe_studio, run_studio);

  const auto refuse = [](const std::exception& error) {
    tell(fmt::format("weft: {}\nAdd --help for the options and examples.\n", error.what()));
    return bad_usage;
  };
  try {
    // CLI11 takes them from the back.
    app.parse(std::vector(words.rbegin(), words.rend()));
    check_options(arguments.training);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return refuse(error);
  } catch (const Error& error) {
    return refuse(error);
  }
  if (chosen == nullptr) {
    tell(app.help());
    return bad_usage;
  }
  chosen(arguments);
  return done;
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** words) {
  try {
    weft::cli::prepare_streams();
    return weft::cli::run(weft::cli::words_of_command(count, words));
  } catch (const std::bad_alloc&) {
    weft::cli::tell("weft: out of memory: try a smaller --batch, network or data set\n");
  } catch (const std::exception& error) {
    weft::cli::tell(fmt::format("weft: {}\n", error.what()));
  }
  return weft::cli::failed;
}
