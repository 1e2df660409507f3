#include <fmt/format.h>

#include "exchange/project_names.h"
#include "exchange/project_parts.h"

namespace weft::project {
namespace {

constexpr std::string_view cmake_lists = R"(cmake_minimum_required(VERSION 3.22)
project(@NAME@ LANGUAGES CXX)

find_package(weft REQUIRED)

add_executable(@NAME@ main.cpp design.cpp)
set_target_properties(@NAME@ PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
target_link_libraries(@NAME@ PRIVATE weft::weft)
# Where the program finds its weights and data.
target_compile_definitions(@NAME@ PRIVATE "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
)";

constexpr std::string_view cmake_learning = R"(
# Weft looks for MNIST in the folder share beside a program's bin.
file(CREATE_LINK "${weft_DIR}/../../../share" "${PROJECT_BINARY_DIR}/share" RESULT linked SYMBOLIC)
)";

constexpr std::string_view learning_includes = R"(#include <weft/data/load.h>
#include <weft/model/answers.h>
#include <weft/train/new_model.h>
#include <weft/train/train.h>
)";

constexpr std::string_view running_includes = R"code(#include <weft/io/safetensors.h>
#include <weft/model/run_files.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "design.h"

#ifndef PROJECT_FOLDER
#define PROJECT_FOLDER "."
#endif

namespace {

const std::filesystem::path folder = PROJECT_FOLDER;

constexpr const char* usage = R"(Usage:
  @NAME@ [run] [--input [NAME=]FILE]... [--out FILE] [--runs N] [--page SET] [--set NAME=VALUE]... [--seed N]
)code";

constexpr std::string_view learning_usage =
    R"(  @NAME@ train --data DATA [--target COLUMN|FILE] [--window N] [--epochs N] [--batch N] [--lr RATE]
      [--set NAME=VALUE]... [--seed N] --out MODEL.safetensors
  @NAME@ predict --data DATA [--model MODEL.safetensors] [--out FILE]
)";

constexpr std::string_view running_code = R"code(Each takes --device cpu|cuda|opencl.
)";

/// The options of one command, each with a value.
class Arguments {
 public:
  Arguments(const std::vector<std::string>& words, const std::vector<std::string>& known) {
    for (std::size_t at = 0; at < words.size(); at += 2) {
      if (std::ranges::count(known, words[at]) == 0) throw weft::Error("unknown option " + words[at] + '\n' + usage);
      if (at + 1 == words.size()) throw weft::Error(words[at] + " needs a value");
      values_[words[at]].push_back(words[at + 1]);
    }
  }

  bool has(const std::string& option) const { return values_.contains(option); }
  std::vector<std::string> all(const std::string& option) const {
    return has(option) ? values_.at(option) : std::vector<std::string>();
  }
  std::string text(const std::string& option) const {
    if (!has(option)) throw weft::Error(option + " is needed");
    return values_.at(option).back();
  }
  template <class Number = weft::Index>
  std::optional<Number> number(const std::string& option) const {
    if (!has(option)) return std::nullopt;
    std::istringstream digits(text(option));
    Number value = 0;
    if (!(digits >> value) || !digits.eof()) throw weft::Error(option + " takes a number, not " + text(option));
    return value;
  }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

void tell(const std::string& note) { std::cerr << note << '\n'; }

weft::Device device_for(const Arguments& arguments) {
  return weft::choose_device(arguments.has("--device") ? arguments.text("--device") : "cpu", {}).device;
}

weft::WeightedDesign design_with_weights() {
  weft::WeightedDesign weighted{make_design()};
  if (weighted.design.weights.empty()) return weighted;
  const weft::Safetensors file = weft::read_safetensors(folder / weighted.design.weights);
  for (const auto& [name, tensor] : file.tensors) weighted.weights.push_back({name, tensor});
  return weighted;
}

weft::RunOptions options_from(const Arguments& arguments) {
  weft::RunOptions options = arguments.has("--page") ? weft::RunOptions{.set = arguments.text("--page")} : default_options();
  options.file = folder / "design.cpp";
  options.seed = arguments.number<std::uint64_t>("--seed").value_or(0);
  for (const std::string& setting : arguments.all("--set")) {
    const std::size_t sign = setting.find('=');
    if (sign == std::string::npos) throw weft::Error("--set takes NAME=VALUE, not " + setting);
    options.variables[setting.substr(0, sign)] = setting.substr(sign + 1);
  }
  return options;
}

void run(const std::vector<std::string>& words) {
  const Arguments arguments(words, {"--input", "--out", "--runs", "--page", "--set", "--seed", "--device"});
  const weft::WeightedDesign weighted = design_with_weights();
  weft::RunOptions options = options_from(arguments);
  options.inputs = weft::given_inputs(arguments.all("--input"), weighted.design.set_named(options.set), tell);
  weft::Runner runner(weighted, options);
  std::ranges::for_each(runner.notes(), tell);
  if (arguments.has("--out")) weft::require_outputs_fit(arguments.text("--out"), runner, arguments.all("--input"));
  runner.to(device_for(arguments));

  // Buffers carry their values from one run to the next.
  for (weft::Index left = arguments.number("--runs").value_or(1); left > 1; --left) runner.run();
  const weft::State outputs = runner.run();

  if (arguments.has("--out")) return weft::save_outputs(arguments.text("--out"), outputs);
  const weft::TextMap files = runner.save(outputs);
  for (const auto& [name, tensor] : outputs) {
    if (files.contains(name)) {
      tell("Saved " + name + " in " + files.at(name));
    } else {
      std::cout << name << ": " << name_of(tensor.dtype()) << ' ' << to_string(tensor.shape()) << '\n' << tensor << '\n';
    }
  }
}

)code";

constexpr std::string_view graph_code = R"(weft::Graph graph_for(const Arguments& arguments) {
  const weft::RunOptions options = options_from(arguments);
  return weft::sole_graph(make_design().set_named(options.set), options.variables);
}

)";

constexpr std::string_view weights_code = R"(weft::State weights_for(const weft::Graph& graph) {
  const weft::WeightedDesign weighted = design_with_weights();
  return weighted.weights_of(weighted.design.set_named(default_options().set), graph);
}

)";

/// The code that depends on where the network's weights come from.
struct Beginning {
  /// Defines `data_options` and `exported_model`.
  std::string_view functions;
  std::string_view model_to_train;
};

constexpr Beginning trained_model{R"(weft::Model trained_model(const Arguments& arguments) {
  const weft::Graph graph = graph_for(arguments);
  return weft::Model(graph, make_task(), weights_for(graph));
}

/// The model knows its columns and its pictures' size.
weft::DataOptions data_options(const Arguments& arguments) {
  weft::DataOptions options;
  options.model = trained_model(arguments);
  return options;
}

weft::Model exported_model(const Arguments& arguments, const weft::Dataset& /*data*/) {
  return trained_model(arguments);
}

)",
                                  "weft::continued_model(exported_model(arguments, data), data, setup)"};

constexpr Beginning stored_weights{
    R"(/// The weights were trained elsewhere, so a table's numbers are taken as they stand.
weft::DataOptions data_options(const Arguments& arguments) {
  weft::DataOptions options;
  options.plain = true;
  options.pictures.input = graph_for(arguments).inputs.front().shape;
  return options;
}

weft::Model exported_model(const Arguments& arguments, const weft::Dataset& data) {
  const weft::Graph graph = graph_for(arguments);
  return weft::pretrained_model(graph, weights_for(graph), data, {.on_note = tell});
}

)",
    trained_model.model_to_train};

constexpr Beginning random_weights{R"(weft::DataOptions data_options(const Arguments& arguments) {
  weft::DataOptions options;
  options.pictures.input = graph_for(arguments).inputs.front().shape;
  return options;
}

weft::Model exported_model(const Arguments& /*arguments*/, const weft::Dataset& /*data*/) {
  throw weft::Error("the design has no weights: train it, and give the result as --model");
}

)",
                                   "weft::new_model(graph_for(arguments), data, setup)"};

constexpr std::string_view learning_code = R"(/// Throws if --out would replace a file that the command reads.
void require_new_out(const Arguments& arguments) {{
  if (!arguments.has("--out")) return;
  for (const char* option : {{"--data", "--target", "--model"}}) {{
    std::error_code absent;
    if (arguments.has(option) && std::filesystem::equivalent(arguments.text(option), arguments.text("--out"), absent)) {{
      throw weft::Error(std::string("--out would destroy the file of ") + option);
    }}
  }}
}}

void train(const std::vector<std::string>& words) {{
  const Arguments arguments(
      words, {{"--data", "--target", "--window", "--epochs", "--batch", "--lr", "--set", "--seed", "--out", "--device"}});
  require_new_out(arguments);
  weft::TrainOptions options;
  options.epochs = arguments.number("--epochs");
  options.batch = arguments.number("--batch").value_or(options.batch);
  options.learning_rate = arguments.number<double>("--lr");
  options.seed = options_from(arguments).seed;
  options.out = arguments.text("--out");
  if (options.out.filename() == "weights.safetensors") throw weft::Error("that name is kept for the exported weights");

  weft::DataOptions reading = data_options(arguments);
  if (arguments.has("--target")) reading.target = arguments.text("--target");
  reading.window = arguments.number("--window");
  reading.on_note = tell;
  const weft::Dataset data = weft::load_data(arguments.text("--data"), reading);
  const weft::ModelOptions setup{{.seed = options.seed, .on_note = tell}};
  weft::Model model = {};
  model.to(device_for(arguments));

  const auto report = [](const weft::EpochReport& epoch) {{
    std::cerr << "epoch " << epoch.epoch << ": loss " << epoch.loss;
    if (const auto& score = epoch.validation) {{
      std::cerr << (score->is_accuracy ? ", validation accuracy " : ", validation error ") << score->value;
    }}
    std::cerr << '\n';
  }};
  weft::train(model, data, options, {{.on_epoch = report, .on_note = tell}});
  tell("Saved " + options.out.string());
}}

void predict(const std::vector<std::string>& words) {{
  const Arguments arguments(words, {{"--data", "--model", "--out", "--device"}});
  require_new_out(arguments);
  weft::DataOptions reading = arguments.has("--model") ? weft::DataOptions() : data_options(arguments);
  if (arguments.has("--model")) reading.model = weft::load_model(arguments.text("--model"));
  reading.needs_targets = false;
  reading.part = weft::DataPart::test;
  reading.on_note = tell;
  const weft::Dataset data = weft::load_data(arguments.text("--data"), reading);
  const weft::Model model = reading.model ? *reading.model : exported_model(arguments, data);
  model.to(device_for(arguments));

  const weft::Tensor answers = weft::predict(model, data);
  weft::TimeOfRow time_of;
  if (data.series) time_of = [&](weft::Index window) {{ return data.series->time_of(data.series->last_row(window)); }};
  if (arguments.has("--out")) {{
    weft::save_answers(arguments.text("--out"), model.task(), answers, time_of, data.files);
  }} else {{
    weft::format_answers(model.task(), answers, [](std::string_view text) {{ std::cout << text; }}, time_of, data.files);
  }}
}}

)";

constexpr std::string_view learning_commands = R"( else if (command == "train") {
      train(rest);
    } else if (command == "predict") {
      predict(rest);
    })";

constexpr std::string_view main_code = R"(}}  // namespace

int main(int count, char** texts) {{
  const std::vector<std::string> words(texts + 1, texts + count);
  const std::string command = words.empty() ? "" : words.front();
  const std::vector<std::string> rest(words.begin() + (words.empty() ? 0 : 1), words.end());
  try {{
    if (command == "--help") {{
      std::cout << usage;
    }}{} else {{
      run(command == "run" ? rest : words);
    }}
  }} catch (const std::exception& error) {{
    std::cerr << "@NAME@: " << error.what() << '\n';
    return 1;
  }}
}}
)";

std::string learning_functions(const Project& project) {
  const bool has_weights = !project.design.weights.empty();
  const Beginning& beginning = project.task ? trained_model : has_weights ? stored_weights : random_weights;
  return fmt::format("{}{}{}{}", graph_code, has_weights ? weights_code : "", beginning.functions,
                     fmt::format(learning_code, beginning.model_to_train));
}

}  // namespace

void write_program(const Project& project, Folder& folder) {
  const auto if_trainable = [&](std::string_view text) { return project.is_trainable ? text : ""; };
  const std::string code = fmt::format(
      "{}{}{}{}{}{}", if_trainable(learning_includes), running_includes, if_trainable(learning_usage), running_code,
      if_trainable(learning_functions(project)), fmt::format(main_code, if_trainable(learning_commands)));
  folder.write("main.cpp", with_name(code, project.name));
  folder.write("CMakeLists.txt", with_name(cmake_lists, project.name).append(if_trainable(cmake_learning)));
}

}  // namespace weft::project
