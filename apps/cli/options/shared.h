#pragma once

#include "cli/commands.h"
#include "cli/options/values.h"

namespace weft::cli {

// The groups of options that several commands take.

CLI::Option* add_json(CLI::App& command, Arguments& arguments);
void add_data(CLI::App& command, Arguments& arguments);
void add_target(CLI::App& command, Arguments& arguments);
void add_threads(CLI::App& command, Arguments& arguments);
void add_device(CLI::App& command, Arguments& arguments);
void add_design_options(CLI::App& command, Arguments& arguments);
void add_weights(CLI::App& command, Arguments& arguments);
CLI::Option* add_layers(CLI::App& command, Arguments& arguments);
/// Those that decide what one training step computes.
void add_step_options(CLI::App& command, Arguments& arguments);

}  // namespace weft::cli
