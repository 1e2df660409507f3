#pragma once

#include <filesystem>

#include "weft/nn/state.h"

namespace weft {

/// Reads what NumPy's `savez` and `savez_compressed` write, in the file's order.
State read_npz(const std::filesystem::path& path);

/// Saves atomically and uncompressed. The same arrays always give the same bytes.
void write_npz(const std::filesystem::path& path, const State& arrays);

}  // namespace weft
