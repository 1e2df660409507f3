#include "cli/options/describe.h"

namespace weft::cli {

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

}  // namespace weft::cli
