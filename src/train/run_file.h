#pragma once

#include <filesystem>

#include "train/run_record.h"
#include "weft/io/safetensors.h"

// How a run lies in a safetensors file: beside its model in a checkpoint, or alone in an optimizer's file.
namespace weft {

/// The same tensors, under the names that they have in a file.
State named_for_file(const State& state);

void add_run(Safetensors& file, const RunRecord& record, const State& state);

/// All the file's tensors, in types that the device can take in.
State tensors_for(const Device& device, const Safetensors& file);

/// Fills `state`, and gives how many epochs lie behind it. Saved tensors that `state` lacks are skipped, unless they
/// are moments, which would then be of another optimizer or network.
Index load_optimizer(const std::filesystem::path& path, const Device& device, const State& state);

}  // namespace weft
