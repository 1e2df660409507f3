#include "weft/model/weights_file.h"

#include "model/context.h"
#include "model/extension.h"
#include "model/model_file.h"
#include "weft/io/npz.h"
#include "weft/io/pth.h"
#include "weft/model/network.h"

namespace weft {

bool names_pth(const std::filesystem::path& path) {
  return std::ranges::any_of(std::array{".pth", ".pt", ".ckpt", ".bin"},
                             [&](std::string_view extension) { return has_extension(path, extension); });
}

State read_weights(const std::filesystem::path& path) {
  if (names_pth(path)) return read_pth(path);
  return has_extension(path, ".npz") ? read_npz(path) : weights_in(read_safetensors(path));
}

std::vector<std::string> give_weights(WeightedDesign& weighted, const State& given, LoadOptions options,
                                      std::string_view set, const TextMap& variables) {
  const DeviceScope on_host(host_device());
  State own;
  // Others may hold the design's tensors.
  for (const auto& [name, tensor] : weighted.weights) own.push_back({name, tensor.detached().clone()});
  if (own.empty()) {
    const DesignSet& chosen = weighted.design.set_named(set);
    for (const auto& [name, tensor] : Network(sole_graph(chosen, variables)).state())
      own.push_back({name, tensor.detached()});
  }
  std::vector<std::string> mismatches = assign_state(own, given, options);
  weighted.weights = std::move(own);
  return mismatches;
}

}  // namespace weft
