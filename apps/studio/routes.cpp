#include "studio/routes.h"

#include <map>

namespace weft::studio {

Handler* handler_for(std::string_view route, bool is_post) {
  using Routes = std::map<std::string_view, Handler*>;
  static const Routes gets{
      {"ops", describe_catalogue}, {"session", describe_session}, {"devices", describe_devices},
      {"data", list_data},         {"training", list_trainings},
  };
  static const Routes posts{
      {"check", check_subject},
      {"files/list", list_files},
      {"documents/create", create_document},
      {"documents/open", open_document},
      {"documents/get", get_document},
      {"documents/autosave", autosave_document},
      {"documents/save", save_document},
      {"documents/history", list_revisions},
      {"documents/revision", get_revision},
      {"documents/discard", discard_document},
      {"documents/head", give_new_head},
      {"export", export_file},
      {"run", run_set},
      {"run/save", save_outputs},
      {"cancel", cancel_work},
      {"values/describe", describe_value},
      {"values/window", get_window},
      {"values/image", get_image},
      {"values/save", save_value},
      {"data/describe", describe_data},
      {"data/columns", describe_columns},
      {"training/start", start_training},
      {"training/get", get_training},
      {"training/pause", pause_training},
      {"training/stop", stop_training},
      {"training/continue", continue_training},
      {"training/forget", forget_training},
      {"model/test", test_model},
      {"model/predict", predict_row},
      {"model/picture", paint_picture},
  };
  const Routes& routes = is_post ? posts : gets;
  const auto found = routes.find(route);
  if (found != routes.end()) return found->second;
  throw Refusal(Refusal::Kind::missing, fmt::format("there is no {} /api/{:.60}", is_post ? "POST" : "GET", route));
}

}  // namespace weft::studio
