#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "weft/model/runner.h"

// What `weft run` makes of `--input` and `--out`.
namespace weft {

/// Each text is NAME=FILE, a file for the only input, an .npz file of named arrays, or "random". A later one overrides
/// an earlier one. `on_note` hears of arrays that are left out.
decltype(RunOptions::inputs) given_inputs(const std::vector<std::string>& texts, const DesignSet& set,
                                          const std::function<void(const std::string&)>& on_note = {});

/// Throws unless `out` can hold the runner's outputs, and is none of the files that it or `input_texts` reads.
void require_outputs_fit(const std::filesystem::path& out, const Runner& runner,
                         const std::vector<std::string>& input_texts = {});

/// Saves all the outputs in an .npz file, or the only one in another format of `save_output`.
void save_outputs(const std::filesystem::path& out, const State& outputs);

}  // namespace weft
