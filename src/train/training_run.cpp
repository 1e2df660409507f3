#include "train/training_run.h"

#include <algorithm>
#include <bit>

#include "core/axes.h"
#include "core/fail.h"
#include "train/run_file.h"

namespace weft {
namespace {

constexpr Index epochs_of_plateau = 3;

/// A step's memory grows with its rows, beside what the weights take.
std::string advice_on_memory(const OutOfMemoryError& error, Index batch) {
  if (batch == 1) return "The network is too large for this device";
  const double share =
      error.available > 0 ? static_cast<double>(error.available) / static_cast<double>(error.needed) : 0.5;
  const auto fitting = static_cast<std::uint64_t>(static_cast<double>(batch) * std::min(0.8 * share, 0.5));
  return fmt::format("Try a batch of {} rows instead of {}", std::max<std::uint64_t>(std::bit_floor(fitting), 1),
                     batch);
}

void append(State& all, std::string_view prefix, const State& part) {
  for (const NamedTensor& entry : part) all.push_back({fmt::format("{}{}", prefix, entry.name), entry.tensor});
}

}  // namespace

Index default_epochs(Index steps_per_epoch) { return std::clamp<Index>(divide_up(2500, steps_per_epoch), 3, 200); }

TrainingRun::TrainingRun(const Model& model, const Examples& examples, const RowSplit& split, Shuffler& shuffler,
                         Checkpoint& checkpoint, const TrainOptions& options, const TrainingObserver& observer)
    : model_(model),
      split_(split),
      shuffler_(shuffler),
      checkpoint_(checkpoint),
      options_(options),
      observer_(observer),
      optimizer_(model, options),
      modes_(model.network(), options.frozen),
      order_(split.training, examples.rows(), options.batch, examples.inputs.device()),
      epochs_(options.epochs.value_or(default_epochs(order_.steps()))),
      objective_(model, weights_of_classes(model, options.class_weights)),
      scorer_(model, examples, objective_, model.task().baseline),
      step_(model, examples, objective_, order_, optimizer_, options.ranks),
      last_good_(model.network()) {
  if (epochs_ > 0 && std::ranges::none_of(model.network().parameters(), &Tensor::tracks_gradients)) {
    fail("there is nothing to train: the network has no weights that are not frozen");
  }
  if (!split.validation.empty()) best_.emplace(model.network());
  if (!best_ && (options.patience || options.schedule == Schedule::plateau)) {
    fail("{} follows the validation loss, but no rows are held out: raise --validation",
         options.patience ? "--patience" : "the schedule plateau");
  }
}

TrainingResult TrainingRun::run(const RunIdentity& identity) {
  record_.identity = identity;
  if (epochs_ > 0) checkpoint_.require_room(model_, state());
  if (!options_.load_optimizer.empty() && options_.ranks.rank() == 0) {
    record_.earlier_epochs = load_optimizer(options_.load_optimizer, model_.device(), optimizer_state());
  }
  resume();
  join_ranks();
  last_good_.take();
  shuffler_.skip(record_.earlier_epochs + record_.epoch - 1);
  if (observer_.on_start) {
    observer_.on_start({.epochs = epochs_,
                        .training_rows = std::ssize(split_.training),
                        .validation_rows = std::ssize(split_.validation),
                        .stratified = split_.stratified,
                        .by_time = split_.by_time,
                        .held_out = split_.validation});
  }

  while (record_.epoch <= epochs_ && !stopped_ && !is_out_of_patience()) {
    const EpochReport report = run_epoch();
    if (report.validation) rank_epoch(*report.validation);
    ++record_.epoch;
    record_.step = 0;
    record_.seconds = 0;
    // An epoch that was cut short is no place to go on from.
    if (!stopped_ && (!checkpoint_.is_saved() || checkpoint_.is_stale())) checkpoint_.save(model_, record_, state());
    if (observer_.on_epoch) observer_.on_epoch(report);
  }
  save_optimizer();
  if (best_ && record_.best_epoch > 0) best_->restore();
  const Index epochs = record_.epoch - 1;
  return {.epochs = epochs,
          .kept_epoch = best_ ? record_.best_epoch : epochs,
          .validation = best_score_ ? best_score_ : validate(),
          .stopped = stopped_,
          .stopped_early = !stopped_ && epochs < epochs_};
}

State TrainingRun::state() const {
  State all{{"random", random_state()}, {"epoch_loss", step_.total_loss()}};
  append(all, "optimizer.", optimizer_.state());
  if (best_) append(all, "best.", best_->state());
  return all;
}

State TrainingRun::optimizer_state() const {
  State all{{"random", random_state()}};
  append(all, "optimizer.", optimizer_.state());
  std::erase_if(all, [](const NamedTensor& entry) { return entry.name.ends_with(".learning_rate"); });
  return all;
}

void TrainingRun::save_optimizer() const {
  if (options_.save_optimizer.empty() || options_.ranks.rank() > 0) return;
  Safetensors file;
  add_run(file, record_, optimizer_state());
  write_safetensors(options_.save_optimizer, file);
}

void TrainingRun::resume() {
  const std::string path = checkpoint_.path().string();
  if (!checkpoint_.exists()) {
    if (options_.resume) note("There is no checkpoint yet, so the run starts afresh");
    return;
  }
  if (!options_.resume) {
    if (epochs_ > 0) note(fmt::format("This run will replace {}. To continue that one instead, add --resume", path));
    return;
  }
  record_ = checkpoint_.load(model_, record_.identity, state());
  if (record_.epoch - 1 > epochs_ || record_.step > order_.steps()) {
    fail("cannot resume from {}: the run has no step {} of epoch {}", path, record_.step, record_.epoch);
  }
  note(fmt::format("Resuming from {}, with {} epochs and {} steps done", path, record_.epoch - 1, record_.step));
}

void TrainingRun::join_ranks() {
  const Ranks& ranks = options_.ranks;
  if (ranks.count() == 1) return;
  std::string text = text_of(record_);
  ranks.broadcast(text);
  const RunRecord first = parse_run_record(text);
  if (const std::string found = differences(record_.identity, first.identity); !found.empty()) {
    fail("its run is not that of rank 0: {}", found);
  }
  if (ranks.any(model_.device().has_float64()) != model_.device().has_float64()) {
    fail("its device has no float64, but another rank's has: choose devices of one kind");
  }
  record_ = first;
  State all = state();
  append(all, "", model_.network().state());
  for (const NamedTensor& entry : all) {
    const DeviceScope on_host(host_device());
    Tensor values = entry.tensor.detached().to_host().clone();
    ranks.broadcast(values.mutable_bytes());
    entry.tensor.assign(values);
  }
}

void TrainingRun::note(const std::string& text) const {
  if (observer_.on_note) observer_.on_note(text);
}

EpochReport TrainingRun::run_epoch() {
  try {
    EpochReport report = train_epoch();
    report.validation = validate();
    vouch_for_weights();
    return report;
  } catch (const OutOfMemoryError& error) {
    throw OutOfMemoryError(fmt::format("{}. {}", error.what(), advice_on_memory(error, order_.batch())), error.needed,
                           error.available);
  } catch (const NonFiniteError& error) {
    give_up(error);
  }
}

EpochReport TrainingRun::train_epoch() {
  Clock::time_point start = Clock::now();
  const auto seconds_since_start = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  const Tensor& total_loss = step_.total_loss();
  model_.network().train();
  order_.shuffle(shuffler_.next(), record_.step);
  if (record_.step == 0) total_loss.assign(Tensor::zeros({}, total_loss.dtype()));

  const Device device = model_.device();
  const std::function<void()> take_steps = [this] {
    for (Index taken = 0; taken < stretches_ahead_ && record_.step < order_.steps(); ++taken) take_stretch();
  };
  Index reported_rows = rows_at(record_.step);
  double reported_loss = record_.step == 0 ? 0 : total_loss.item();
  while (record_.step < order_.steps() && !stopped_) {
    device.run_ahead(take_steps);
    // A GPU idles while the host catches up, so it gets more at a time, until the progress would seem to halt.
    // Ranks must pause at the same steps, so their clocks cannot decide.
    const bool was_brief = !device.is_host() && options_.ranks.count() == 1 && seconds_since_start() < 0.02;
    if (was_brief) stretches_ahead_ = std::min(2 * stretches_ahead_, order_.steps());
    if (observer_.on_progress) {
      const double loss = total_loss.item();
      const Index rows = rows_at(record_.step);
      observer_.on_progress({record_.epoch, share_at(record_.step), rows,
                             (loss - reported_loss) / static_cast<double>(rows - reported_rows)});
      reported_rows = rows;
      reported_loss = loss;
    }
    record_.seconds += seconds_since_start();
    pause();
    start = Clock::now();
  }
  return {.epoch = record_.epoch,
          .loss = total_loss.item() / static_cast<double>(rows_at(record_.step)),
          .seconds = record_.seconds + seconds_since_start()};
}

void TrainingRun::take_stretch() {
  const Index first = record_.step;
  const Index end = std::min(first + std::clamp<Index>(order_.steps() / 32, 1, 64), order_.steps());
  const double epochs_done = static_cast<double>(record_.epoch - 1) + ((share_at(first) + share_at(end)) / 2);
  optimizer_.advance_to(epochs_done / static_cast<double>(epochs_), record_.plateaus);
  for (Index step = first; step < end; ++step) step_(step);
  record_.step = end;
}

void TrainingRun::pause() {
  const Ranks& ranks = options_.ranks;
  stopped_ = ranks.any(observer_.should_stop && observer_.should_stop());
  const bool is_interrupted = ranks.any(observer_.should_interrupt && observer_.should_interrupt());
  if (!is_interrupted && !checkpoint_.is_stale()) return;
  vouch_for_weights();
  checkpoint_.save(model_, record_, state());
  model_.network().train();
  if (!is_interrupted) return;
  // No rank may end before rank 0 has saved.
  const bool is_saved = ranks.any(!checkpoint_.path().empty());
  const std::string advice = fmt::format(": the run is saved in {}, and the same command with --resume continues it",
                                         checkpoint_path(options_.out).string());
  throw Interrupted(fmt::format("interrupted in epoch {}{}", record_.epoch, is_saved ? advice : ""));
}

void TrainingRun::rank_epoch(const Score& validation) {
  // Other processors round otherwise, and all ranks must decide alike.
  double loss = validation.loss;
  options_.ranks.broadcast(std::as_writable_bytes(std::span(&loss, 1)));
  if (record_.best_epoch == 0 || loss < record_.best_loss) {
    record_.best_epoch = record_.epoch;
    record_.best_loss = loss;
    best_score_ = validation;
    best_->take();
  } else if ((record_.epoch - record_.best_epoch) % epochs_of_plateau == 0) {
    ++record_.plateaus;
  }
}

bool TrainingRun::is_out_of_patience() const {
  return options_.patience && record_.epoch - 1 - record_.best_epoch >= *options_.patience;
}

void TrainingRun::give_up(const NonFiniteError& error) {
  last_good_.restore();
  // Until a step succeeds, nothing shows that even the starting weights are good.
  if (record_.epoch == 1 && step_.total_loss().item() == 0) {
    throw NonFiniteError(fmt::format(
        "training stopped at its first step: {}. The starting weights are not finite, or the data needs scaling",
        error.what()));
  }
  checkpoint_.save_weights(model_);
  const std::string path = checkpoint_.path().string();
  throw NonFiniteError(fmt::format("training stopped in epoch {}: {}. Try a lower learning rate, or scale the data.{}",
                                   record_.epoch, error.what(),
                                   path.empty() ? "" : " The last good weights are in " + path));
}

std::optional<Score> TrainingRun::validate() const {
  if (split_.validation.empty()) return std::nullopt;
  return scorer_(split_.validation);
}

void TrainingRun::vouch_for_weights() {
  // A network may draw numbers even in evaluation, and the run's course must not depend on when this happens.
  const Tensor draws = random_state().clone();
  // A step vouches for the weights before its update only, so a few rows must try the new ones.
  scorer_(std::span(split_.training).first(std::min<std::size_t>(split_.training.size(), 8)));
  random_state().assign(draws);
  last_good_.take();
}

Index TrainingRun::rows_at(Index step) const {
  return step == order_.steps() ? std::ssize(split_.training) : step * order_.batch();
}

double TrainingRun::share_at(Index step) const {
  return static_cast<double>(step) / static_cast<double>(order_.steps());
}

}  // namespace weft
