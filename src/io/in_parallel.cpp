#include "io/in_parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <mutex>

namespace weft {

void in_parallel(Index count, int workers, const std::function<void(Index)>& work, const ReadingProgress& on_progress) {
  std::atomic<Index> next = 0;
  std::atomic<Index> done = 0;
  std::mutex failing;
  Index first_failed = count;
  std::exception_ptr error;
  const auto take_turns = [&](bool reports) {
    for (Index number = next++; number < count; number = next++) {
      try {
        work(number);
        if (const Index so_far = ++done; reports && so_far < count) on_progress(so_far, count);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failing);
        if (number < first_failed) error = std::current_exception();
        first_failed = std::min(first_failed, number);
      }
    }
  };
  {
    // A future waits for its thread as it is destroyed.
    std::vector<std::future<void>> helpers;
    while (std::ssize(helpers) + 1 < std::min<Index>(workers, count)) helpers.push_back(std::async(take_turns, false));
    take_turns(static_cast<bool>(on_progress));
  }
  if (error) std::rethrow_exception(error);
  if (on_progress) on_progress(count, count);
}

}  // namespace weft
