#include "cli/options/describe.h"

namespace weft::cli {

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

}  // namespace weft::cli
