#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "studio/training_plan.h"
#include "studio/training_record.h"

namespace weft::studio {

class Devices;

/// One training run, on a thread of its own. Its folder holds its design, its record and its models.
class Training {
 public:
  /// A record that says that it is under way is of a server that has ended.
  Training(fs::path folder, TrainingRecord record);
  /// Stops it, and waits until its model is saved.
  ~Training();
  Training(const Training&) = delete;
  Training& operator=(const Training&) = delete;

  /// Ends a pause. If it has ended, it trains its last model with that one's optimizer, or else its design, for
  /// `epochs` or the usual number.
  void go_on(Devices& devices, std::optional<Index> epochs = {});
  void pause();
  void stop();
  /// A thread that has ended keeps its stack until this is called.
  void free_thread();

  TrainingRecord record() const;
  Json describe(bool in_full) const;
  bool is_under_way() const;
  /// A copy with the present weights, on the calling thread's device.
  Model model();

  static constexpr const char* design_name = "design.weft";
  static constexpr const char* record_name = "run.json";

 private:
  /// A model's parts, which belong to no thread's device.
  struct Snapshot {
    Graph graph;
    Task task;
    State weights;
  };
  class Observer;

  fs::path model_path(Index stretch) const;
  /// Names the last stretch's model or checkpoint in the record, if there is one.
  void find_model();
  void train_by(Devices& devices, const TrainingPlan& plan);
  void write_record(const TrainingRecord& record) const;

  const fs::path folder_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  TrainingRecord record_;
  /// The training thread takes one between steps when it is wanted.
  bool wants_snapshot_ = false;
  std::shared_ptr<const Snapshot> snapshot_;
  std::thread thread_;
};

}  // namespace weft::studio
