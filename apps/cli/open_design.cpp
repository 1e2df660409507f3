#include "cli/open_design.h"

#include "cli/files.h"
#include "cli/given_weights.h"
#include "weft/exchange/onnx_import.h"
#include "weft/exchange/trace.h"

namespace weft::cli {

WeightedDesign open_design(const std::filesystem::path& path) {
  require_network(path);
  if (names_design(path)) return load_design(path);
  if (has_extension(path, ".onnx")) return read_onnx(path);
  if (has_extension(path, ".safetensors")) return answering_design(load_model(path));
  fail("{} is not named as a design (.weft), a model (.safetensors) or an ONNX file (.onnx)", path.string());
}

}  // namespace weft::cli
