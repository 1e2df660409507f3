#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "backend/cpu/crowding.h"

namespace weft::cpu {

/// A team of threads, started when first needed. A worker that has to wait watches briefly, and then sleeps.
class Workers {
 public:
  class Job {
   public:
    virtual void work(int worker) noexcept = 0;

   protected:
    ~Job() = default;
  };

  explicit Workers(int count);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  int count() const { return count_; }
  /// Runs the job on `team` workers, of which the caller is number 0, and returns when all are done.
  void run(int team, Job& job);
  /// Whether the caller would now do better to take all of a job's shares itself.
  bool are_crowded_out() const { return crowding_.favours_one_thread(Crowding::Clock::now()); }
  /// For a job's worker to call: returns when all the others have.
  void barrier(int worker);

 private:
  /// A count that one thread raises and others wait for.
  class Progress {
   public:
    std::uint64_t value() const { return value_.load(std::memory_order_acquire); }
    void raise_to(std::uint64_t value);
    /// Spins for a few microseconds, and tells whether the count has got there.
    bool soon_reaches(std::uint64_t value) const;
    void sleep_until(std::uint64_t value);

   private:
    std::atomic<std::uint64_t> value_{0};
    std::atomic<int> sleepers_{0};
    std::mutex mutex_;
    std::condition_variable raised_;
  };

  /// One worker's state, with a cache line for each party that writes to it.
  struct Seat {
    /// Null tells a helper to leave.
    alignas(128) Job* job = nullptr;
    int team = 1;
    /// Goes to the number of the job's first barrier.
    Progress called;
    /// The number of the last barrier that it has come to. Numbers go on from job to job.
    alignas(128) Progress arrived;
    alignas(128) std::uint64_t next_barrier = 1;
    /// At barriers, since the first worker last took note.
    Crowding::Clock::duration waited{};
    std::thread thread;
  };

  void serve(Seat& seat, int worker);
  /// Gives the time that it took, unless that was a moment.
  Crowding::Clock::duration await(Progress& progress, std::uint64_t value, int owner) const;
  void note_core(int worker);
  void keep_apart(int worker);

  int count_;
  Crowding crowding_;
  std::vector<std::unique_ptr<Seat>> seats_;
  /// Where each worker was last seen. Empty if there are more workers than cores.
  std::vector<std::atomic<int>> cores_;
};

}  // namespace weft::cpu
