#include "cli/command_test.h"
#include "weft/io/safetensors.h"
#include "weft/model/model.h"

// The files in formats/ were written, and their answers recorded, by the first release. Never write them again: a new
// version of a format gets new files beside them.
namespace weft {
namespace {

class SavedFormats : public CommandTest {
 protected:
  SavedFormats() {
    std::filesystem::copy(WEFT_SOURCE "/tests/cli/formats", folder,
                          std::filesystem::copy_options::recursive | std::filesystem::copy_options::overwrite_existing);
  }

  void expect_answers(const std::string& command, const std::string& name) const {
    succeed(command + " --device cpu --out now.npy");
    EXPECT_THAT(read_npy(folder / "now.npy").to_vector<double>(),
                testing::Pointwise(testing::DoubleNear(name == "series-1" ? 1e-3 : 1e-5),
                                   read_npy(folder / (name + ".answers.npy")).to_vector<double>()))
        << command;
  }

  /// Gives the file's metadata under this key a version from the future, and a key that only it would know.
  void make_newer(const std::string& name, const std::string& key) const {
    Safetensors file = read_safetensors(folder / name);
    nlohmann::json value = nlohmann::json::parse(file.metadata.at(key));
    file.metadata[key] = value.is_object() ? newer(value) : "99";
    write_safetensors(folder / name, file);
  }

  static std::string newer(nlohmann::json value) {
    value.update({{"version", 99}, {"novelty", true}});
    return value.dump();
  }

  const std::string resume =
      "weft train model-1.safetensors --data x.npy --target y.npy --epochs 4 --batch 8 --lr 0.01 --optimizer momentum "
      "--validation 0.2 --device cpu --out run-1.safetensors --resume --json";
};

TEST_F(SavedFormats, DesignsOfEachVersionGiveTheirAnswers) {
  // Four times x / 6 + 1 / 2, from -3 to 3. Version 2 made that slope 0.2.
  EXPECT_THAT(succeed("weft run design-1.weft --json").records().at(0).at("values").get<std::vector<double>>(),
              testing::Pointwise(testing::DoubleNear(1e-6), {0., 1., 2., 3., 4.}));
  expect_answers("weft run design-2.weft --input x.npy", "model-1");
}

TEST_F(SavedFormats, ModelsGiveTheirAnswers) {
  expect_answers("weft predict model-1.safetensors --data x.npy", "model-1");
  expect_answers("weft predict table-1.safetensors --data homes.csv", "table-1");
  expect_answers("weft predict series-1.safetensors --data visits.csv", "series-1");
  expect_answers("weft predict run-1.checkpoint.safetensors --data x.npy", "run-1.checkpoint");
}

TEST_F(SavedFormats, ModelsOpenWhole) {
  for (const char* name : {"model-1.safetensors", "table-1.safetensors", "series-1.safetensors"}) {
    SCOPED_TRACE(name);
    save_model(folder / "again.safetensors", load_model(folder / name));
    const Safetensors first = read_safetensors(folder / name);
    const Safetensors again = read_safetensors(folder / "again.safetensors");
    for (const auto& [key, tensor] : first.tensors) {
      expect_array(again.tensors.at(key), tensor.dtype(), tensor.shape(), tensor.to_vector<double>());
    }
    for (const auto& [key, text] : first.metadata) {
      // A later release may add to what it writes, and raise a version.
      for (const auto& change :
           nlohmann::json::diff(nlohmann::json::parse(text), nlohmann::json::parse(again.metadata.at(key)))) {
        EXPECT_TRUE(change["op"] == "add" || change["path"] == "/version" || key == "weft.version") << key << change;
      }
    }
  }
}

TEST_F(SavedFormats, TheCheckpointResumesAsItsUnbrokenRunWent) {
  const auto records = succeed(resume).records();
  const std::vector losses{0.80183125, 0.58682841, 0.55833942};
  ASSERT_EQ(records.size(), losses.size() + 1);
  for (std::size_t place = 0; place < losses.size(); ++place) {
    EXPECT_EQ(records[place].at("epoch"), place + 2);
    EXPECT_NEAR(records[place].at("loss"), losses[place], 1e-5);
  }
  // The epoch before the break stays the best.
  expect_answers("weft predict run-1.safetensors --data x.npy", "run-1.checkpoint");
}

TEST_F(SavedFormats, NewerVersionsAreRefusedByName) {
  const auto refusal = [](const std::string& format) { return "it has " + format + " format version 99, but Weft"; };
  std::ofstream(folder / "new.weft") << newer(nlohmann::json::parse(bytes_of(folder / "design-2.weft")));
  expect_failure("weft run new.weft", 1, refusal("design"));
  make_newer("table-1.safetensors", "weft.version");
  expect_failure("weft predict table-1.safetensors --data homes.csv", 1, refusal("model"));
  expect_failure("weft inspect table-1.safetensors", 1, refusal("model"));
  make_newer("series-1.safetensors", "weft.design");
  expect_failure("weft export series-1.safetensors --out e.onnx", 1, refusal("design"));
  make_newer("run-1.checkpoint.safetensors", "weft.run");
  expect_failure(resume, 1, refusal("checkpoint"));
  expect_failure(
      "weft train --data x.npy --target y.npy --out m.safetensors --load-optimizer run-1.checkpoint.safetensors", 1,
      refusal("checkpoint"));
}

}  // namespace
}  // namespace weft
