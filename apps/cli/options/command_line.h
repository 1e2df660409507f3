#pragma once

#include "cli/commands.h"

namespace weft::cli {

enum ExitStatus : int { done = 0, failed = 1, bad_usage = 2 };

/// Reads the words after the program's name, and runs the command that they ask for.
ExitStatus run_command_line(std::vector<std::string> words);

}  // namespace weft::cli
