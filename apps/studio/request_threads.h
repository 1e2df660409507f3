#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace weft::studio {

/// Runs jobs on threads that start only when all are busy, since each thread keeps memory of its own.
class RequestThreads {
 public:
  /// Starts the first, or throws.
  explicit RequestThreads(std::size_t most);
  ~RequestThreads() { finish(); }
  RequestThreads(const RequestThreads&) = delete;
  RequestThreads& operator=(const RequestThreads&) = delete;

  /// If no thread is free and no more can start, it waits its turn.
  void add(std::function<void()> job);
  /// Waits until all jobs are done.
  void finish();

 private:
  void serve();

  const std::size_t most_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  std::size_t busy_ = 0;
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace weft::studio
