#include "cli/command_test.h"
#include "support/expect.h"

namespace weft {
namespace {

using Export = CommandTest;

TEST_F(Export, GivesWhatPredictDoesThroughOnnxAndDesigns) {
  succeed(train_small);
  succeed("weft predict m.safetensors --data x.npy --out expected.npy");
  const nlohmann::json record = succeed("weft export m.safetensors --out m.onnx --json").records().at(0);
  EXPECT_EQ(record["batches"], nlohmann::json({1, 7}));
  succeed("weft export m.onnx --out m.weft && weft export m.weft --set batch=200 --out fixed.onnx");
  for (const std::string file : {"m.onnx", "m.weft", "fixed.onnx"}) {
    succeed("weft run " + file + " --input x.npy --out found.npy");
    expect_close(read_npy(folder / "found.npy"), read_npy(folder / "expected.npy"));
  }
  succeed("weft export m.weft --set batch=1 --out one.onnx");
  EXPECT_EQ(succeed("weft export one.onnx --out freed.onnx --json").records().at(0)["batches"], record["batches"]);
  expect_failure("weft export m.safetensors --out m.tflite", 1, "must end in one of .onnx");
  expect_failure("weft export m.onnx --out m.onnx", 1, "would destroy the input");
  expect_failure("weft export m.weft --set depth=2 --out n.onnx", 1, "no variable \"depth\"");
}

}  // namespace
}  // namespace weft
