#include "studio/training_record.h"

namespace weft::studio {

NLOHMANN_JSON_SERIALIZE_ENUM(TrainingState, {{TrainingState::interrupted, "interrupted"},
                                             {TrainingState::starting, "starting"},
                                             {TrainingState::running, "running"},
                                             {TrainingState::paused, "paused"},
                                             {TrainingState::stopping, "stopping"},
                                             {TrainingState::done, "done"},
                                             {TrainingState::stopped, "stopped"},
                                             {TrainingState::failed, "failed"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LossCurve::Point, epoch, loss, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LossCurve, points, least_rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TrainingRecord, name, document, state, error, notes, settings, command,
                                                model, stretches, started, device, parameters, loss, classes, row_shape,
                                                picture_shape, progress, epochs, rows, stepping_seconds, seconds,
                                                validation, history, curve)

Json TrainingRecord::describe(const std::string& id, bool in_full) const {
  const bool can_foresee = !has_ended(state) && progress > 0;
  Json answer{{"id", id},
              {"name", name},
              {"document", text_or_null(document)},
              {"state", state},
              {"error", text_or_null(error)},
              {"notes", notes},
              {"settings", settings},
              {"command", command},
              {"model", text_or_null(model)},
              {"started", started},
              {"device", device},
              {"parameters", parameters},
              {"loss", loss},
              {"classes", classes},
              {"rowShape", row_shape},
              {"progress", progress},
              {"epochs", epochs},
              {"recentLoss", curve.points.empty() ? Json() : Json(curve.points.back().loss)},
              {"samplesPerSecond", stepping_seconds > 0 ? rows / stepping_seconds : 0},
              {"seconds", seconds},
              {"secondsLeft", can_foresee ? Json(seconds / progress * (epochs - progress)) : Json()},
              {"validation", validation}};
  if (!in_full) return answer;
  answer["history"] = history;
  Json& curve_epochs = answer["curve"]["epoch"] = Json::array();
  Json& curve_losses = answer["curve"]["loss"] = Json::array();
  for (const LossCurve::Point& point : curve.points) {
    curve_epochs.push_back(point.epoch);
    curve_losses.push_back(point.loss);
  }
  return answer;
}

TrainingRecord read_training_record(const fs::path& path) { return read_json(path).get<TrainingRecord>(); }

void write_training_record(const fs::path& path, const TrainingRecord& record) { write_json(path, record); }

}  // namespace weft::studio
