#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/model/runner.h"

namespace weft {

/// What one node's kernels take in one run, with all of a loop's trips. A kernel that does several nodes' work counts
/// for one of them. The others show zeros, as does a node that needs no work, such as a reshape.
struct NodeProfile {
  /// Its graph's place among the active ones.
  std::size_t graph = 0;
  std::string id;
  std::string operator_name;
  /// The median, on the worker that takes longest.
  double seconds = 0;
  double flops = 0;
  /// The sizes of what its kernels read and write, wherever that lies.
  double bytes = 0;
};

struct Profile {
  /// The median of the whole run, which also waits at barriers, and reads the clock.
  double seconds = 0;
  std::vector<NodeProfile> nodes{};
};

/// Times the kernels of the same compiled programs that `run` uses, on the CPU, over `runs` runs or half a second.
Profile profile_runs(Runner& runner, std::optional<Index> runs = {});

}  // namespace weft
