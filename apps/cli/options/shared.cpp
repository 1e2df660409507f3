#include "cli/options/shared.h"
#include "cli/table_format.h"

namespace weft::cli {
namespace {

Index parse_rows(std::string_view text) {
  const auto rows = parse_number<Index>(text);
  if (rows < 1) fail("there must be at least one row, not {}", rows);
  return rows;
}

void add_table_options(CLI::App& command, DataOptions& table) {
  add_names(command, "--features", "A table's columns to learn from (default: all but identifiers and free text)",
            table.features);
  for (const FormatOption& option : format_options()) {
    add_option(command, "--" + option.name, fmt::format("{}", fmt::join(option.words, "|")),
               option.help + " (default: told from the file)",
               [&](const std::string& word) { option.choose(table.format, word); });
  }
}

}  // namespace

CLI::Option* add_json(CLI::App& command, Arguments& arguments) {
  return command.add_flag("--json", arguments.json, "Print one JSON object per line");
}

void add_data(CLI::App& command, Arguments& arguments) {
  add_path(command, "--data", "SOURCE", "mnist, fashion-mnist, a table, a folder of pictures, or an .npy or IDX file",
           arguments.data)
      ->required();
  add_table_options(command, arguments.table);
  add_choice(command, "--pixels", "raw|scaled",
             "What a network from elsewhere takes: 0 to 255, or 0 to 1 (default: by its first nodes)",
             arguments.model.scale_pixels, {{"raw", false}, {"scaled", true}});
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

void add_step_options(CLI::App& command, Arguments& arguments) {
  add_parsed(command, "--optimizer", "NAME", "sgd, momentum, adam (the default) or adamw", arguments.training.optimizer,
             optimizer_named);
  add_parsed(command, "--loss", "NAME",
             "mse, mae, huber, cross-entropy or binary-cross-entropy (default: by the targets)", arguments.model.loss,
             loss_named);
  add_choice(command, "--dtype", "float32|float64", "What the network computes in (default: its own, float32 at first)",
             arguments.model.dtype, {{"float32", DType::float32}, {"float64", DType::float64}});
}

}  // namespace weft::cli
