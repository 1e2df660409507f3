#include "weft/train/train.h"

#include <algorithm>
#include <bit>
#include <chrono>

#include "core/axes.h"
#include "core/fail.h"
#include "data/epoch_order.h"
#include "data/split.h"
#include "data/units.h"
#include "ops/operands.h"
#include "train/checkpoint.h"
#include "train/scheduled_optimizer.h"
#include "train/scorer.h"
#include "train/snapshot.h"
#include "train/table_notes.h"
#include "weft/io/atomic_file.h"
#include "weft/ops/arithmetic.h"
#include "weft/random.h"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

/// Freezes some nodes for one run, and leaves the network thawed and in evaluation mode however that ends.
class RunModes {
 public:
  RunModes(const Network& network, const std::vector<std::string>& frozen) : network_(network) {
    for (const std::string& id : frozen) frozen_.push_back(network.node(id));
    for (const Module& node : frozen_) node.freeze();
  }
  ~RunModes() {
    for (const Module& node : frozen_) node.freeze(false);
    network_.eval();
  }
  RunModes(const RunModes&) = delete;
  RunModes& operator=(const RunModes&) = delete;

 private:
  Module network_;
  std::vector<Module> frozen_;
};

/// Keeps the thread's generator on a GPU for one run.
class RandomStateVisit {
 public:
  explicit RandomStateVisit(const Device& device) {
    if (!device.is_host()) state_.move_in_place(device);
  }
  ~RandomStateVisit() {
    try {
      state_.move_in_place(home_);
    } catch (const Error&) {
      // The GPU has failed, which the run is reporting already.
    }
  }
  RandomStateVisit(const RandomStateVisit&) = delete;
  RandomStateVisit& operator=(const RandomStateVisit&) = delete;

 private:
  Tensor state_ = random_state();
  Device home_ = state_.device();
};

/// A step's memory grows with its rows, beside what the weights take.
std::string advice_on_memory(const OutOfMemoryError& error, Index batch) {
  if (batch == 1) return "The network is too large for this device";
  const double share =
      error.available > 0 ? static_cast<double>(error.available) / static_cast<double>(error.needed) : 0.5;
  const auto fitting = static_cast<std::uint64_t>(static_cast<double>(batch) * std::min(0.8 * share, 0.5));
  return fmt::format("Try a batch of {} rows instead of {}", std::max<std::uint64_t>(std::bit_floor(fitting), 1),
                     batch);
}

Index default_epochs(Index steps_per_epoch) { return std::clamp<Index>(divide_up(2500, steps_per_epoch), 3, 200); }

class TrainingRun {
 public:
  TrainingRun(const Model& model, const Examples& examples, const RowSplit& split, Shuffler& shuffler,
              const TrainOptions& options, const TrainingObserver& observer)
      : model_(model),
        split_(split),
        shuffler_(shuffler),
        observer_(observer),
        checkpoint_(options.out),
        optimizer_(model, options),
        modes_(model.network(), options.frozen),
        order_(split.training, examples.rows(), options.batch, examples.inputs.device()),
        epochs_(options.epochs.value_or(default_epochs(order_.steps()))),
        scorer_(model, examples),
        last_good_(model.network()),
        step_(examples, model.device(), std::bind_front(&EpochOrder::next_rows, &order_),
              [this, &examples, unit = loss_unit(model)](const Tensor& inputs, const Tensor& batch_targets) {
                const auto [outputs, targets] = BatchOutputs(model_, examples, inputs, batch_targets);
                const Tensor loss = mean_loss(model_.task().loss, outputs, targets);
                optimizer_.minimize(unit == 1 ? loss : loss / unit);
                const NoGradients no_history;
                total_loss_.assign(total_loss_ + loss.to(total_loss_.dtype()) * inputs.size(0));
                return std::vector<Tensor>{};
              }) {
    if (epochs_ > 0 && std::ranges::none_of(model.network().parameters(), &Tensor::tracks_gradients)) {
      fail("there is nothing to train: the network has no weights that are not frozen");
    }
  }

  /// Leaves the model with the weights that the result describes.
  TrainingResult run() {
    if (observer_.on_start) {
      observer_.on_start({.epochs = epochs_,
                          .training_rows = std::ssize(split_.training),
                          .validation_rows = std::ssize(split_.validation),
                          .stratified = split_.stratified,
                          .by_time = split_.by_time,
                          .held_out = split_.validation});
    }
    if (epochs_ == 0) return {.validation = validate()};

    TrainingResult result{.epochs = epochs_};
    std::optional<Snapshot> best;
    for (Index epoch = 1; epoch <= epochs_ && !stopped_; ++epoch) {
      const EpochReport report = run_epoch(epoch);
      if (!report.validation || !result.validation || report.validation->loss < result.validation->loss) {
        result.kept_epoch = epoch;
        result.validation = report.validation;
        if (report.validation) best.emplace(model_.network());
      }
      if (observer_.on_epoch) observer_.on_epoch(report);
      result.epochs = epoch;
    }
    result.stopped = stopped_;
    if (best) best->restore();
    return result;
  }

  const Checkpoint& checkpoint() const { return checkpoint_; }

 private:
  EpochReport run_epoch(Index epoch) {
    try {
      EpochReport report = train_epoch(epoch);
      report.validation = validate();
      keep_good_weights();
      return report;
    } catch (const OutOfMemoryError& error) {
      throw OutOfMemoryError(fmt::format("{}. {}", error.what(), advice_on_memory(error, order_.batch())), error.needed,
                             error.available);
    } catch (const NonFiniteError& error) {
      last_good_.restore();
      // Until a step succeeds, nothing shows that even the starting weights are good.
      if (epoch == 1 && total_loss_.item() == 0) {
        throw NonFiniteError(fmt::format(
            "training stopped at its first step: {}. The starting weights are not finite, or the data needs scaling",
            error.what()));
      }
      checkpoint_.save(model_);
      const std::string kept = checkpoint_.path().empty()
                                   ? ""
                                   : fmt::format(" The last good weights are in {}", checkpoint_.path().string());
      throw NonFiniteError(
          fmt::format("training stopped in epoch {}: {}. Try a lower learning rate, or scale the data.{}", epoch,
                      error.what(), kept));
    }
  }

  EpochReport train_epoch(Index epoch) {
    Clock::time_point start = Clock::now();
    model_.network().train();
    order_.shuffle(shuffler_.next());
    total_loss_.assign(Tensor::zeros({}, total_loss_.dtype()));

    const Device device = model_.device();
    Index step = 0;
    const std::function<void()> take_steps = [&] {
      for (Index taken = 0; taken < stretches_ahead_ && step < order_.steps(); ++taken)
        step = take_stretch(epoch, step);
    };
    Index reported_rows = 0;
    double reported_loss = 0;
    while (step < order_.steps() && !stopped_) {
      const Clock::time_point began = Clock::now();
      device.run_ahead(take_steps);
      // A GPU idles while the host catches up, so it gets more at a time, until the progress would seem to halt.
      const bool was_brief = !device.is_host() && Clock::now() - began < std::chrono::milliseconds(20);
      if (was_brief) stretches_ahead_ = std::min(2 * stretches_ahead_, order_.steps());
      if (observer_.on_progress) {
        const double loss = total_loss_.item();
        const Index rows = rows_at(step);
        observer_.on_progress(
            {epoch, share_at(step), rows, (loss - reported_loss) / static_cast<double>(rows - reported_rows)});
        reported_rows = rows;
        reported_loss = loss;
      }
      stopped_ = observer_.should_stop && observer_.should_stop();
      if (checkpoint_.is_stale()) {
        const Clock::time_point pause = Clock::now();
        keep_good_weights();
        model_.network().train();
        start += Clock::now() - pause;
      }
    }
    return {.epoch = epoch,
            .loss = total_loss_.item() / static_cast<double>(rows_at(step)),
            .seconds = std::chrono::duration<double>(Clock::now() - start).count()};
  }

  Index rows_at(Index step) const {
    return step == order_.steps() ? std::ssize(split_.training) : step * order_.batch();
  }
  double share_at(Index step) const { return static_cast<double>(step) / static_cast<double>(order_.steps()); }

  /// A step may take microseconds, so the schedule gets a turn only between stretches. Returns the next step.
  Index take_stretch(Index epoch, Index first) const {
    const Index end = std::min(first + std::clamp<Index>(order_.steps() / 32, 1, 64), order_.steps());
    const double epochs_done = static_cast<double>(epoch - 1) + ((share_at(first) + share_at(end)) / 2);
    optimizer_.advance_to(epochs_done / static_cast<double>(epochs_));
    for (Index step = first; step < end; ++step) step_(order_.argument_for(step));
    return end;
  }

  std::optional<Score> validate() const {
    if (split_.validation.empty()) return std::nullopt;
    return scorer_(split_.validation);
  }

  void keep_good_weights() {
    // A step vouches for the weights before its update only, so a few rows must try the new ones. This throws.
    scorer_(std::span(split_.training).first(std::min<std::size_t>(split_.training.size(), 8)));
    last_good_.take();
    if (!checkpoint_.is_saved() || checkpoint_.is_stale()) checkpoint_.save(model_);
  }

  const Model& model_;
  const RowSplit& split_;
  Shuffler& shuffler_;
  const TrainingObserver& observer_;
  Checkpoint checkpoint_;
  ScheduledOptimizer optimizer_;
  RunModes modes_;
  EpochOrder order_;
  Index epochs_;
  Scorer scorer_;
  Snapshot last_good_;
  /// Over the epoch's rows so far.
  Tensor total_loss_ = Tensor::zeros({}, widest_type(default_device()));
  BatchFunction step_;
  Index stretches_ahead_ = 1;
  bool stopped_ = false;
};

}  // namespace

Workload workload_of(const Model& model, const Dataset& data, const TrainOptions& options) {
  check_options(options);
  require_targets(data);
  const Index batch = std::min(options.batch, data.inputs.size(0));
  const Index steps = divide_up(data.inputs.size(0), batch);
  // The backward pass takes two products for each of the forward pass's.
  return {.step_operations = 3 * model.operations_per_row() * static_cast<double>(batch),
          .steps = static_cast<double>(steps) * static_cast<double>(options.epochs.value_or(default_epochs(steps))),
          .needs_float64 = model.dtype() == DType::float64};
}

TrainingResult train(Model& model, const Dataset& data, const TrainOptions& options, const TrainingObserver& observer) {
  check_options(options);
  if (!options.out.empty()) require_writable(options.out);
  const DeviceScope on_device(model.device());
  const Examples examples = examples_for(model, data);
  Shuffler shuffler(options.seed);
  // Not the seed itself, or dropout would repeat the draws that made the initial weights.
  seed(shuffler.next());
  const RowSplit split = split_rows(examples, model.task().loss, options.validation, shuffler);
  fit_units(model, examples, split.training);
  if (data.schema && observer.on_note) report_on_table(model, examples, split, observer.on_note);
  model.set_baseline(naive_answer(model, examples, split.training));

  const Examples placed = placed_for(model.device(), examples);
  const RandomStateVisit random_state_visit(model.device());
  TrainingRun run(model, placed, split, shuffler, options, observer);
  const TrainingResult result = run.run();
  if (!options.out.empty()) save_model(options.out, model);
  run.checkpoint().remove();
  return result;
}

}  // namespace weft
