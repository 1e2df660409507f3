#pragma once

#include <string>
#include <vector>

#include "weft/model/runner.h"

namespace weft::cli {

/// What the values of `--input` give a set. A later one overrides an earlier one.
decltype(RunOptions::inputs) given_inputs(const std::vector<std::string>& texts, const DesignSet& set);

}  // namespace weft::cli
