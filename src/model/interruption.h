#pragma once

#include <atomic>
#include <utility>

#include "core/fail.h"

namespace weft {

/// While one lives, the calling thread's networks throw once another thread has set the flag. They look before each
/// graph, and before each trip of a loop.
class Interruption {
 public:
  explicit Interruption(const std::atomic<bool>& flag) : outer_(std::exchange(flag_, &flag)) {}
  ~Interruption() { flag_ = outer_; }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  static void throw_if_due() {
    if (flag_ != nullptr && *flag_) fail("it was interrupted");
  }

 private:
  static inline thread_local const std::atomic<bool>* flag_ = nullptr;
  const std::atomic<bool>* outer_;
};

}  // namespace weft
