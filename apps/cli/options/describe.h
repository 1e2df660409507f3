#pragma once

#include "cli/options/shared.h"

namespace weft::cli {

// Each gives a command its options and its examples.

void describe_train(CLI::App& command, Arguments& arguments);
void describe_test(CLI::App& command, Arguments& arguments);
void describe_predict(CLI::App& command, Arguments& arguments);
void describe_run(CLI::App& command, Arguments& arguments);
void describe_bench(CLI::App& command, Arguments& arguments);
void describe_export(CLI::App& command, Arguments& arguments);
void describe_inspect(CLI::App& command, Arguments& arguments);
void describe_ops(CLI::App& command, Arguments& arguments);
void describe_devices(CLI::App& command, Arguments& arguments);
void describe_studio(CLI::App& command, Arguments& arguments);

}  // namespace weft::cli
