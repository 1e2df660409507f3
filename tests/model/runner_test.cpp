#include "weft/model/runner.h"

#include <cmath>

#include "io/file_test.h"
#include "weft/io/image.h"
#include "weft/io/npy.h"
#include "weft/io/npz.h"
#include "weft/model/check_design.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

WeightedDesign weighted_with(const std::string& members) {
  return {parse_design(R"({"format": "weft-design", "version": 2, )" + members + "}")};
}

class Running : public FileTest {
 protected:
  /// What the input "x" holds, given the rest of its entry.
  Tensor input_with(const std::string& members, RunOptions options = {}) const {
    options.file = folder / "d.weft";
    const auto design =
        weighted_with(R"("graphs": [{"inputs": [{"name": "x", )" + members + R"(}], "outputs": ["x"]}])");
    return Runner(design, options).run().front().tensor;
  }

  std::string refusal_of(const std::string& members, const RunOptions& options = {}) const {
    return error_from([&] { input_with(members, options); });
  }

  static std::string file_source(const std::string& name, const std::string& settings = "") {
    return R"(, "source": {"kind": "file", "path": ")" + name + '"' + settings + "}";
  }

  /// `sum` is x plus the last run's `twice`, which is twice that run's `sum`.
  const WeightedDesign feedback = weighted_with(R"("variables": [{"name": "gain", "value": 2}], "graphs": [
    {"name": "add", "inputs": [{"name": "x", "shape": ["n"]}, {"name": "last", "shape": ["n"], "buffer": "twice"}],
     "nodes": [{"id": "sum", "operator": "Add", "inputs": ["x", "last"]}], "outputs": ["sum"]},
    {"name": "off", "active": false, "nodes": [{"id": "twice", "operator": "Nonsense"}], "outputs": ["twice"]},
    {"name": "scale", "inputs": [{"name": "x", "buffer": "sum"},
                                 {"name": "k", "source": {"kind": "constant", "value": "=gain"}}],
     "nodes": [{"id": "twice", "operator": "Mul", "inputs": ["x", "k"]}],
     "outputs": ["twice", {"name": "seen", "from": "x"}]}])");
  const Tensor pair = Tensor::from_vector({1, 10}, {2});
};

TEST_F(Running, BuffersAreSharedAndKeepTheirValues) {
  Runner runner(feedback, {.inputs = {{"x", pair}}});
  const State first = runner.run();
  EXPECT_THAT(runner.output_names(), ElementsAre("sum", "twice", "seen"));
  EXPECT_EQ(first[2].tensor.bytes().data(), first[0].tensor.bytes().data());
  EXPECT_THAT(runner.run()[0].tensor.to_vector(), ElementsAre(3, 30));
  EXPECT_THAT(runner.run()[0].tensor.to_vector(), ElementsAre(7, 70));
  EXPECT_THAT(runner.run({{"add/x", Tensor::zeros({2})}})[0].tensor.to_vector(), ElementsAre(14, 140));
  EXPECT_THAT(first[1].tensor.to_vector(), ElementsAre(2, 20));

  Runner started(feedback, {.variables = {{"gain", "3"}}, .inputs = {{"x", pair}, {"last", pair}}});
  EXPECT_THAT(started.run()[1].tensor.to_vector(), ElementsAre(6, 60));
  EXPECT_THAT(error_from([&] { started.run({{"scale/x", pair}}); }), HasSubstr("reads the buffer \"sum\""));
}

TEST_F(Running, ABufferMayHaveAShapeThatDependsOnData) {
  const auto design = weighted_with(R"("graphs": [
    {"inputs": [{"name": "x", "shape": [2]}], "nodes": [{"id": "at", "operator": "NonZero", "inputs": ["x"]}],
     "outputs": ["at"]},
    {"inputs": [{"name": "found", "type": "int64", "shape": [1, "n"], "buffer": "at"}],
     "nodes": [{"id": "y", "operator": "Reshape", "inputs": ["found"], "attributes": {"shape": [2]}}],
     "outputs": ["y"]}])");
  EXPECT_THAT(Runner(design, {.inputs = {{"x", pair}}}).run()[1].tensor.to_vector(), ElementsAre(0, 1));
}

TEST_F(Running, SourcesMakeNumbers) {
  expect_array(input_with(R"("shape": [2, 2], "source": {"kind": "constant", "value": [1, 2.5]})"), DType::float32,
               {2, 2}, {1, 2.5, 1, 2.5});
  EXPECT_THAT(
      input_with(R"("type": "int64", "source": {"kind": "constant", "value": 9007199254740993})").to_vector<Index>(),
      ElementsAre(9007199254740993));
  const std::string sequence = R"("type": "int8", "shape": ["n", 2], "source": {"kind": "sequence", "step": -3})";
  expect_array(input_with(sequence), DType::int8, {1, 2}, {0, -3});
  expect_array(input_with(sequence, {.variables = {{"n", "2"}}}), DType::int8, {2, 2}, {0, -3, -6, -9});
  EXPECT_THAT(refusal_of(sequence, {.variables = {{"n", "50"}}}), HasSubstr("cannot hold the float64 value -129"));

  const std::string normal = R"("shape": [20000], "source": {"kind": "normal", "mean": 5, "deviation": 2)";
  const Tensor drawn = input_with(normal + "}");
  EXPECT_NEAR(mean(drawn).item(), 5, 0.05);
  EXPECT_EQ(input_with(normal + "}").to_vector(), drawn.to_vector());
  EXPECT_NE(input_with(normal + "}", {.seed = 1}).to_vector(), drawn.to_vector());
  EXPECT_EQ(input_with(normal + R"(, "seed": 4})", {.seed = 1})[{7}], input_with(normal + R"(, "seed": 4})")[{7}]);
  const std::vector<float> dice =
      input_with(R"("type": "int32", "shape": [3000], "source": {"kind": "uniform", "low": -1, "high": 1})")
          .to_vector();
  for (const float face : {-1.F, 0.F, 1.F}) EXPECT_NEAR(std::ranges::count(dice, face), 1000, 100);
}

TEST_F(Running, FilesTakeTheInputsShapeButNeverAnotherOrder) {
  std::ofstream(folder / "a.csv") << "a;b;c\n0;1;2\n3;4;5\n";
  std::ofstream(folder / "a.bin", std::ios::binary) << hex("000102030405");
  write_npz(folder / "a.npz", {{"w", pair}, {"x", Tensor::arange(6).reshape({2, 3})}});
  const std::vector<double> six{0, 1, 2, 3, 4, 5};
  expect_array(input_with(R"("shape": ["n", 1, 3])" + file_source("a.csv")), DType::float32, {2, 1, 3}, six);
  expect_array(input_with(R"("shape": ["n", 2])" + file_source("a.bin", R"(, "type": "uint8")")), DType::float32,
               {3, 2}, six);
  expect_array(input_with(R"("shape": [2, 3])" + file_source("a.npz")), DType::float32, {2, 3}, six);
  for (const std::string shape : {"[3, 2]", R"(["n"])", R"(["n", 1])", R"(["n", 2])"}) {
    EXPECT_THAT(refusal_of(R"("shape": )" + shape + file_source("a.csv")), HasSubstr("but got [2, 3]"));
  }

  write_image(folder / "a.png", Tensor::arange(6, DType::uint8).reshape({1, 2, 3}));
  expect_array(input_with(R"("shape": [1, 2, 3])" + file_source("a.png")), DType::float32, {1, 2, 3}, six);
  expect_array(input_with(R"("shape": ["n", 3, 1, 2])" + file_source("a.png")), DType::float32, {1, 3, 1, 2},
               {0, 3, 1, 4, 2, 5});
}

TEST_F(Running, ALossyConversionIsRefused) {
  const auto given = [&](const std::string& type, const Tensor& values) {
    return refusal_of(R"("type": ")" + type + '"', {.inputs = {{"x", values}}});
  };
  EXPECT_EQ(given("uint8", pair), "no error");
  EXPECT_THAT(given("int64", Tensor::from_vector({1, 2.5}, {2})), HasSubstr("float32 value 2.5 (element 1)"));
  EXPECT_THAT(given("int32", Tensor::from_scalar(NAN)), HasSubstr("nan"));
  EXPECT_THAT(given("uint64", Tensor::from_values<Index>({-1}, {})), HasSubstr("value -1"));
  EXPECT_THAT(given("int64", Tensor::from_scalar(0x1p63, {}, DType::float64)), HasSubstr("cannot hold"));
  EXPECT_THAT(given("float64", Tensor::from_values<Index>({9007199254740993}, {})), HasSubstr("9007199254740993"));
  EXPECT_THAT(given("float32", Tensor::from_scalar(1e39, {}, DType::float64)), HasSubstr("1e+39"));
  EXPECT_THAT(Runner(feedback, {.inputs = {{"x", pair.to(DType::float64)}}}).notes(),
              ElementsAre(HasSubstr("rounded")));
}

TEST_F(Running, CheckingFindsEveryFaultWithItsPlace) {
  const auto weighted = weighted_with(R"("sets": [
    {"name": "one", "variables": [{"name": "a", "value": 9, "max": 5}, {"name": "b", "value": "=c"}], "graphs": [
      {"name": "g", "inputs": [{"name": "p", "shape": [2], "buffer": "absent"},
                               {"name": "q", "shape": [2], "source": {"kind": "dice"}},
                               {"name": "r", "shape": ["=b"]}],
       "nodes": [{"id": "n", "operator": "Nonsense"}], "outputs": ["p"]},
      {"name": "h", "inputs": [{"name": "s", "shape": [3], "buffer": "p"}],
       "outputs": [{"name": "p", "from": "s"}, {"name": "t", "from": "s", "file": "../t.csv"},
                   {"name": "u", "from": "s", "file": "u.sh"}]}]},
    {"name": "two", "graphs": [{"inputs": [{"name": "x", "buffer": "x"}], "outputs": ["x"]}]}])");
  std::vector<std::string> messages;
  for (const Fault& fault : examine_design(weighted.design).faults) messages.push_back(fault.message);
  EXPECT_THAT(messages,
              testing::UnorderedElementsAre(
                  StartsWith(R"(set "one": variable "a")"), StartsWith(R"(set "one": variable "b")"),
                  StartsWith(R"(set "one": graph "g": input "p": its buffer "absent")"),
                  StartsWith(R"(set "one": graph "g": input "q": unknown source)"),
                  StartsWith(R"(set "one": graph "g": node "n")"),
                  HasSubstr(R"(input "s": it is float32 [3], but its buffer "p" is float32 [2])"),
                  HasSubstr(R"(graph "h": output "p": an earlier)"), HasSubstr(R"("../t.csv" must stay)"),
                  HasSubstr(R"("u.sh" must end in)"), StartsWith(R"(set "two": input "x": it needs a shape)")));
  EXPECT_THAT(error_from([&] { check_design(weighted.design); }), StartsWith("10 faults"));
  EXPECT_THAT(error_from([&] { Runner runner(weighted); }), StartsWith("9 faults"));
}

TEST_F(Running, WeightsAreSavedBesideTheDesignAndFoundByGraph) {
  const std::string layer = R"("inputs": [{"name": "x", "shape": [1, 1]}], "nodes": [
    {"id": "0", "operator": "Dense", "inputs": ["x"], "attributes": {"outputs": 1, "bias": false}},
    {"id": "1", "operator": "Dropout", "inputs": ["0"]}], )";
  WeightedDesign weighted = weighted_with(R"("graphs": [{"name": "a", )" + layer + R"("outputs": ["1"]},
                                                      {"name": "b", )" +
                                          layer + R"("outputs": ["0"]}])");
  weighted.weights = {{"0.weight", Tensor::from_scalar(2, {1, 1})}, {"b/0.weight", Tensor::from_scalar(3, {1, 1})}};
  save_design(folder / "d.weft", weighted);
  EXPECT_TRUE(exists(folder / "d.weights.safetensors"));
  const RunOptions options{.inputs = {{"x", Tensor::from_scalar(10, {1, 1})}}};
  const State outputs = Runner(load_design(folder / "d.weft"), options).run();
  EXPECT_EQ(outputs[0].tensor.item(), 20);
  EXPECT_EQ(outputs[1].tensor.item(), 30);

  weighted.weights[0].name = "c/0.weight";
  EXPECT_THAT(error_from([&] { Runner(weighted, options); }), AllOf(HasSubstr("no node"), HasSubstr("c/0.weight")));
  weighted.weights.erase(weighted.weights.begin());
  EXPECT_THAT(error_from([&] { Runner(weighted, options); }), HasSubstr("0.weight is missing"));
}

TEST_F(Running, WeightsCannotLieOutsideTheDesignsFolder) {
  create_directory(folder / "inner");
  create_directory_symlink(folder, folder / "inner/link");
  Design design = feedback.design;
  for (const std::string& name : {std::string("../w"), (folder / "w").string(), std::string("link/w")}) {
    design.weights = name;
    std::ofstream(folder / "inner/d.weft") << to_json(design);
    EXPECT_THAT(error_from([&] { load_design(folder / "inner/d.weft"); }), HasSubstr("inside")) << name;
  }
}

}  // namespace
}  // namespace weft
