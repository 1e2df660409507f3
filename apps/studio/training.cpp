#include "studio/training.h"

#include "cli/open_model.h"
#include "cli/output.h"
#include "model/model_file.h"
#include "studio/devices.h"
#include "studio/folder.h"
#include "studio/models.h"
#include "train/held_out.h"
#include "weft/io/atomic_file.h"

namespace weft::studio {

/// Keeps the record, and does between steps what other threads have asked for.
class Training::Observer {
 public:
  Observer(Training& training, const Model& model)
      : training_(training), record_(training.record_), model_(model), first_epoch_(training.record().progress) {}

  void start(const TrainingSetup& setup) {
    {
      const std::scoped_lock lock(training_.mutex_);
      if (record_.state == TrainingState::starting) record_.state = TrainingState::running;
      record_.notes.push_back(describe_split(setup));
      record_.device = model_.device().id();
      record_.parameters = model_.parameter_count();
      record_.loss = weft::name_of(model_.task().loss);
      record_.classes = model_.task().classes;
      const Shape row = model_.graph().inputs.front().row();
      record_.row_shape.assign(row.begin(), row.end());
      record_.epochs = first_epoch_ + static_cast<double>(setup.epochs);
    }
    training_.write_record(training_.record());
    last_heard_ = last_saved_ = Clock::now();
  }

  void advance(const TrainingProgress& progress) {
    std::unique_lock lock(training_.mutex_);
    const auto rows = static_cast<double>(progress.rows - std::exchange(rows_in_epoch_, progress.rows));
    record_.progress = first_epoch_ + static_cast<double>(progress.epoch - 1) + progress.done;
    record_.curve.add({record_.progress, progress.recent_loss, rows});
    record_.rows += rows;
    record_.stepping_seconds += count_time();
    if (!training_.wants_snapshot_ && record_.state != TrainingState::paused) return;
    do {
      if (training_.wants_snapshot_) take_snapshot();
      training_.changed_.wait(lock,
                              [&] { return training_.wants_snapshot_ || record_.state != TrainingState::paused; });
    } while (training_.wants_snapshot_);
    last_heard_ = Clock::now();
  }

  void end_epoch(const EpochReport& report) {
    constexpr double seconds_between_saves = 3;
    rows_in_epoch_ = 0;
    {
      const std::scoped_lock lock(training_.mutex_);
      count_time();
      Json entry{{"epoch", record_.progress}, {"loss", report.loss}, {"seconds", report.seconds}};
      if (report.validation) record_.validation = entry["validation"] = json_of(*report.validation);
      add_to_history(std::move(entry));
    }
    if (seconds_since(last_saved_) < seconds_between_saves) return;
    training_.write_record(training_.record());
    last_saved_ = Clock::now();
  }

  bool should_stop() const {
    const std::scoped_lock lock(training_.mutex_);
    return record_.state == TrainingState::stopping;
  }

 private:
  double count_time() {
    const double seconds = seconds_since(std::exchange(last_heard_, Clock::now()));
    record_.seconds += seconds;
    return seconds;
  }

  /// A tiny data set makes thousands of epochs a second, so a full history loses every other one.
  void add_to_history(Json entry) {
    constexpr std::size_t most_epochs = 2000;
    Json& history = record_.history;
    if (history.size() >= most_epochs) {
      Json kept;
      for (std::size_t place = 0; place < history.size(); place += 2) kept.push_back(std::move(history[place]));
      history = std::move(kept);
      epochs_between_entries_ *= 2;
    }
    // The last entry is always the latest epoch.
    if (++epochs_heard_ % epochs_between_entries_ != 1 % epochs_between_entries_) history.erase(history.size() - 1);
    history.push_back(std::move(entry));
  }

  void take_snapshot() {
    Snapshot snapshot{model_.graph(), model_.task(), {}};
    for (const auto& [name, tensor] : model_.network().state()) snapshot.weights.push_back({name, shared_copy(tensor)});
    training_.snapshot_ = std::make_shared<Snapshot>(std::move(snapshot));
    training_.wants_snapshot_ = false;
    training_.changed_.notify_all();
  }

  Training& training_;
  TrainingRecord& record_;
  const Model& model_;
  const double first_epoch_;
  Index rows_in_epoch_ = 0;
  Index epochs_heard_ = 0;
  Index epochs_between_entries_ = 1;
  Clock::time_point last_heard_, last_saved_;
};

Training::Training(fs::path folder, TrainingRecord record) : folder_(std::move(folder)), record_(std::move(record)) {
  if (has_ended(record_.state)) return;
  record_.state = TrainingState::interrupted;
  find_model();
}

Training::~Training() {
  stop();
  if (thread_.joinable()) thread_.join();
}

fs::path Training::model_path(Index stretch) const {
  return folder_ / (stretch > 1 ? fmt::format("model-{}.safetensors", stretch) : "model.safetensors");
}

void Training::find_model() {
  const fs::path model = model_path(record_.stretches);
  for (const fs::path& path : {checkpoint_path(model), model}) {
    std::error_code absent;
    if (fs::exists(path, absent)) record_.model = path.generic_string();
  }
}

void Training::go_on(Devices& devices, std::optional<Index> epochs) {
  const std::scoped_lock lock(mutex_);
  if (record_.state == TrainingState::paused) record_.state = TrainingState::running;
  changed_.notify_all();
  if (!has_ended(record_.state)) return;
  if (thread_.joinable()) thread_.join();

  Json settings = record_.settings;
  if (epochs) settings["epochs"] = *epochs;
  const bool has_model = !record_.model.empty();
  // Each stretch has a model of its own, so that one that turns out worse loses nothing.
  const TrainingPlan plan(settings, folder_, has_model ? fs::path(record_.model) : folder_ / design_name,
                          model_path(record_.stretches + 1));
  require_writable(plan.arguments.out);
  // It waits for the lock. Starting it may fail, and then the record must be as it was.
  thread_ = std::thread([this, &devices, plan] { train_by(devices, plan); });
  ++record_.stretches;
  record_.command = has_model ? record_.command + " && " + plan.command : plan.command;
  record_.state = TrainingState::starting;
  record_.error.clear();
}

void Training::free_thread() {
  const std::scoped_lock lock(mutex_);
  // Having ended, it takes the lock no more.
  if (has_ended(record_.state) && thread_.joinable()) thread_.join();
}

void Training::train_by(Devices& devices, const TrainingPlan& plan) {
  TrainingResult result;
  std::string error;
  try {
    cli::Arguments arguments = plan.arguments;
    arguments.model.on_note = [&](const std::string& note) {
      const std::scoped_lock lock(mutex_);
      record_.notes.push_back(note);
    };
    const DeviceScope on_host(devices.new_cpu());
    const Dataset data = cli::open_data(arguments, DataPart::training);
    Model model = cli::starting_model(arguments, data);
    const Device device = devices.choose(arguments.device, workload_of(model, data, arguments.training));
    if (!device.is_host()) model.to(device);
    Observer observer(*this, model);
    result = train(model, data, arguments.training,
                   {.on_start = std::bind_front(&Observer::start, &observer),
                    .on_progress = std::bind_front(&Observer::advance, &observer),
                    .on_epoch = std::bind_front(&Observer::end_epoch, &observer),
                    .should_stop = std::bind_front(&Observer::should_stop, &observer),
                    .on_note = arguments.model.on_note});
  } catch (const std::bad_alloc&) {
    error = "out of memory: try a smaller batch, network or data set";
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  const std::scoped_lock lock(mutex_);
  record_.error = error;
  record_.state =
      !error.empty() ? TrainingState::failed : (result.stopped ? TrainingState::stopped : TrainingState::done);
  if (result.validation) record_.validation = json_of(*result.validation);
  find_model();
  write_record(record_);
  snapshot_.reset();
  changed_.notify_all();
}

void Training::write_record(const TrainingRecord& record) const {
  try {
    write_training_record(confined(folder_ / record_name), record);
  } catch (const std::exception& error) {
    // The charts are worth less than the training that this would end.
    cli::tell(fmt::format("weft: {}\n", error.what()));
  }
}

void Training::pause() {
  const std::scoped_lock lock(mutex_);
  if (record_.state == TrainingState::starting || record_.state == TrainingState::running)
    record_.state = TrainingState::paused;
}

void Training::stop() {
  const std::scoped_lock lock(mutex_);
  if (!has_ended(record_.state)) record_.state = TrainingState::stopping;
  changed_.notify_all();
}

TrainingRecord Training::record() const {
  const std::scoped_lock lock(mutex_);
  return record_;
}

Json Training::describe(bool in_full) const { return record().describe(folder_.filename().string(), in_full); }

bool Training::is_under_way() const {
  const std::scoped_lock lock(mutex_);
  return !has_ended(record_.state);
}

Model Training::model() {
  std::unique_lock lock(mutex_);
  wants_snapshot_ = !has_ended(record_.state);
  changed_.notify_all();
  // A large network's steps may be long, and then an earlier snapshot will do.
  changed_.wait_for(lock, std::chrono::seconds(10), [&] { return !wants_snapshot_ || has_ended(record_.state); });
  const std::shared_ptr<const Snapshot> snapshot = snapshot_;
  const std::string file = record_.model;
  lock.unlock();
  if (snapshot) return {snapshot->graph, snapshot->task, snapshot->weights};
  if (file.empty()) fail("this run has no weights yet");
  return read_model(confined(file));
}

}  // namespace weft::studio
