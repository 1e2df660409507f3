#pragma once

#include <filesystem>

#include "weft/tensor.h"

namespace weft {

/// Reads a file of bare little-endian elements, as one axis.
Tensor read_raw(const std::filesystem::path& path, DType type);

/// Saves the elements alone, atomically, in row-major order.
void write_raw(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace weft
