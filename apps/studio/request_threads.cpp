#include "studio/request_threads.h"

#include <system_error>

namespace weft::studio {

RequestThreads::RequestThreads(std::size_t most) : most_(most) {
  threads_.reserve(most);
  threads_.emplace_back(&RequestThreads::serve, this);
}

void RequestThreads::add(std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(job));
  changed_.notify_one();
  if (busy_ + waiting_.size() <= threads_.size() || threads_.size() == most_) return;
  try {
    threads_.emplace_back(&RequestThreads::serve, this);
  } catch (const std::system_error&) {
    // Memory or threads have run short, and those that there are will get to it.
    return;
  }
}

void RequestThreads::finish() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void RequestThreads::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_ending_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::function<void()> job = std::move(waiting_.front());
    waiting_.pop_front();
    ++busy_;
    lock.unlock();
    job();
    lock.lock();
    --busy_;
  }
}

}  // namespace weft::studio
