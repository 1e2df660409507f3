#pragma once

#include <chrono>
#include <future>

namespace weft::fuzz {

/// Calls `stop` if it lives for long. A loop may take millions of trips and still be within its limit.
class Watchdog {
 public:
  template <class Stop>
  explicit Watchdog(Stop stop) {
    watcher_ = std::async(std::launch::async, [stop, ended = ended_.get_future()] {
      if (ended.wait_for(std::chrono::milliseconds(500)) == std::future_status::timeout) stop();
    });
  }
  ~Watchdog() { ended_.set_value(); }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

 private:
  std::promise<void> ended_;
  std::future<void> watcher_;
};

}  // namespace weft::fuzz
