#pragma once

#include "weft/io/safetensors.h"
#include "weft/model/model.h"

namespace weft {

/// A checkpoint keeps its run in the metadata under this key, and in tensors whose names start with it and a slash.
constexpr const char* run_key = "weft.run";

/// What `save_model` would write to `path`.
Safetensors contents_of(const Model& model, const std::filesystem::path& path);

/// A model's own file, whatever its name.
Model read_model(const std::filesystem::path& path);

/// The model's own tensors in a file.
State weights_in(const Safetensors& file);

}  // namespace weft
