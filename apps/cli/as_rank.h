#pragma once

#include "cli/commands.h"

namespace weft::cli {

/// Runs a command as one of the ranks that `mpirun` started, if it did. Only rank 0 prints, and a failure ends all.
void run_as_rank(Arguments arguments, void (*command)(const Arguments&));

}  // namespace weft::cli
