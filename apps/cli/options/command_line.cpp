#include "cli/options/command_line.h"

#include <sstream>

#include "cli/options/describe.h"
#include "cli/output.h"

namespace weft::cli {
namespace {

using Command = void (*)(const Arguments&);

/// What to say of the first word that should have named a command or an option, and does not.
std::optional<std::string> mistyped_name(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const CLI::App& parser = chosen.empty() || !app.remaining().empty() ? app : *chosen.front();
  std::vector<std::string> names;
  for (const std::string& word : parser.remaining()) {
    if (word == "--") break;
    if (word.starts_with('-')) {
      for (const CLI::Option* option : parser.get_options()) names.push_back(option->get_name());
      const std::string name = word.substr(0, word.find('='));
      return fmt::format("{} has no option \"{}\"{}", parser.get_name(), name, did_you_mean(name, names));
    }
    if (&parser == &app) {
      for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
      return fmt::format("unknown command \"{}\": choose from {}{}", word, fmt::join(names, ", "),
                         did_you_mean(word, names));
    }
  }
  return std::nullopt;
}

}  // namespace

ExitStatus run_command_line(std::vector<std::string> words) {
  CLI::App app("Weft trains neural networks and runs them.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1);
  // On Windows, a path that starts with a slash would be taken for an option.
  app.allow_windows_style_options(false);
  app.footer(R"(Examples:
  weft train --data mnist --out digits.safetensors
  weft test digits.safetensors --data mnist
  weft train --data sales.csv --target revenue --out sales.safetensors
  weft studio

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
  add_command("devices", "List and test the CPU and the graphics adapters", describe_devices, run_devices);
  add_command("studio", "Design, run and train in the browser", describe_studio, run_studio);

  const auto refuse = [](std::string_view cause) {
    tell(fmt::format("weft: {}\nAdd --help for the options and examples.\n", cause));
    return bad_usage;
  };
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  try {
    // CLI11 takes them from the back.
    app.parse(std::vector(words.rbegin(), words.rend()));
    check_options(arguments.training);
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app.exit(request, help);
    print(help.str());
    return done;
  } catch (const CLI::ParseError& error) {
    // A mistyped name comes first, since it may be why a required one is missing.
    return refuse(mistyped_name(app).value_or(error.what()));
  } catch (const Error& error) {
    return refuse(error.what());
  }
  if (chosen == nullptr) {
    tell(app.help());
    return bad_usage;
  }
  chosen(arguments);
  return done;
}

}  // namespace weft::cli
