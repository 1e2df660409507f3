#pragma once

#include <functional>
#include <memory>

#include "backend/backend.h"
#include "compiler/shortcuts.h"

namespace weft::cpu {

/// Makes a program ready with the shortcuts that are set, and clears those that it has no use for.
using Loader =
    std::function<std::unique_ptr<Executable>(const ir::Program&, const std::vector<bool>& fixed, Shortcuts&)>;

/// Runs a program with all shortcuts while its numbers are finite, and otherwise by a plan with none, which is made
/// when it is first needed. A program that assigns cannot run twice, and keeps its shortcuts: training stops at a
/// number that is not finite in any case.
std::unique_ptr<Executable> load_guarded(const ir::Program& program, const std::vector<bool>& fixed_inputs,
                                         Loader load);

}  // namespace weft::cpu
