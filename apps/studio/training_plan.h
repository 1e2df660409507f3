#pragma once

#include "cli/commands.h"
#include "studio/api.h"

namespace weft::studio {

/// One `weft train`: its arguments, and the command that spells them.
struct TrainingPlan {
  /// `settings` is the client's `TrainingSettings`. A picture's rows are arrays in `folder`. Throws on a bad value.
  TrainingPlan(const Json& settings, const fs::path& folder, const fs::path& network, const fs::path& out);

  cli::Arguments arguments;
  /// For a POSIX shell.
  std::string command;

 private:
  void add(std::string_view option, const std::string& value);
};

constexpr const char* picture_inputs = "positions.npy";
constexpr const char* picture_targets = "colours.npy";

}  // namespace weft::studio
