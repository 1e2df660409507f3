#include "studio/trainings.h"

#include <algorithm>
#include <charconv>

#include "model/draft.h"
#include "studio/data.h"
#include "studio/folder.h"
#include "studio/routes.h"
#include "studio/studio.h"
#include "studio/subject.h"
#include "weft/io/npy.h"

namespace weft::studio {
namespace {

constexpr const char* runs_folder = "weft-runs";
constexpr Index most_under_way = 4;

std::string run_id(Index number) { return fmt::format("run-{}", number); }

/// 0 for anything but a run's id.
Index run_number(const std::string& id) {
  Index number = 0;
  std::from_chars(id.data() + std::min<std::size_t>(id.size(), 4), id.data() + id.size(), number);
  return number > 0 && number < max_exact_integer && id == run_id(number) ? number : 0;
}

/// With those that the design's notes name.
Json with_frozen_nodes(Json settings, const Graph& graph) {
  Json& frozen = settings["frozen"];
  if (frozen.is_null()) frozen = Json::array();
  for_each_node(graph, [&](const Graph::Node& node) {
    const auto note = node.notes.find("frozen");
    const bool is_noted = note != node.notes.end() && note->second == "true";
    if (is_noted && std::ranges::count(as_list(frozen, "frozen"), Json(node.id)) == 0) frozen.push_back(node.id);
  });
  return settings;
}

Json after(Studio& studio, const Fields& request, void (Training::*action)()) {
  const std::shared_ptr<Training> training = studio.trainings.get(request.text("run"));
  (*training.*action)();
  return training->describe(true);
}

}  // namespace

void Trainings::read_earlier_runs() {
  if (std::exchange(has_read_earlier_, true)) return;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(runs_folder, absent)) {
    const Index number = run_number(entry.path().filename().string());
    try {
      if (number == 0) continue;
      runs_[number] = std::make_shared<Training>(entry.path(),
                                                 read_training_record(confined(entry.path() / Training::record_name)));
    } catch (const std::exception&) {
      // It was forgotten or is damaged, which must not hide the rest.
    }
  }
}

std::shared_ptr<Training> Trainings::start(Devices& devices, TrainingRecord record,
                                           const std::function<void(const fs::path&)>& fill) {
  require_room();
  for (const std::shared_ptr<Training>& earlier : list()) earlier->free_thread();
  const std::scoped_lock numbering(numbering_);
  make_folder(confined(runs_folder));
  Index number = 1;
  for (const fs::directory_entry& entry : fs::directory_iterator(runs_folder)) {
    number = std::max(number, run_number(entry.path().filename().string()) + 1);
  }
  const fs::path folder = fs::path(runs_folder) / run_id(number);
  make_folder(folder);
  if (record.name.empty()) record.name = fmt::format("Run {}", number);
  const auto training = std::make_shared<Training>(folder, std::move(record));
  try {
    fill(folder);
    training->go_on(devices);
  } catch (...) {
    fs::remove_all(folder);
    throw;
  }
  const std::scoped_lock lock(mutex_);
  return runs_[number] = training;
}

std::shared_ptr<Training> Trainings::get(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  read_earlier_runs();
  const auto found = runs_.find(run_number(id));
  if (found == runs_.end()) throw Refusal(Refusal::Kind::missing, fmt::format("there is no run \"{:.40}\"", id));
  return found->second;
}

std::vector<std::shared_ptr<Training>> Trainings::list() {
  const std::scoped_lock lock(mutex_);
  read_earlier_runs();
  std::vector<std::shared_ptr<Training>> all;
  for (const auto& [number, training] : runs_) all.push_back(training);
  return all;
}

void Trainings::forget(const std::string& id) {
  if (get(id)->is_under_way()) fail("stop the run first");
  fs::remove(confined(fs::path(runs_folder) / id / Training::record_name));
  const std::scoped_lock lock(mutex_);
  runs_.erase(run_number(id));
}

void Trainings::require_room() {
  if (std::ranges::count_if(list(), &Training::is_under_way) >= most_under_way) {
    fail("{} runs are training or paused already: stop one first", most_under_way);
  }
}

Json list_trainings(Studio& studio, const Fields& /*request*/) {
  Json list = Json::array();
  for (const std::shared_ptr<Training>& training : studio.trainings.list()) list.push_back(training->describe(false));
  return list;
}

Json start_training(Studio& studio, const Fields& request) {
  const DeviceScope shared(shared_host());
  const WeightedDesign weighted = Subject(studio, request).fitted_set();
  const DataChoice data(member(request.object("settings"), "data"));
  const Tensor picture = data.is_picture ? data.picture() : Tensor();
  TrainingRecord record{.name = request.text("name", ""),
                        .document = request.text("document", ""),
                        .settings = with_frozen_nodes(request["settings"], sole_graph(weighted.design.sets.front())),
                        .started = milliseconds_since_1970()};
  if (data.is_picture) record.picture_shape = {picture.size(0), picture.size(1)};
  // The run reads the very files that its command names.
  const auto fill = [&](const fs::path& folder) {
    save_design(folder / Training::design_name, weighted);
    if (!data.is_picture) return;
    const Dataset rows = data.load({});
    write_npy(folder / picture_inputs, rows.inputs);
    write_npy(folder / picture_targets, rows.targets);
  };
  return studio.trainings.start(studio.devices, std::move(record), fill)->describe(true);
}

Json get_training(Studio& studio, const Fields& request) {
  return studio.trainings.get(request.text("run"))->describe(true);
}
Json pause_training(Studio& studio, const Fields& request) { return after(studio, request, &Training::pause); }
Json stop_training(Studio& studio, const Fields& request) { return after(studio, request, &Training::stop); }

Json continue_training(Studio& studio, const Fields& request) {
  const std::shared_ptr<Training> training = studio.trainings.get(request.text("run"));
  if (!training->is_under_way()) studio.trainings.require_room();
  training->go_on(studio.devices, request.has("epochs") ? std::optional(request.integer("epochs", 1, max_exact_integer))
                                                        : std::nullopt);
  return training->describe(true);
}

Json forget_training(Studio& studio, const Fields& request) {
  studio.trainings.forget(request.text("run"));
  return Json::object();
}

}  // namespace weft::studio
