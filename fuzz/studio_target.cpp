#include <map>

#include "small.h"
#include "studio/page_design.h"
#include "studio/routes.h"
#include "studio/studio.h"
#include "target.h"
#include "watchdog.h"

// An input is a list of requests, each with its "route". They go to the handlers of a new studio, with no socket.
namespace weft::fuzz {
namespace {

/// What an answer's "id" stands for in later requests, by the start of the route that gave it.
const std::map<std::string, std::string> id_keys{{"documents/", "document"}, {"run", "result"}, {"training/", "run"}};

bool takes_long(const Json& request) {
  if (!request.contains("design") || request["route"] == "check") return false;
  bool is_large = false;
  attempt([&] {
    const CheckedDesign checked = examine_design(studio::design_from_page(request["design"]));
    is_large =
        checked.faults.empty() && !std::ranges::all_of(checked.sets, [](const auto& set) { return is_small(set); });
  });
  return is_large;
}

void ask(studio::Studio& studio, Json request, std::map<std::string, Json>& ids) {
  const std::string route = studio::Fields(request).text("route");
  if (takes_long(request)) return;
  for (const auto& [key, id] : ids) {
    if (request.contains(key) && request[key] == "last") request[key] = id;
  }
  request["device"] = "cpu";
  if (request.contains("settings") && request["settings"].is_object()) request["settings"]["device"] = "cpu";
  try {
    const Json answer = studio::handler_for(route, /*is_post=*/true)(studio, studio::Fields(request));
    studio::text_of(answer);
    for (const auto& [start, key] : id_keys) {
      if (route.starts_with(start) && answer.contains("id")) ids[key] = answer["id"];
    }
  } catch (const std::filesystem::filesystem_error&) {
    // The server passes on its message, which names the path and the cause.
  }
}

void run_studio(const std::string& input) {
  const Json requests = parse_json(input);
  for (const auto& entry : std::filesystem::directory_iterator(".")) std::filesystem::remove_all(entry);
  write_file("table.csv", sample_table());
  studio::Studio studio({.threads = Threads::count(1)});
  const Watchdog watchdog([&] { studio.tickets.cancel_all(); });
  std::map<std::string, Json> ids;
  for (const Json& request : as_list(requests, "the requests")) attempt([&] { ask(studio, request, ids); });
}

std::vector<std::string> studio_seeds() {
  const Json design = parse_json(R"({"format": "weft-design", "version": 2, "sets": [{
    "variables": [{"name": "n", "value": 1}], "graphs": [{"inputs": [{"name": "x", "shape": ["batch", 8]}],
    "nodes": [{"id": "d", "operator": "Dense", "inputs": ["x"], "attributes": {"outputs": "=n"}}],
    "outputs": [{"name": "y", "from": "d", "file": "y.csv"}]}]}]})");
  const Json sessions = parse_json(R"([
    [{"route": "check", "design": 0, "set": 0}, {"route": "files/list", "folder": ""}, {"route": "cancel", "ticket": "t"}],
    [{"route": "documents/create", "design": 0, "name": "a"},
     {"route": "documents/save", "document": "last", "design": 0, "revision": 1, "path": "a.weft", "overwrite": false},
     {"route": "documents/open", "path": "a.weft", "fresh": true}],
    [{"route": "documents/create", "template": "playground"},
     {"route": "documents/autosave", "document": "last", "design": 0, "revision": 1, "writer": "w"},
     {"route": "documents/history", "document": "last"}, {"route": "documents/revision", "document": "last", "revision": 1},
     {"route": "documents/get", "document": "last"}, {"route": "documents/discard", "document": "last"}],
    [{"route": "documents/head", "design": 0, "outputs": 3}],
    [{"route": "run", "design": 0, "fillAtRandom": true, "seed": 1, "runs": 1, "variables": {"n": 8, "batch": 8}},
     {"route": "values/window", "result": "last", "graph": 0, "wire": "d", "start": [0, 0], "count": [2, 2], "step": [1, 2]},
     {"route": "values/image", "result": "last", "graph": 0, "wire": "x", "index": 0}],
    [{"route": "run", "design": 0, "inputs": {"x": {"text": "1 2 3 4 5 6 7 8"}}}, {"route": "run/save", "result": "last"},
     {"route": "values/save", "result": "last", "graph": 0, "wire": "d", "path": "d.png"}],
    [{"route": "run", "design": 0, "inputs": {"x": {"source": {"kind": "sequence", "start": 0, "step": 0.5}}}},
     {"route": "values/describe", "result": "last", "graph": 0, "wire": "d"}],
    [{"route": "data/columns", "data": {"source": "table.csv", "separator": "comma", "header": "yes"}},
     {"route": "data/describe", "first": 0, "count": 2, "loss": "mse",
      "data": {"source": "table.csv", "target": "price", "features": ["rooms", "price"], "window": 2, "horizon": 1}}],
    [{"route": "model/predict", "design": 0, "row": [1, 2, 3, 4, 5, 6, 7, 8]}],
    [{"route": "model/test", "design": 0, "data": {"source": "table.csv", "target": "price"}}],
    [{"route": "export", "design": 0, "path": "a.onnx"}, {"route": "documents/open", "path": "a.onnx"}],
    [{"route": "export", "design": 0, "path": "a.h"}, {"route": "export", "design": 0, "path": "a.pth"}],
    [{"route": "training/start", "design": 0, "settings": {"data": {"source": "table.csv", "target": "price"},
      "epochs": 1, "batch": 4, "learningRate": 0.1, "validation": 0.25, "optimizer": "sgd", "frozen": []}},
     {"route": "training/pause", "run": "last"}, {"route": "training/continue", "run": "last", "epochs": 2},
     {"route": "training/get", "run": "last"}, {"route": "training/stop", "run": "last"},
     {"route": "training/forget", "run": "last"}]])");
  std::vector<std::string> seeds;
  for (Json session : sessions) {
    for (Json& request : session) {
      if (request.contains("design")) request["design"] = design;
    }
    seeds.push_back(session.dump());
  }
  return seeds;
}

}  // namespace

Target studio_target() { return {"studio", run_studio, studio_seeds, mutate_json}; }

}  // namespace weft::fuzz
