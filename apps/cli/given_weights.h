#pragma once

#include "cli/commands.h"
#include "weft/model/weighted_design.h"

namespace weft::cli {

/// Throws, with the way out, if the file that should hold a network is PyTorch's.
void require_network(const std::filesystem::path& path);

// Each loads the file that `--weights` names, if it names one, and tells what `--allow-mismatch` let pass.

void load_given_weights(const Model& model, const Arguments& arguments);
void load_given_weights(WeightedDesign& weighted, const Arguments& arguments);

}  // namespace weft::cli
