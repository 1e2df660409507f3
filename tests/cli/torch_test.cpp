#include "cli/command_test.h"
#include "support/expect.h"
#include "weft/io/pth.h"
#include "weft/io/safetensors.h"
#include "weft/model/model.h"

namespace weft {
namespace {

using testing::HasSubstr;

class TorchExchange : public CommandTest {
 protected:
  /// Its names would end a Python string, and two of them are those of a model's input and output.
  void train_on_a_table() const {
    std::ofstream table(folder / "t.csv");
    table << "input,probabilities,\"k\"\")\\\",label\n";
    for (int row = 0; row < 60; ++row) {
      table << (row == 3 ? "" : std::to_string(row % 7 * 0.5)) << ',' << row * row % 11 * 0.25 << ','
            << (row % 3 == 0 ? "red" : "\"blue\"\"]\"") << ',' << (row % 7 < 3 ? "low" : "high") << '\n';
    }
    table.close();
    succeed("weft train --data t.csv --target label --epochs 2 --out t.safetensors");
  }

  Tensor predicted(const std::string& words) const {
    succeed("weft predict " + words + " --out answers.npy");
    return read_npy(folder / "answers.npy");
  }
};

TEST_F(TorchExchange, WeightsGoOutAndComeBackUnderTheirNames) {
  succeed(train_small + "&& weft export m.safetensors --out model.pth");
  const Safetensors stored = read_safetensors(folder / "m.safetensors");
  const State exported = read_pth(folder / "model.pth");
  EXPECT_EQ(exported.size(), stored.tensors.size());
  for (const auto& [name, tensor] : exported) EXPECT_EQ(tensor.to_vector(), stored.tensors.at(name).to_vector());
  EXPECT_THAT(bytes_of(folder / "model.py"), HasSubstr("self[\"2\"] = nn.Linear(16, 3)\n"));
  EXPECT_THAT(succeed("weft inspect model.pth").out, HasSubstr("0.weight: float32 array of the shape [16, 3]"));

  const Tensor expected = predicted("m.safetensors --data x.npy");
  succeed(train + "--layers 'dense:16 relu dense:3' --seed 5 --epochs 0 --weights model.pth");
  expect_close(predicted("m.safetensors --data x.npy"), expected);
  succeed("weft inspect m.safetensors --design > bare.weft");
  succeed("weft run bare.weft --weights model.pth --input x.npy --out logits.npy");
  EXPECT_EQ(argmax(read_npy(folder / "logits.npy")).to_vector(), argmax(expected).to_vector());
}

TEST_F(TorchExchange, WeightsThatDoNotFitAreListedAndFailUnlessAllowed) {
  write_pth(folder / "w.pth",
            {{"0.weight", Tensor::ones({3, 3})}, {"2.bias", Tensor::ones({4})}, {"extra", Tensor::ones({})}});
  const std::string command = train + "--layers 'dense:3 relu dense:3' --epochs 0 --weights w.pth";
  for (const char* fault : {"0.bias is missing", "2.bias is [4] but must be [3]", "extra is unused"})
    expect_failure(command, 1, fault);
  EXPECT_FALSE(std::filesystem::exists(folder / "m.safetensors"));
  EXPECT_THAT(succeed(command + " --allow-mismatch").messages, HasSubstr("extra is unused"));
  EXPECT_EQ(read_safetensors(folder / "m.safetensors").tensors.at("0.weight").to_vector(), std::vector<float>(9, 1));
}

TEST_F(TorchExchange, ReplacesOnlyItsOwnUneditedModule) {
  const std::string command = "weft export m.safetensors --out model.pth";
  succeed(train_small + "&& " + command + " && " + command + " && test ! -e weft_model.py");
  succeed("sed -i 's/F.relu/F.gelu/' model.py");
  EXPECT_THAT(succeed(command).messages, HasSubstr("weft_model.py"));
  EXPECT_THAT(bytes_of(folder / "model.py"), HasSubstr("F.gelu"));
  succeed("echo mine > weft_model.py && rm model.pth");
  expect_failure(command, 1, "hold other work");
  EXPECT_EQ(bytes_of(folder / "weft_model.py"), "mine\n");
  EXPECT_FALSE(std::filesystem::exists(folder / "model.pth"));
}

TEST_F(TorchExchange, NamesStayTextInTheModule) {
  train_on_a_table();
  succeed("weft export t.safetensors --out model.pth");
  EXPECT_THAT(bytes_of(folder / "model.py"), HasSubstr(R"py("k\")\\": ["blue\"]", "red"],)py"));
  EXPECT_THAT(bytes_of(folder / "model.py"), HasSubstr("\nANSWER = \""));
}

TEST_F(TorchExchange, AProductOfIntegersWrapsInInt64) {
  std::ofstream(folder / "p.weft") << R"({"format": "weft-design", "version": 2, "graphs": [{
    "inputs": [{"name": "a", "type": "uint32", "shape": [2, 2]}], "outputs": ["y"], "nodes": [
      {"id": "square", "operator": "MatMul", "inputs": ["a", "a"]},
      {"id": "y", "operator": "Gemm", "inputs": ["square", "a"], "attributes": {"alpha": -3}}]}]})";
  succeed("weft export p.weft --out p.pth");
  EXPECT_THAT(bytes_of(folder / "model.py"), HasSubstr("square = (a.long() @ a.long()).to(torch.uint32)"));
}

TEST_F(TorchExchange, ATablesOnnxFileTakesItsColumnsAndOpensAgain) {
  train_on_a_table();
  succeed("weft export t.safetensors --out t.onnx && weft export t.onnx --out again.onnx");
  succeed("sed 's/,red,/,green,/' t.csv > unseen.csv");
  const Tensor expected = predicted("t.safetensors --data unseen.csv");
  for (const std::string file : {"t.onnx", "again.onnx"}) {
    EXPECT_THAT(bytes_of(folder / file), HasSubstr("LabelEncoder"));
    expect_close(predicted(file + " --data unseen.csv"), expected);
  }
  EXPECT_EQ(load_model(folder / "t.onnx").task().schema, load_model(folder / "t.safetensors").task().schema);
  // A front that is no longer Weft's is not taken off as if it were.
  succeed("LC_ALL=C sed 's/RED/TAN/' t.onnx > changed.onnx");
  expect_failure("weft inspect changed.onnx", 1, "string");

  succeed("weft export t.safetensors --matrix --out matrix.onnx");
  EXPECT_THAT(bytes_of(folder / "matrix.onnx"), testing::Not(HasSubstr("LabelEncoder")));
  expect_close(predicted("matrix.onnx --data x.npy"), predicted("t.safetensors --data x.npy"));

  succeed("cp t.safetensors d.weights.safetensors");
  succeed("weft export t.safetensors --out d.weft && weft export t.safetensors --out d.weft");
  EXPECT_EQ(bytes_of(folder / "d.weights.safetensors"), bytes_of(folder / "t.safetensors"));
  EXPECT_FALSE(std::filesystem::exists(folder / "d.weights-3.safetensors"));
  for (const std::string file : {"matrix.onnx", "d.weft"})
    expect_close(predicted(file + " --data unseen.csv"), expected);
}

}  // namespace
}  // namespace weft
