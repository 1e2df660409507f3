#include "cli/command_test.h"
#include "weft/io/image.h"
#include "weft/io/npz.h"
#include "weft/ops/catalogue.h"
#include "weft/train/sweep.h"

namespace weft {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class RunCommand : public CommandTest {
 protected:
  RunCommand() {
    write_design("sum.weft", R"("sets": [
      {"name": "total", "variables": [{"name": "step", "value": 1}], "graphs": [{
        "inputs": [{"name": "x", "shape": ["n", 2], "source": {"kind": "sequence", "start": 1, "step": "=step"}},
                   {"name": "last", "shape": ["n", 2], "buffer": "sum"}],
        "nodes": [{"id": "sum", "operator": "Add", "inputs": ["x", "last"]}], "outputs": ["sum"]}]},
      {"name": "sign", "graphs": [{"inputs": [{"name": "x", "shape": ["n"]}],
        "nodes": [{"id": "y", "operator": "Neg", "inputs": ["x"]}], "outputs": ["y", "x"]}]}])");
    write_design("copy/copy.weft", R"("variables": [{"name": "to", "value": "out.csv"}], "graphs": [{
      "inputs": [{"name": "x", "source": {"kind": "file", "path": "in.csv"}}],
      "outputs": [{"name": "y", "from": "x", "file": "=to"}]}])");
    std::ofstream(folder / "copy/in.csv") << "a;b\n1,5;2\n3;255\n";
  }

  void write_design(const std::string& name, const std::string& members) const {
    create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << R"({"format": "weft-design", "version": 2, )" << members << "}";
  }

  json values_from(const std::string& line) const { return succeed(line + " --json").records().at(0).at("values"); }
};

TEST_F(RunCommand, RunsASetWithItsVariablesAndInputs) {
  EXPECT_EQ(succeed("weft run sum.weft").out, "sum: float32 [1, 2]\n[[1, 2]]\n");
  EXPECT_EQ(values_from("weft run sum.weft --set step=2 --set n=2 --runs 3"), json({3, 9, 15, 21}));
  EXPECT_EQ(values_from("weft run sum.weft --runs 3 --device opencl"), json({3, 6}));
  std::ofstream(folder / "v.csv") << "2020\n1,5\ninf\n";
  EXPECT_EQ(values_from("weft run sum.weft --page sign --input x=v.csv:skip=1:decimal=comma"), json({-1.5, "-inf"}));
  const std::string random = "weft run sum.weft --input x=random --seed ";
  EXPECT_EQ(values_from(random + "1"), values_from(random + "1"));
  EXPECT_NE(values_from(random + "1"), values_from(random + "2"));

  write_npz(folder / "in.npz", {{"x", Tensor::from_vector({1, -2}, {2})}, {"spare", Tensor::ones({})}});
  EXPECT_EQ(succeed("weft run sum.weft --page sign --input in.npz --out out.npz").out, "");
  expect_array(read_npz(folder / "out.npz").at(0).tensor, DType::float32, {2}, {-1, 2});
  EXPECT_THAT(succeed("weft inspect out.npz").out, HasSubstr("y: float32 array of the shape [2]\nx: "));
}

TEST_F(RunCommand, SavesOutputsInTheCurrentFolder) {
  succeed("for to in out.csv out.bin out.npy out.png; do weft run copy/copy.weft --set to=$to || exit; done");
  EXPECT_EQ(bytes_of(folder / "out.csv"), "1.5,2.0\n3.0,255.0\n");
  EXPECT_EQ(bytes_of(folder / "out.bin"), hex("0000c03f 00000040 00004040 00007f43"));
  expect_array(read_npy(folder / "out.npy"), DType::float32, {2, 2}, {1.5, 2, 3, 255});
  expect_array(read_image(folder / "out.png"), DType::uint8, {2, 2, 1}, {2, 2, 3, 255});
}

TEST_F(RunCommand, OutputsNeitherLeaveTheFolderNorDestroyInputs) {
  const std::string design = bytes_of(folder / "copy/copy.weft");
  succeed("cd copy && ln -s .. up && ln -s ../new.csv dangling.csv && ln -s copy.weft self.csv");
  const std::string save = "cd copy && weft run copy.weft --set to=";
  for (const std::string name : {"../new.csv", "$PWD/new.csv", "up/new.csv", "dangling.csv"}) {
    expect_failure(save + name, 1, "inside");
  }
  expect_failure(save + "copy.weft", 1, "must end in");
  expect_failure(save + "self.csv", 1, "would destroy copy.weft");
  expect_failure(save + "in.csv", 1, "would destroy in.csv");
  expect_failure("weft run copy/copy.weft --out copy/in.csv", 1, "would destroy");
  EXPECT_EQ(bytes_of(folder / "copy/copy.weft"), design);
  EXPECT_FALSE(exists(folder / "new.csv"));
}

TEST_F(RunCommand, BadInputAndUsageAreRefused) {
  write_design("bad.weft", R"("graphs": [{"inputs": [{"name": "x", "shape": [2]}], "outputs": ["a"], "nodes": [
    {"id": "a", "operator": "Frob", "inputs": ["x"]}, {"id": "b", "operator": "Nicate", "inputs": ["x"]}]}])");
  EXPECT_THAT(run("weft run bad.weft").messages, ContainsRegex("Frob.*Nicate.*no value is given"));
  const Outcome listed = run("weft inspect bad.weft --json");
  EXPECT_EQ(listed.status, 1);
  EXPECT_EQ(listed.records().at(0).at("faults").size(), 2);

  write_npz(folder / "in.npz", {{"X", Tensor::ones({1, 2})}});
  expect_failure("weft run sum.weft --input in.npz", 1, "there is no input \"X\"");
  expect_failure("weft run sum.weft --input x=x.npy", 1, "takes the shape [n, 2], but got [200, 3]");
  expect_failure("weft run sum.weft --set stride=2", 1, "no variable \"stride\"");
  expect_failure("weft run sum.weft --page other", 1, "no set \"other\"");
  expect_failure("weft run sum.weft --page sign --input x=random --out y.npy", 1, "name an .npz file");
  expect_failure("weft run sum.weft --set step", 2, "VARIABLE=VALUE");
  expect_failure("weft run sum.weft --runs 0", 2, "at least one");
}

TEST_F(RunCommand, AModelGivesItsAnswer) {
  succeed(train_small + "&& weft predict m.safetensors --data x.npy --out predicted.npy");
  succeed("weft run m.safetensors --input x.npy --out ran.npy");
  EXPECT_THAT(read_npy(folder / "ran.npy").to_vector(),
              testing::Pointwise(testing::FloatNear(1e-6), read_npy(folder / "predicted.npy").to_vector()));
}

TEST_F(RunCommand, BenchTimesCallsOfTheGivenSize) {
  const auto timed = [&](const std::string& size) {
    return succeed("weft bench sum.weft --page sign --runs 9 --json --device cpu --set n=" + size).records().at(0);
  };
  const json small = timed("1");
  EXPECT_EQ(small.at("runs"), 9);
  EXPECT_GT(small.at("median_us"), 0);
  EXPECT_GT(timed("4000000").at("min_us").get<double>(), 10 * small.at("min_us").get<double>());
}

TEST_F(RunCommand, BenchCountsEachNodesWork) {
  succeed(train + "--layers 'dense:40 flatten dense:3' --epochs 0");
  std::map<std::string, json> nodes;
  for (const json& record : succeed("weft bench m.safetensors --profile --set batch=1 --runs 5 --json").records()) {
    nodes[record.value("node", "whole")] = record;
  }
  EXPECT_EQ(nodes["0"].at("flops"), 2 * 3 * 40);
  EXPECT_GE(nodes["0"].at("bytes"), 4 * (3 + 3 * 40 + 40));
  EXPECT_GT(nodes["0"].at("us"), 0);
  EXPECT_EQ(nodes["1"].at("bytes"), 0);
  EXPECT_EQ(nodes["2"].at("flops"), 2 * 40 * 3);
  EXPECT_GT(nodes["whole"].at("median_us"), 0);
}

TEST_F(RunCommand, BenchSweepsTheBatchesThatTheRowsFill) {
  std::vector<Index> batches;
  for (const json& point :
       succeed("weft bench --sweep --data x.npy --target y.npy --device cpu --json --out plot.svg").records()) {
    batches.push_back(point.at("batch"));
    EXPECT_GT(point.at("seconds"), 0);
  }
  EXPECT_THAT(batches, testing::ElementsAre(10, 20, 40, 80, 160));
  EXPECT_THAT(bytes_of(folder / "plot.svg"), AllOf(HasSubstr("<polyline"), HasSubstr(">160<")));
  expect_failure("weft bench", 2, "file is required");
  expect_failure("weft bench sum.weft --data x.npy", 2, "requires --sweep");
  expect_failure("weft bench sum.weft --sweep", 1, "needs --data");
}

TEST(Sweep, CountsAnOvertakingOnlyIfItLasts) {
  const Sweep cpu{"cpu", {{10, 4}, {20, 3}, {40, 2}, {80, 2}}};
  EXPECT_EQ(overtaking_batch(cpu, {"gpu", {{10, 3}, {20, 5}, {40, 1}, {80, 1}}}), 40);
  EXPECT_EQ(overtaking_batch(cpu, {"gpu", {{10, 1}, {20, 1}, {40, 1}, {80, 2}}}), 0);
}

TEST_F(RunCommand, InspectListsEverySet) {
  EXPECT_THAT(succeed("weft inspect sum.weft").out,
              AllOf(HasSubstr("set \"total\"\nvariables: step=1"), ContainsRegex("y +Neg +x +float32 \\[64\\]")));
  const json graph = succeed("weft inspect sum.weft --json").records().at(0).at("sets").at(0).at("graphs").at(0);
  EXPECT_EQ(graph.at("inputs").at(1).at("buffer"), "sum");
  EXPECT_EQ(graph.at("outputs").at(0).at("shape"), json({64, 2}));
  EXPECT_EQ(values_from("weft inspect sum.weft --design > again.weft && weft run again.weft"), json({1, 2}));
}

TEST_F(RunCommand, OpsDescribesTheCatalogue) {
  EXPECT_EQ(succeed("weft ops --json").records().size(), catalogue().size());
  const json entry = succeed("weft ops leaky_relu --json").records().at(0);
  EXPECT_EQ(entry.at("category"), "activation");
  EXPECT_EQ(entry.at("attributes").at(0).at("default"), 0.01);
  EXPECT_THAT(succeed("weft ops conv").out, HasSubstr("Conv(x, weight?, bias?) -> y"));
  EXPECT_THAT(succeed("weft ops --markdown").out, ContainsRegex("## Activation operators.*### Relu\n"));
  expect_failure("weft ops Rellu", 1, "Relu");
}

}  // namespace
}  // namespace weft
