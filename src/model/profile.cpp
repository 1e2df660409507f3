#include "weft/model/profile.h"

#include <algorithm>
#include <chrono>

#include "core/fail.h"
#include "core/ledger.h"
#include "core/median.h"
#include "model/draft.h"

namespace weft {

Profile profile_runs(Runner& runner, std::optional<Index> runs) {
  using Clock = std::chrono::steady_clock;
  constexpr Index least_runs = 3;
  constexpr Index most_runs = 1000;
  if (runs && (*runs < 1 || *runs > most_runs)) fail("a profile takes from 1 to {} runs, not {}", most_runs, *runs);
  // This one compiles.
  for (const NamedTensor& output : runner.run()) {
    if (!output.tensor.device().is_host()) fail("only the CPU's kernels can be profiled, not a GPU's");
  }

  Profile profile;
  std::vector<Origin> origins;
  const std::vector<const Graph*> graphs = runner.graphs();
  for (std::size_t place = 0; place < graphs.size(); ++place) {
    for_each_node(*graphs[place], [&](const Graph::Node& node) {
      profile.nodes.push_back({place, node.id, node.operator_name});
      origins.push_back(&node);
    });
  }

  std::vector<std::vector<double>> node_times(origins.size());
  std::vector<double> times;
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(500);
  for (Index run = 0; run < runs.value_or(most_runs) && (runs || run < least_runs || Clock::now() < end); ++run) {
    Ledger ledger;
    const Clock::time_point start = Clock::now();
    runner.run();
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    for (std::size_t place = 0; place < origins.size(); ++place) {
      const Expense expense = ledger.expense_of(origins[place]);
      node_times[place].push_back(expense.seconds);
      profile.nodes[place].flops = expense.flops;
      profile.nodes[place].bytes = expense.bytes;
    }
  }
  profile.seconds = median_of(times);
  for (std::size_t place = 0; place < origins.size(); ++place)
    profile.nodes[place].seconds = median_of(node_times[place]);
  return profile;
}

}  // namespace weft
