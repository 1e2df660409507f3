#include "cli/as_rank.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "cli/output.h"
#include "core/fail.h"

namespace weft::cli {
namespace {

void share_cores(Threads& threads, const Ranks& ranks) {
  const int usable = Threads().workers();
  const int share = std::max(static_cast<int>(std::thread::hardware_concurrency()) / ranks.local_count(), 1);
  // Workers that wait for each other on one core are far slower than fewer would be.
  if (threads.workers() == usable) threads = Threads::count(std::min(usable, share));
  tell(fmt::format("{} ranks share each batch\n", ranks.count()));
  if (usable == 1 && share > 1) tell("Each may use only one core. If mpirun bound it there, add --bind-to none\n");
}

}  // namespace

void run_as_rank(Arguments arguments, void (*command)(const Arguments&)) {
  const Ranks ranks = arguments.training.ranks = Ranks::from_launcher();
  if (ranks.count() == 1) return command(arguments);
  set_silent(ranks.rank() > 0);
  share_cores(arguments.device_options.threads, ranks);
  try {
    command(arguments);
  } catch (const Interrupted&) {
    ranks.finish();
    throw;
  } catch (const std::exception& error) {
    // Most failures are common to all ranks. Rank 0 then tells of it, saves what it can and ends the others meanwhile.
    if (ranks.rank() > 0) std::this_thread::sleep_for(std::chrono::seconds(2));
    set_silent(false);
    tell(fmt::format("weft: rank {} of {}: {}\n", ranks.rank(), ranks.count(), error.what()));
    ranks.abort();
  }
  ranks.finish();
}

}  // namespace weft::cli
