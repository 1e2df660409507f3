#include "cli/options/describe.h"

namespace weft::cli {

void describe_ops(CLI::App& command, Arguments& arguments) {
  CLI::Option* name = add_path(command, "name", "NAME", "One operator to describe in full", arguments.operator_name);
  command.add_flag("--markdown", arguments.markdown, "Print the reference page")
      ->excludes(name, add_json(command, arguments));
  command.footer(R"(Examples:
  weft ops
  weft ops conv)");
}

void describe_devices(CLI::App& command, Arguments& arguments) {
  add_json(command, arguments);
  command.footer(R"(Examples:
  weft devices
  weft devices --json)");
}

}  // namespace weft::cli
