#include <future>

#include "studio_server/training_test.h"
#include "weft/io/safetensors.h"

namespace weft {
namespace {

using testing::HasSubstr;

Json edit(const Json& document, int revision, const std::string& mark, const std::string& writer) {
  Json design = document["design"];
  design["metadata"]["mark"] = mark;
  return {{"document", document["id"]}, {"revision", revision}, {"design", design}, {"writer", writer}};
}

class StudioDocumentTest : public StudioTest {
 protected:
  Json mark_of(const Json& document) const {
    return post("documents/get", {{"document", document["id"]}})["design"]["metadata"]["mark"];
  }
};

TEST_F(StudioDocumentTest, AStaleTabCannotOverwriteAndAKilledServerLosesNothing) {
  const Json document = post("documents/create", {{"template", "playground"}});
  EXPECT_EQ(post("documents/autosave", edit(document, 1, "first", "a"))["revision"], 2);
  expect_refusal("documents/autosave", edit(document, 1, "stale", "b"), 409, "another tab");
  Json stale_save = edit(document, 1, "stale", "b");
  stale_save["path"] = "stale.weft";
  expect_refusal("documents/save", stale_save, 409, "another tab");
  EXPECT_FALSE(exists(inside / "stale.weft"));

  studio.emplace(inside);
  EXPECT_EQ(mark_of(document), "first");
  EXPECT_EQ(get("session")["recent"][0]["unsaved"], true);
  // The first tab never heard of revision 2.
  EXPECT_EQ(post("documents/autosave", edit(document, 1, "second", "a"))["revision"], 3);
  EXPECT_EQ(post("documents/history", {{"document", document["id"]}}).size(), 3);
  EXPECT_EQ(post("documents/revision", {{"document", document["id"]}, {"revision", 1}}), document["design"]);
}

TEST_F(StudioDocumentTest, OpeningKeepsUnsavedEditsAndSavingKeepsOthersFiles) {
  std::ofstream(inside / "net.weft") << classifier();
  const Json document = post("documents/open", {{"path", "net.weft"}});
  post("documents/autosave", edit(document, 1, "edited", "a"));
  std::ofstream(inside / "net.weft", std::ios::app) << "/* \"one\" */ // changed elsewhere";
  EXPECT_EQ(post("documents/open", {{"path", "./net.weft"}})["design"]["metadata"]["mark"], "edited");
  EXPECT_NE(post("documents/open", {{"path", "net.weft"}, {"fresh", true}})["id"], document["id"]);
  EXPECT_EQ(mark_of(document), "edited");

  Json save = edit(document, 2, "edited", "a");
  expect_refusal("documents/save", save, 409, "has changed");
  save["overwrite"] = true;
  EXPECT_EQ(post("documents/save", save)["unsaved"], false);
  EXPECT_THAT(bytes_of(inside / "net.weft"), HasSubstr("edited"));
  EXPECT_THAT(bytes_of(inside / "net.weft"), testing::StartsWith("/* \"one\" */\n// changed elsewhere\n{"));
  std::ofstream(inside / "other.weft") << "precious";
  save.update({{"path", "other.weft"}, {"overwrite", false}});
  expect_refusal("documents/save", save, 409, "exists");
}

TEST_F(StudioDocumentTest, ADesignKeepsItsSourcesAndLargeIntegersWhereverItIsSaved) {
  std::filesystem::create_directories(inside / "a/b");
  std::ofstream(inside / "a/cut.weft") << design_with(R"({
    "inputs": [{"name": "x", "source": {"kind": "file", "path": "../x.npy"}}], "outputs": ["cut"],
    "nodes": [{"id": "cut", "operator": "Slice", "inputs": ["x"], "attributes": {"starts": [198], "ends": [9223372036854775807]}}]})");
  Json document = post("documents/open", {{"path", "a/cut.weft"}});
  EXPECT_EQ(graph_of(document["design"])["nodes"][0]["attributes"]["ends"][0], "9223372036854775807");
  EXPECT_EQ(post("run", {{"design", document["design"]}})["outputs"][0]["shape"], Json({2, 3}));
  Json save = edit(document, 1, "", "a");
  save["path"] = "a/b/cut.weft";
  post("documents/save", save);
  EXPECT_EQ(succeed("weft run inside/a/b/cut.weft --json").records().at(0)["shape"], Json({2, 3}));
}

TEST_F(StudioDocumentTest, ANewHeadStartsAfreshAndTheOtherWeightsStay) {
  succeed(train_small + "&& mv m.safetensors inside");
  const Json document = post("documents/open", {{"path", "m.safetensors"}});
  Json request{{"document", document["id"]}, {"design", document["design"]}, {"outputs", 3}, {"revision", 1}};
  request["path"] = "same.safetensors";
  post("export", request);
  request["path"] = "same.onnx";
  post("export", request);
  const std::string data = " --data x.npy --target y.npy --json";
  const Json score = succeed("weft test inside/m.safetensors" + data).records().at(0);
  EXPECT_EQ(succeed("weft test inside/same.safetensors" + data).records().at(0), score);
  EXPECT_EQ(succeed("weft test inside/same.onnx" + data).records().at(0)["accuracy"], score["accuracy"]);

  const Json imported = post("documents/open", {{"path", "same.onnx"}});
  post("export", {{"document", imported["id"]}, {"design", imported["design"]}, {"path", "again.safetensors"}});
  EXPECT_EQ(succeed("weft test inside/again.safetensors" + data).records().at(0)["accuracy"], score["accuracy"]);

  request["design"] = post("documents/head", request)["design"];
  const Json nodes = post("check", request)["sets"][0]["graphs"][0]["nodes"];
  EXPECT_EQ(nodes["0"]["stored"], "kept");
  EXPECT_EQ(nodes["head"]["stored"], "fresh");
  request["path"] = "new.weft";
  post("documents/save", request);
  const auto before = read_safetensors(inside / "m.safetensors").tensors;
  const auto after = read_safetensors(inside / "new.weights.safetensors").tensors;
  EXPECT_EQ(after.size(), 4);
  EXPECT_EQ(after.at("0.weight").to_vector(), before.at("0.weight").to_vector());
  EXPECT_NE(after.at("head.weight").to_vector(), before.at("2.weight").to_vector());
}

TEST_F(StudioTest, AnOpenedModelOfATableFindsItsColumnsByName) {
  std::ofstream table(inside / "t.csv"), reordered(inside / "r.csv");
  table << "a,b,y\n";
  reordered << "b,y,a\n";
  for (int row = 0; row < 60; ++row) {
    const int a = row % 7, b = row % 5 * 100;
    table << a << ',' << b << ',' << a + 0.5 << '\n';
    reordered << b << ',' << a + 0.5 << ',' << a << '\n';
  }
  table.close();
  reordered.close();
  succeed("cd inside && weft train --data t.csv --target y --epochs 5 --out t.safetensors");
  const Json document = post("documents/open", {{"path", "t.safetensors"}});
  const Json report = post(
      "model/test",
      {{"document", document["id"]}, {"design", document["design"]}, {"data", {{"source", "r.csv"}, {"target", "y"}}}});
  const Json score = succeed("weft test inside/t.safetensors --data inside/t.csv --json").records().at(0);
  EXPECT_NEAR(report["score"]["rmse"].get<double>(), score["rmse"].get<double>(), 1e-5);
}

TEST_F(StudioTest, AnOnnxFileForOneRowIsExportedWithAFreeBatch) {
  succeed(train + "--layers dense:3 --epochs 0 && weft export m.safetensors --set batch=1 --out inside/one.onnx");
  const Json document = post("documents/open", {{"path", "one.onnx"}});
  post("export", {{"document", document["id"]}, {"design", document["design"]}, {"path", "any.onnx"}});
  const auto batch_in = [&](const std::string& name) {
    return Json::parse(succeed("weft inspect --design inside/" + name).out)["graphs"][0]["inputs"][0]["shape"][0];
  };
  EXPECT_EQ(batch_in("one.onnx"), 1);
  EXPECT_EQ(batch_in("any.onnx"), "batch");
}

TEST_F(StudioTest, CheckingGivesShapesCostsAndFaultsByNode) {
  Json design = classifier();
  Json graph = post("check", {{"design", design}})["sets"][0]["graphs"][0];
  EXPECT_EQ(graph["nodes"]["first"]["results"][0]["shape"], Json::array({"batch", 8}));
  EXPECT_EQ(graph["parameters"], (4 * 8) + (9 * 3));
  EXPECT_EQ(graph["flops"], (7 * 8) + 8 + (17 * 3));

  graph_of(design)["nodes"][0]["attributes"]["outputs"] = 64;
  graph_of(design)["nodes"][1]["operator"] = "Relux";
  graph = post("check", {{"design", design}})["sets"][0]["graphs"][0];
  EXPECT_EQ(graph["nodes"]["first"]["results"][0]["shape"], Json::array({"batch", 64}));
  ASSERT_EQ(graph["faults"].size(), 1);
  EXPECT_EQ(graph["faults"][0]["subject"], "bent");
  EXPECT_THAT(graph["faults"][0]["cause"].get<std::string>(), testing::StartsWith("unknown operator"));

  const Json session = get("session");
  for (const Json& each : session["templates"]) {
    EXPECT_EQ(post("check", post("documents/create", {{"template", each["id"]}}))["faults"], Json::array()) << each;
  }
}

/// Doubles its input `trips` times, and takes the root of what is not negative.
constexpr const char* doubling = R"({"inputs": [{"name": "x", "shape": [2, 2]}], "outputs": ["chosen"], "nodes": [
  {"id": "loop", "operator": "Loop", "inputs": ["x"], "attributes": {"count": "=trips"}, "bodies": [{
    "inputs": ["trip", "held"], "outputs": ["twice"], "nodes": [{"id": "twice", "operator": "Add", "inputs": ["held", "held"]}]}]},
  {"id": "yes", "operator": "Constant", "attributes": {"value": 1}},
  {"id": "chosen", "operator": "Branch", "inputs": ["yes"], "bodies": [
    {"outputs": ["root"], "nodes": [{"id": "root", "operator": "Sqrt", "inputs": ["loop"]}]}, {"outputs": ["x"]}]}]})";

TEST_F(StudioTest, AnyWireOfARunCanBeRead) {
  const Json result = post("run", {{"design", design_with(doubling, R"([{"name": "trips", "value": 1}])")},
                                   {"variables", {{"trips", 2}}},
                                   {"inputs", {{"x", {{"text", "1, 4\n9, -1"}}}}}});
  EXPECT_EQ(result["outputs"][0]["shape"], Json::array({2, 2}));
  Json wire{{"result", result["id"]}, {"graph", 0}, {"wire", "root"}};
  const Json statistics = post("values/describe", wire)["statistics"];
  EXPECT_EQ(statistics["nonFinite"], 1);
  EXPECT_EQ(statistics["mean"], 4);
  EXPECT_NEAR(statistics["deviation"].get<double>(), std::sqrt(8. / 3), 1e-12);

  wire.update({{"wire", "twice"}, {"start", {0, 1, 0}}, {"count", {9, 1, 1}}});
  EXPECT_EQ(post("values/window", wire), Json({{"shape", {2, 1, 1}}, {"values", {18, 36}}}));
  wire.update({{"wire", "loop"}, {"path", "loop.npy"}});
  post("values/save", wire);
  EXPECT_THAT(read_npy(inside / "loop.npy").to_vector(), testing::ElementsAre(4, 16, 36, -4));
  expect_refusal("values/save", wire, 409, "exists");
  expect_refusal("run", {{"design", classifier()}, {"inputs", {{"x", {{"text", "1, 2, 3\n4, five, 6"}}}}}}, 400,
                 "what was typed");
}

TEST_F(StudioTest, ALongRunBlocksNothingAndCanBeCancelled) {
  const Json design = design_with(doubling, R"([{"name": "trips", "value": 100000000}])");
  auto endless = std::async(std::launch::async, [&] {
    expect_refusal("run", {{"design", design}, {"fillAtRandom", true}, {"runs", 1000}, {"ticket", "long"}}, 409,
                   "cancelled");
  });
  EXPECT_EQ(endless.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  post("run", {{"design", classifier()}, {"fillAtRandom", true}});
  post("cancel", {{"ticket", "long"}});
}

TEST_F(StudioTrainingTest, ItsCommandLineGivesTheSameModelAndScore) {
  const std::string odd_name = "-it's $(touch made).npy";
  std::filesystem::copy(inside / "x.npy", inside / odd_name);
  Json design = classifier();
  graph_of(design)["nodes"][0]["notes"]["frozen"] = "true";
  const Json run = start({{"data", {{"source", odd_name}, {"target", "y.npy"}}},
                          {"epochs", 3},
                          {"batch", 16},
                          {"learningRate", 0.03},
                          {"optimizer", "momentum"},
                          {"seed", 7},
                          {"validation", 0.2}},
                         design);
  const Json training = wait_for(run, "done");
  const std::string model = training["model"];
  const std::string bytes = bytes_of(inside / model);
  EXPECT_THAT(training["command"].get<std::string>(), HasSubstr("--freeze first"));
  const auto epochs =
      succeed("cd inside && rm " + model + " && " + training["command"].get<std::string>() + " --threads 1 --json")
          .records();
  EXPECT_TRUE(bytes_of(inside / model) == bytes);
  EXPECT_EQ(training["history"][2]["loss"], epochs.at(2)["loss"]);
  EXPECT_FALSE(exists(inside / "made"));

  const Json report = post("model/test", run);
  EXPECT_EQ(report["score"]["rows"], 40);
  EXPECT_NEAR(report["score"]["loss"].get<double>(), epochs.back()["validation"]["loss"].get<double>(), 1e-6);
  EXPECT_THAT(training["notes"].dump(), HasSubstr("40 are held out for validation, at random within each class"));
  const double accuracy = epochs.back()["validation"]["accuracy"];
  double right = 0;
  for (std::size_t label = 0; label < 3; ++label) right += report["confusion"][label][label].get<double>();
  EXPECT_NEAR(right / 40, accuracy, 1e-9);
  EXPECT_EQ(report["score"]["beatsBaseline"], accuracy > report["score"]["baseline"].get<double>());
  const Json mistake = report["mistakes"][0];
  const Json answer = post("model/predict", {{"run", run["run"]}, {"row", mistake["values"]}});
  EXPECT_NE(mistake["predicted"], mistake["target"]);
  EXPECT_NEAR(answer["answer"][std::stoi(mistake["predicted"].get<std::string>())].get<double>(),
              mistake["amount"].get<double>(), 1e-5);
  EXPECT_EQ(answer["layers"][1]["maps"]["shape"], Json::array({8}));
}

TEST_F(StudioTrainingTest, PausesStopsAndGoesOnEvenAfterTheServerIsKilled) {
  Json run = start({{"epochs", 100000000}});
  wait_until(run, [](const Json& training) { return training["progress"] > 2; });
  post("training/pause", run);
  // The weights come only between steps, so the pause has then begun.
  const Json asking{{"run", run["run"]}, {"row", {1, 0, 0}}};
  const Json answer = post("model/predict", asking)["answer"];
  const Json paused = post("training/get", run)["progress"];
  EXPECT_EQ(post("model/predict", asking)["answer"], answer);
  EXPECT_EQ(post("training/get", run)["progress"], paused);
  post("training/continue", run);
  wait_until(run, [&](const Json& training) { return training["progress"] > paused; });
  post("training/stop", run);
  const Json stopped = wait_for(run, "stopped");

  post("training/continue", run);
  wait_until(run, [&](const Json& training) { return training["progress"] > stopped["progress"].get<double>() + 2; });
  studio.emplace(inside);
  const Json found = wait_for(run, "interrupted");
  EXPECT_EQ(found["history"][0], stopped["history"][0]);
  run["epochs"] = 2;
  post("training/continue", run);
  EXPECT_DOUBLE_EQ(wait_for(run, "done")["progress"].get<double>(), found["progress"].get<double>() + 2);
  EXPECT_TRUE(exists(inside / stopped["model"].get<std::string>()));
}

TEST_F(StudioTrainingTest, ContinuingAnEndedRunKeepsItsOptimizer) {
  const auto run_of = [&](int epochs) {
    return start({{"epochs", epochs}, {"learningRate", 0.01}, {"validation", 0}});
  };
  const std::string whole = wait_for(run_of(4), "done")["model"];
  const Json halves = run_of(2);
  wait_for(halves, "done");
  studio.emplace(inside);
  post("training/continue", halves);
  const Json ended = wait_for(halves, "done");
  const std::string model = ended["model"];
  EXPECT_TRUE(bytes_of(inside / model) == bytes_of(inside / whole));
  succeed("cd inside && rm " + model + " && " + ended["command"].get<std::string>() + " && cmp " + model + " " + whole);
}

TEST_F(StudioTrainingTest, AFailedRunTellsWhyAndAPictureCanBeLearnt) {
  EXPECT_THAT(wait_for(start({{"frozen", {"absent"}}}), "failed")["error"].get<std::string>(),
              HasSubstr("no node \"absent\""));
  const Json design = post("documents/create", {{"template", "learn-image"}})["design"];
  Json settings = Json::parse(design["metadata"]["studio.training"].get<std::string>());
  settings["epochs"] = 3;
  const Json run = start(settings, design);
  wait_for(run, "done");
  const Json score = post("model/test", run)["score"];
  EXPECT_LT(score["rmse"].get<double>(), 0.6 * score["baseline"].get<double>());
  EXPECT_EQ(post("model/picture", run)["width"], 128);
}

}  // namespace
}  // namespace weft
