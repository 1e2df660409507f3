#include "backend/cpu/workers.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <system_error>
#include <utility>

#include "core/fail.h"
#include "core/system.h"
#include "weft/device.h"

namespace weft::cpu {
namespace {

// Longer than the gap between two training steps, and short enough to cost an idle host nothing.
constexpr std::chrono::microseconds watch_time{200};

}  // namespace

void Workers::Progress::raise_to(std::uint64_t value) {
  // Streamed stores are not ordered by anything less.
  hwy::FlushStream();
  value_.store(value);
  if (sleepers_.load() == 0) return;
  // A sleeper that has looked at the count holds the lock until it sleeps.
  {
    const std::scoped_lock lock(mutex_);
  }
  raised_.notify_all();
}

bool Workers::Progress::soon_reaches(std::uint64_t value) const {
  for (int spin = 0; spin < 128; ++spin) {
    if (value_.load(std::memory_order_acquire) >= value) return true;
    hwy::Pause();
  }
  return false;
}

// Not `std::atomic::wait`, which yields first.
void Workers::Progress::sleep_until(std::uint64_t value) {
  std::unique_lock lock(mutex_);
  ++sleepers_;
  raised_.wait(lock, [&] { return value_.load() >= value; });
  --sleepers_;
}

Workers::Workers(int count) : count_(count), cores_(count > 1 && count <= usable_cores() ? count : 0) {
  seats_.push_back(std::make_unique<Seat>());
}

Workers::~Workers() {
  for (const auto& helper : std::span(seats_).subspan(1)) {
    helper->job = nullptr;
    helper->called.raise_to(seats_.front()->next_barrier);
    helper->thread.join();
  }
}

void Workers::run(int team, Job& job) {
  while (std::ssize(seats_) < team) {
    auto helper = std::make_unique<Seat>();
    const int worker = static_cast<int>(seats_.size());
    try {
      helper->thread = std::thread([this, own = helper.get(), worker] { serve(*own, worker); });
    } catch (const std::system_error& error) {
      fail("cannot start thread {} of {} ({}): ask for fewer threads", worker + 1, team, error.what());
    }
    seats_.push_back(std::move(helper));
  }
  note_core(0);
  const auto start = Crowding::Clock::now();
  for (const auto& seat : std::span(seats_).first(team)) {
    seat->job = &job;
    seat->team = team;
    seat->called.raise_to(seats_.front()->next_barrier);
  }
  job.work(0);
  barrier(0);
  const auto end = Crowding::Clock::now();
  // More workers than cores wait for each other by the caller's own choice.
  if (!cores_.empty()) crowding_.note_job(team, end - start, std::exchange(seats_.front()->waited, {}), end);
}

void Workers::barrier(int worker) {
  Seat& own = *seats_[worker];
  const std::uint64_t number = own.next_barrier++;
  own.arrived.raise_to(number);
  for (int other = 0; other < own.team; ++other) own.waited += await(seats_[other]->arrived, number, other);
}

/// Never yields: that hands the core to any other busy program for a whole time slice, while a sleeper that is woken
/// gets it back at once.
Crowding::Clock::duration Workers::await(Progress& progress, std::uint64_t value, int owner) const {
  if (progress.soon_reaches(value)) return {};
  const bool has_own_core = !cores_.empty() && cores_[owner].load(std::memory_order_relaxed) != current_core();
  const auto start = Crowding::Clock::now();
  while (!progress.soon_reaches(value)) {
    if (!has_own_core || Crowding::Clock::now() > start + watch_time) progress.sleep_until(value);
  }
  return Crowding::Clock::now() - start;
}

void Workers::note_core(int worker) {
  // Seldom written, so that the others keep it in their caches.
  if (const int core = current_core(); !cores_.empty() && cores_[worker].load(std::memory_order_relaxed) != core) {
    cores_[worker].store(core, std::memory_order_relaxed);
  }
}

/// The system tends to wake a thread on its waker's core, and can take a second to part two that take turns there,
/// while another core stands idle.
void Workers::keep_apart(int worker) {
  if (cores_.empty()) return;
  const int core = current_core();
  const auto is_here = [&](const std::atomic<int>& other) { return other.load(std::memory_order_relaxed) == core; };
  if (std::any_of(cores_.begin(), cores_.begin() + worker, is_here)) {
    std::array<int, Threads::most> taken;
    std::copy_n(cores_.begin(), worker, taken.begin());
    move_to_another_core(std::span(taken).first(worker));
  }
  note_core(worker);
}

void Workers::serve(Seat& seat, int worker) {
  while (true) {
    await(seat.called, seat.next_barrier, 0);
    if (seat.job == nullptr) return;
    seat.next_barrier = seat.called.value();
    keep_apart(worker);
    seat.job->work(worker);
    seat.arrived.raise_to(seat.next_barrier++);
  }
}

}  // namespace weft::cpu
