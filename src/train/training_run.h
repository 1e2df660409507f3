#pragma once

#include <chrono>

#include "data/split.h"
#include "train/checkpoint.h"
#include "train/run_scopes.h"
#include "train/scorer.h"
#include "train/snapshot.h"
#include "train/training_step.h"

namespace weft {

/// Enough for about 2,500 steps.
Index default_epochs(Index steps_per_epoch);

/// The epochs of one call of `train`, whose arguments must outlive it.
class TrainingRun {
 public:
  TrainingRun(const Model& model, const Examples& examples, const RowSplit& split, Shuffler& shuffler,
              Checkpoint& checkpoint, const TrainOptions& options, const TrainingObserver& observer);

  /// Leaves the model with the weights that the result describes.
  TrainingResult run(const RunIdentity& identity);

 private:
  using Clock = std::chrono::steady_clock;

  /// The tensors that the run's course depends on, beside the model's.
  State state() const;
  /// The part of it that a later run may take over.
  State optimizer_state() const;
  void save_optimizer() const;
  void resume();
  /// Gives the other ranks rank 0's run, which may have been resumed.
  void join_ranks();
  void note(const std::string& text) const;

  EpochReport run_epoch();
  EpochReport train_epoch();
  /// A step may take microseconds, so the schedule gets a turn only between stretches.
  void take_stretch();
  /// Asks the observer whether to go on, and saves the checkpoint if it is time.
  void pause();
  void rank_epoch(const Score& validation);
  bool is_out_of_patience() const;
  [[noreturn]] void give_up(const NonFiniteError& error);

  std::optional<Score> validate() const;
  /// Throws unless the weights give a finite loss.
  void vouch_for_weights();
  Index rows_at(Index step) const;
  double share_at(Index step) const;

  const Model& model_;
  const RowSplit& split_;
  Shuffler& shuffler_;
  Checkpoint& checkpoint_;
  const TrainOptions& options_;
  const TrainingObserver& observer_;
  ScheduledOptimizer optimizer_;
  RunModes modes_;
  EpochOrder order_;
  Index epochs_;
  Objective objective_;
  Scorer scorer_;
  TrainingStep step_;
  Snapshot last_good_;
  /// Absent without validation rows.
  std::optional<Snapshot> best_;
  /// Absent until an epoch of this call has been the best.
  std::optional<Score> best_score_;
  RunRecord record_;
  Index stretches_ahead_ = 1;
  bool stopped_ = false;
};

}  // namespace weft
