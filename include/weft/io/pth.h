#pragma once

#include <filesystem>

#include "weft/nn/state.h"

namespace weft {

/// Reads the state dict in what `torch.save` wrote, as data: nothing that the file names is run. bfloat16 becomes
/// float32, and tensors that share a storage there share it here. A checkpoint's wrapper and the prefixes that
/// `DataParallel` and `torch.compile` add are taken off. Throws on a pickled module and on TorchScript.
State read_pth(const std::filesystem::path& path);

/// Saves atomically what `torch.load(path, weights_only=True)` reads. The same tensors always give the same bytes.
void write_pth(const std::filesystem::path& path, const State& tensors);

}  // namespace weft
