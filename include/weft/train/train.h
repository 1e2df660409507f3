#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/error.h"
#include "weft/train/ranks.h"
#include "weft/train/score.h"

namespace weft {

enum class OptimizerKind : std::uint8_t { sgd, momentum, adam, adamw };

/// Throws a list of the names on an unknown one.
OptimizerKind optimizer_named(std::string_view name);
std::string_view name_of(OptimizerKind optimizer);

/// The course of the learning rate.
enum class Schedule : std::uint8_t {
  constant,
  /// These two rise for 5% of the run, and then fall to zero.
  linear,
  cosine,
  /// A tenth from halfway on, and a hundredth from three quarters.
  step,
  /// Halves after every third epoch in a row without a better validation loss.
  plateau,
};

Schedule schedule_named(std::string_view name);
std::string_view name_of(Schedule schedule);

/// How much a row of each class counts in the training and validation loss. The training rows' mean weight is made 1.
struct ClassWeights {
  /// Makes every class count alike, however few its rows.
  bool balanced = false;
  /// Factors for some classes.
  std::map<std::string, double> by_name{};
};

struct TrainOptions {
  /// By default enough for about 2,500 steps, from 3 to 200. Zero leaves the weights as they are.
  std::optional<Index> epochs{};
  Index batch = 64;
  OptimizerKind optimizer = OptimizerKind::adam;
  /// The highest rate of the schedule. By default, one that suits the optimizer.
  std::optional<double> learning_rate{};
  /// By default `constant` if a learning rate is given, and else `linear`.
  std::optional<Schedule> schedule{};
  /// Rates for some nodes, by their ids. They are constant unless a schedule is given.
  std::map<std::string, double> node_learning_rates{};
  /// Scales a step's gradients down, all alike, until their joint L2 norm is at most this.
  std::optional<double> clip{};
  ClassWeights class_weights{};
  /// The ids of nodes whose weights and running statistics stay as they are.
  std::vector<std::string> frozen{};
  /// The share of the rows that is held out to choose the best epoch. With none, the last epoch is kept.
  double validation = 0.1;
  /// Ends the run after this many epochs in a row without a better validation loss.
  std::optional<Index> patience{};
  /// Decides the split, the order of the rows and dropout. It restarts the calling thread's generator.
  std::uint64_t seed = 0;
  /// Where to save the model, with its checkpoints beside it. If empty, nothing is written.
  std::filesystem::path out{};
  /// Goes on from the checkpoint beside `out`, if there is one. Give it the run's first model, data and options.
  bool resume = false;
  /// A checkpoint, or a file that `save_optimizer` named. The optimizer, the order of the rows and dropout go on from
  /// where that run ended. The learning rates and their schedule are this run's own.
  std::filesystem::path load_optimizer{};
  /// Where to keep all that when the run ends.
  std::filesystem::path save_optimizer{};
  /// Each of them calls `train` with the same model, data and options. `batch` counts the rows of all, and only rank 0
  /// reads and writes files.
  Ranks ranks{};
};

/// Throws on a value out of range.
void check_options(const TrainOptions& options);

/// "model.checkpoint.safetensors" for "model.safetensors".
std::filesystem::path checkpoint_path(const std::filesystem::path& out);

struct TrainingSetup {
  Index epochs = 0;
  Index training_rows = 0;
  Index validation_rows = 0;
  bool stratified = false;
  /// Whether the end of a series is held out, after a gap.
  bool by_time = false;
  /// The validation rows' numbers, in order.
  std::vector<std::uint32_t> held_out{};
};

struct TrainingProgress {
  /// From 1.
  Index epoch = 0;
  /// The share of the epoch that is done.
  double done = 0;
  /// The rows trained so far in this epoch.
  Index rows = 0;
  /// The mean over the rows since the last report.
  double recent_loss = 0;
};

struct EpochReport {
  /// From 1.
  Index epoch = 0;
  /// The mean over the training rows, each taken when its batch was trained.
  double loss = 0;
  /// With shuffling, and without validation and checkpoints.
  double seconds = 0;
  std::optional<Score> validation{};
};

/// Any of these may be empty, and may throw to stop the training.
struct TrainingObserver {
  std::function<void(const TrainingSetup&)> on_start{};
  /// Called every few steps. The weights may be read meanwhile.
  std::function<void(const TrainingProgress&)> on_progress{};
  std::function<void(const EpochReport&)> on_epoch{};
  /// Asked every few steps. If true, this epoch is cut short and is the last, and the best weights are kept and saved.
  std::function<bool()> should_stop{};
  /// Asked every few steps. If true, the run is saved in its checkpoint, and `Interrupted` is thrown.
  std::function<bool()> should_interrupt{};
  /// Hears of what a user should know, as a sentence.
  std::function<void(const std::string&)> on_note{};
};

struct TrainingResult {
  Index epochs = 0;
  /// The epoch whose weights the model has now.
  Index kept_epoch = 0;
  /// The score of those weights.
  std::optional<Score> validation{};
  /// Whether the observer ended it, in epoch number `epochs`.
  bool stopped = false;
  /// Whether it ended there because its patience ran out.
  bool stopped_early = false;
};

/// The observer broke off a run, which `resume` can continue.
class Interrupted : public Error {
 public:
  using Error::Error;
};

/// What `train` would ask of a device, for `choose_device`.
Workload workload_of(const Model& model, const Dataset& data, const TrainOptions& options);

/// Trains `model` in place, on its device. The same options, device and number of threads give the same bits,
/// however often the run is broken off and resumed.
///
/// At the first loss or gradient that is not finite it throws `NonFiniteError`. The model and the checkpoint then hold
/// the last weights that were seen to give a finite loss, if any were, and a file at `options.out` is as it was.
TrainingResult train(Model& model, const Dataset& data, const TrainOptions& options = {},
                     const TrainingObserver& observer = {});

}  // namespace weft
