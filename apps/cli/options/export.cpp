#include "weft/exchange/export.h"

#include "cli/options/describe.h"

namespace weft::cli {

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

}  // namespace weft::cli
