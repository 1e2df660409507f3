#pragma once

#include <filesystem>

#include "weft/nn/state.h"

namespace weft {

/// Throws unless the name ends in .csv, .tsv, .bin, .raw, .npy, .npz or .png.
void require_output_format(const std::filesystem::path& path);

/// Saves an array atomically, in the format that the name's extension tells.
void save_output(const std::filesystem::path& path, const NamedTensor& output);

}  // namespace weft
