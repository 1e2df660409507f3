#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "studio/training.h"

namespace weft::studio {

/// The runs of this launch and of earlier ones, each in a folder of weft-runs whose name is its id.
class Trainings {
 public:
  /// Makes a folder, which `fill` gives its design and any data, and starts the run.
  std::shared_ptr<Training> start(Devices& devices, TrainingRecord record,
                                  const std::function<void(const fs::path&)>& fill);
  std::shared_ptr<Training> get(const std::string& id);
  /// Newest first.
  std::vector<std::shared_ptr<Training>> list();
  void forget(const std::string& id);
  /// Throws if as many are under way as a machine can bear.
  void require_room();

 private:
  void read_earlier_runs();

  /// Held while a new run finds its number and makes its folder.
  std::mutex numbering_;
  std::mutex mutex_;
  bool has_read_earlier_ = false;
  /// By the number in their ids.
  std::map<Index, std::shared_ptr<Training>, std::greater<>> runs_;
};

}  // namespace weft::studio
