#pragma once

#include <thread>

#include "studio_server/studio_test.h"

namespace weft {

class StudioTrainingTest : public StudioTest {
 protected:
  /// Gives what names the run.
  Json start(Json settings, const Json& design = classifier()) const {
    if (!settings.contains("data")) settings["data"] = {{"source", "x.npy"}, {"target", "y.npy"}};
    return {{"run", post("training/start", {{"design", design}, {"settings", settings}})["id"]}};
  }

  Json wait_until(const Json& run, const std::function<bool(const Json&)>& is_due) const {
    for (int tries = 0;; ++tries) {
      Json training = post("training/get", run);
      if (is_due(training)) return training;
      if (tries == 6000 || training["state"] == "failed") throw std::runtime_error("it never came: " + training.dump());
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  Json wait_for(const Json& run, const std::string& state) const {
    return wait_until(run, [&](const Json& training) { return training["state"] == state; });
  }
};

}  // namespace weft
