#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "weft/model/weighted_design.h"

// Weights that come in a file of their own.
namespace weft {

/// Whether the name ends in .pth, .pt, .ckpt or .bin.
bool names_pth(const std::filesystem::path& path);

/// The tensors of such a file from PyTorch, of an .npz file, or else of a safetensors file.
State read_weights(const std::filesystem::path& path);

/// Replaces a design's weights, as `assign_state` does. If it has none, they are those of the one active graph of
/// `set`, and any that are allowed to be missing are drawn from the calling thread's generator.
std::vector<std::string> give_weights(WeightedDesign& weighted, const State& given, LoadOptions options = {},
                                      std::string_view set = {}, const TextMap& variables = {});

}  // namespace weft
