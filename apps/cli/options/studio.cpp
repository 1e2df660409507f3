#include "cli/options/describe.h"

namespace weft::cli {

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

}  // namespace weft::cli
