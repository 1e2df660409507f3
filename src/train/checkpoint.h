#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "train/run_record.h"

namespace weft {

/// The file that stands beside a run's output while it trains: a model, with all else that the run needs to go on.
class Checkpoint {
 public:
  /// Throws if it could not be written, and clears away what killed runs left half written.
  /// An `out` that is empty, a pipe or a device has no checkpoint.
  explicit Checkpoint(const std::filesystem::path& out);

  /// Empty if there is none.
  const std::filesystem::path& path() const { return path_; }
  /// Whether a file stands there, of this run or of another.
  bool exists() const;
  /// Whether this run has been saved or loaded.
  bool is_saved() const { return due_.has_value(); }
  /// Whether the last save is old enough to be replaced.
  bool is_stale() const { return due_ && Clock::now() >= *due_; }

  /// `state` holds the run's tensors that are not the model's.
  void require_room(const Model& model, const State& state) const;
  void save(const Model& model, const RunRecord& record, const State& state);
  /// For a run that cannot go on.
  void save_weights(const Model& model) const;
  /// Fills the model's weights and `state`. Throws, naming what differs, if the file holds another run.
  RunRecord load(const Model& model, const RunIdentity& identity, const State& state);
  void remove() const;

 private:
  using Clock = std::chrono::steady_clock;

  void wait_after(Clock::time_point start);

  std::filesystem::path path_;
  std::optional<Clock::time_point> due_;
};

}  // namespace weft
