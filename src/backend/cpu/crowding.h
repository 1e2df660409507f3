#pragma once

#include <algorithm>
#include <chrono>

namespace weft::cpu {

/// Notices when other programs hold the cores, so that a team spends its time waiting for members that are not running
/// and one thread would be faster. That changes who does each share of a job, and so no result.
class Crowding {
 public:
  using Clock = std::chrono::steady_clock;

  /// Records a job that ended `now`, and how much of its length the first worker waited for the others.
  void note_job(int team, Clock::duration length, Clock::duration waited, Clock::time_point now) {
    together_ += length;
    alone_ += (length - waited) * team;
    if (together_ < shortest_trial) return;
    lost_trials_ = 5 * alone_ < 4 * together_ ? std::min(lost_trials_ + 1, most_lost_trials) : 0;
    // One lost trial may be chance. After more, ever less of the time goes to trying again.
    if (lost_trials_ > 1) next_trial_ = now + std::min(together_, longest_trial) * (1 << (lost_trials_ - 1));
    together_ = alone_ = {};
  }

  bool favours_one_thread(Clock::time_point now) const { return now < next_trial_; }

 private:
  /// Several of the system's time slices.
  static constexpr Clock::duration shortest_trial = std::chrono::milliseconds(20);
  static constexpr Clock::duration longest_trial = std::chrono::milliseconds(60);
  static constexpr int most_lost_trials = 5;

  /// What this trial's jobs took, and about what they would have taken one thread.
  Clock::duration together_{}, alone_{};
  int lost_trials_ = 0;
  Clock::time_point next_trial_;
};

}  // namespace weft::cpu
