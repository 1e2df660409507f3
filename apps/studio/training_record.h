#pragma once

#include "studio/api.h"
#include "studio/loss_curve.h"

namespace weft::studio {

enum class TrainingState : std::uint8_t { starting, running, paused, stopping, done, stopped, failed, interrupted };

constexpr bool has_ended(TrainingState state) { return state >= TrainingState::done; }

/// What the page is told of a training run, and what outlasts the server. The client's `Training` explains the fields.
struct TrainingRecord {
  std::string name{};
  std::string document{};
  TrainingState state = TrainingState::starting;
  std::string error{};
  std::vector<std::string> notes{};
  Json settings{};
  std::string command{};
  std::string model{};
  /// How often it has been started or continued.
  Index stretches = 0;
  Index started = 0;
  std::string device{};
  Index parameters = 0;
  std::string loss{};
  std::vector<std::string> classes{};
  std::vector<Index> row_shape{};
  /// Height and width, if it learns a picture.
  std::vector<Index> picture_shape{};
  double progress = 0;
  double epochs = 0;
  double rows = 0;
  /// Without validation, for the speed.
  double stepping_seconds = 0;
  double seconds = 0;
  Json validation{};
  Json history = Json::array();
  LossCurve curve{};

  /// The client's `TrainingSummary`, or with `in_full` its `Training`.
  Json describe(const std::string& id, bool in_full) const;
};

TrainingRecord read_training_record(const fs::path& path);
void write_training_record(const fs::path& path, const TrainingRecord& record);

}  // namespace weft::studio
