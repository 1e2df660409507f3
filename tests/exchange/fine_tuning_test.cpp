#include "cli/command_test.h"
#include "exchange/onnx_file.h"
#include "weft/io/safetensors.h"
#include "weft/model/free_batch.h"
#include "weft/train/new_model.h"

namespace weft::onnx_file {
namespace {

/// Frees the file's batch, and expects five batches at once to get the answers that each gets alone.
BatchedGraph expect_any_batch(const File& file, Shape shape) {
  const WeightedDesign weighted = file.read();
  BatchedGraph batched = with_free_batch(graph_of(weighted), weighted.weights);
  const Index rows = std::exchange(shape[0], 5 * shape[0]);
  const Tensor x = noise(shape);
  const Tensor together = answer(batched.graph, batched.weights, x);
  for (Index start = 0; start < shape[0]; start += rows) {
    expect_close(together.slice(0, start, start + rows), file.run(x.slice(0, start, start + rows)));
  }
  return batched;
}

TEST(FreeBatch, FollowsTheBatchThroughReshapesAndJoins) {
  for (const Index rows : {1, 2}) {
    File file(13, {rows, 6});
    file.store("steps", integers({rows, 3, 2}));
    file.store("token", Tensor::ones({rows, 1, 2}));
    file.store("merged", integers({4 * rows, 2}));
    file.store("w", noise({2, 5}));
    file.store("split", integers({4, rows, -1}));
    file.node("Reshape", {"x", "steps"}, {"a"});
    file.node("Concat", {"token", "a"}, {"b"}, {{"axis", 1}});
    file.node("Transpose", {"b"}, {"c"}, {{"perm", List{1, 0, 2}}});
    file.node("Reshape", {"c", "merged"}, {"d"});
    file.node("MatMul", {"d", "w"}, {"e"});
    file.node("Reshape", {"e", "split"}, {"f"});
    file.node("ReduceMax", {"f"}, {"y"}, {{"axes", List{0}}, {"keepdims", 0}});
    EXPECT_FALSE(expect_any_batch(file, {rows, 6}).row_by_row);
  }
}

TEST(FreeBatch, RepeatsARecurrentInitialState) {
  File file(11, {1, 4, 2});
  file.store("w", noise({1, 12, 2}));
  file.store("r", noise({1, 12, 3}));
  file.store("start", noise({1, 1, 3}));
  file.node("Transpose", {"x"}, {"steps"}, {{"perm", List{1, 0, 2}}});
  file.node("LSTM", {"steps", "w", "r", "", "", "start", "start"}, {"", "last"}, {{"hidden_size", 3}});
  file.node("Squeeze", {"last"}, {"y"}, {{"axes", List{0}}});
  EXPECT_FALSE(expect_any_batch(file, {1, 4, 2}).row_by_row);
}

/// It takes the mean of everything, so a larger batch would run, and be wrong.
File centring(Index rows) {
  File file(13, {rows, 3});
  file.store("w", noise({3, 4}));
  file.node("ReduceMean", {"x"}, {"mean"});
  file.node("Sub", {"x", "mean"}, {"centred"});
  file.node("MatMul", {"centred", "w"}, {"logits"});
  file.node("Softmax", {"logits"});
  return file;
}

TEST(FreeBatch, RunsRowByRowWhereRowsWouldMix) {
  EXPECT_TRUE(expect_any_batch(centring(1), {1, 3}).row_by_row);
  expect_error([] { expect_any_batch(centring(2), {2, 3}); }, {"[2, 3]", "cannot be freed"});
}

Dataset rows_of(const Shape& shape, double scale = 1) {
  return {.inputs = noise(shape), .targets = Tensor::arange(shape[0]), .scale = scale};
}

Model model_of(const File& file, const Dataset& data, const ModelOptions& options = {}) {
  const WeightedDesign weighted = file.read();
  return pretrained_model(graph_of(weighted), weighted.weights, data, options);
}

/// Ends as SqueezeNet does, in [1, 4, 1, 1].
File squeezing(const std::string& activation) {
  File file(9, {1, 3, 1, 1});
  file.store("head.weight", noise({4, 3, 1, 1}));
  file.node("Conv", {"x", "head.weight"}, {"a"});
  file.node("GlobalAveragePool", {"a"}, {"b"});
  file.node(activation, {"b"}, {"c"});
  file.node("Identity", {"c"});
  return file;
}

TEST(PretrainedModel, AppliesAFinalActivationOnce) {
  const Dataset data = rows_of({4, 3});
  const Tensor row = data.inputs.slice(0, 2, 3);
  for (const File& file : {squeezing("Softmax"), squeezing("LogSoftmax"), centring(1)}) {
    const Tensor own = file.run(file.model.graph().node(0).op_type() == "Conv" ? row.reshape({1, 3, 1, 1}) : row);
    std::vector<double> expected = own.to_vector<double>();
    for (double& value : expected) value = value < 0 ? std::exp(value) : value;
    expect_close(model_of(file, data).predict(data.inputs).slice(0, 2, 3), expected);
  }
}

TEST(PretrainedModel, GetsANewHeadForOtherClasses) {
  const Dataset data = rows_of({7, 3});
  for (const File& file : {squeezing("Softmax"), centring(1)}) {
    std::string notes;
    const Model model = continued_model(model_of(file, data), data, {.on_note = [&](auto& note) { notes += note; }});
    EXPECT_EQ(model.answer_shape(), Shape({7}));
    EXPECT_THAT(notes, testing::HasSubstr("7 outputs in place of 4"));
  }
}

TEST(PretrainedModel, TrainsAFloat16FileInFloat32) {
  File file(13, {1, 3});
  file.graph().clear_input();
  file.add_input("x", {1, 3}, onnx::TensorProto::FLOAT16);
  file.store("w", noise({3, 2}).to(DType::float16));
  file.node("MatMul", {"x", "w"});
  const Dataset data = rows_of({5, 3});
  const Model model = continued_model(model_of(file, data), data);
  EXPECT_EQ(model.dtype(), DType::float32);
  EXPECT_EQ(model.answer_shape(), Shape({5}));
}

TEST(PretrainedModel, DoesNotTrainStatisticsThatAreInputs) {
  File file(15, {1, 3});
  for (const char* name : {"scale", "bias", "both"}) file.store(name, floats({1, 2, 3}));
  file.node("BatchNormalization", {"x", "scale", "bias", "both", "both"});
  EXPECT_EQ(model_of(file, rows_of({3, 3})).parameter_count(), 6);
}

TEST(PretrainedModel, ScalesPixelsUnlessTheGraphDoes) {
  const auto answer_to_255 = [](float divisor, const ModelOptions& options = {}) {
    File file(13, {1, -1});
    file.store("divisor", floats({divisor}));
    file.node("Div", {"x", "divisor"});
    const Dataset data{.inputs = floats({255}, {1, 1}), .scale = 1. / 255};
    return model_of(file, data, options).predict(data.inputs);
  };
  expect_close(answer_to_255(255), {1});
  expect_close(answer_to_255(0.5), {2});
  expect_close(answer_to_255(0.5, {.scale_pixels = false}), {510});
}

class OnnxCommands : public CommandTest {
 protected:
  OnnxCommands() {
    File file(13, {1, 3});
    file.store("gain", floats({1, 1, 1}));
    file.store("body.weight", noise({16, 3}));
    file.store("sizes", integers({1, 16}));
    file.store("head.weight", noise({2, 16}));
    file.node("Mul", {"x", "gain"}, {"a"});
    file.node("Gemm", {"a", "body.weight"}, {"b"}, {{"transB", 1}});
    file.node("Reshape", {"b", "sizes"}, {"c"});
    file.node("Gemm", {"c", "head.weight"}, {"d"}, {{"transB", 1}});
    file.node("Softmax", {"d"});
    std::ofstream(folder / "net.onnx", std::ios::binary) << file.bytes();
    std::ofstream(folder / "rows.onnx", std::ios::binary) << centring(1).bytes();
  }
};

TEST_F(OnnxCommands, FineTuneAtAnyBatchWithFrozenLayersAndANewHead) {
  const Outcome outcome = succeed(train + "net.onnx --epochs 30 --batch 16 --lr 0.05 --freeze 'bod*' --dtype float64");
  EXPECT_THAT(outcome.messages, testing::HasSubstr("\"head\" starts afresh"));
  EXPECT_GT(succeed("weft test m.safetensors --data x.npy --target y.npy --json").records().at(0).at("accuracy"), 0.9);
  const auto tuned = read_safetensors(folder / "m.safetensors").tensors;
  expect_close(tuned.at("body.weight"), read_onnx(folder / "net.onnx").weights.at(0).tensor, 0);
  EXPECT_EQ(tuned.at("gain.weight").dtype(), DType::float64);
  EXPECT_NE(tuned.at("gain.weight")[{0}], 1);
}

TEST_F(OnnxCommands, FineTuneRowByRow) {
  succeed(train + "rows.onnx --epochs 20 --batch 4 --lr 0.05");
  EXPECT_GT(succeed("weft test m.safetensors --data x.npy --target y.npy --json").records().at(0).at("accuracy"), 0.9);
}

TEST_F(OnnxCommands, ADesignTrainsFromItsWeightsWithItsVariablesAndPage) {
  WeightedDesign weighted = read_onnx(folder / "net.onnx");
  DesignSet& set = weighted.design.sets.at(0);
  set.name = "second";
  set.variables = {{"slope", 1.}};
  Graph& graph = set.graphs.at(0);
  graph.nodes.back() = {graph.nodes.back().id, "Linear", graph.nodes.back().inputs, {}, false, {{"alpha", "slope"}}};
  weighted.design.sets.insert(weighted.design.sets.begin(), {.name = "first"});
  save_design(folder / "d.weft", weighted);
  succeed(train + "d.weft --page second --set slope=2.5 --epochs 0");
  const Model model = load_model(folder / "m.safetensors");
  EXPECT_EQ(model.graph().nodes.back().attributes.at("alpha"), AttributeValue(2.5));
  expect_close(model.network().node("body").state().at(0).tensor, weighted.weights.at(0).tensor, 0);
  expect_failure("weft train d.weft --page second --data x.npy --target y.npy --out d.weights.safetensors", 1,
                 "destroy");
}

TEST_F(OnnxCommands, AModelGetsANewHeadToo) {
  write_npy(folder / "five.npy", Tensor::arange(5).broadcast_to({40, 5}).reshape({200}));
  succeed(train_small);
  succeed("weft train m.safetensors --data x.npy --target five.npy --epochs 1 --freeze 0 --out five.safetensors");
  const Model model = load_model(folder / "five.safetensors");
  EXPECT_EQ(model.answer_shape(), Shape({5}));
  expect_close(model.network().state().at(0).tensor,
               load_model(folder / "m.safetensors").network().state().at(0).tensor, 0);
}

TEST_F(OnnxCommands, RunAndPredictTakeAnyBatchAndAgree) {
  for (const std::string file : {"net.onnx", "rows.onnx"}) {
    succeed("weft run " + file + " --input x.npy --out run.npy && weft predict " + file + " --data x.npy --out p.npy");
    EXPECT_EQ(read_npy(folder / "run.npy").size(0), 200);
    expect_close(read_npy(folder / "run.npy"), read_npy(folder / "p.npy"));
  }
}

TEST(OnnxImport, WeightsThatAreMissingUnusedOrMisshapenAreAllListed) {
  File file(13, {1, 2});
  for (const char* name : {"first.weight", "second.weight"}) file.store(name, noise({2, 2}));
  file.node("MatMul", {"x", "first.weight"}, {"a"});
  file.node("MatMul", {"a", "second.weight"});
  WeightedDesign weighted = file.read();
  weighted.weights.at(0).name = "stray.weight";
  weighted.weights.at(1).tensor = noise({2, 3});
  expect_error([&] { Network(graph_of(weighted), weighted.weights); },
               {"first.weight", "stray.weight", "second.weight"});

  file.graph().mutable_initializer()->RemoveLast();
  expect_error([&] { file.read(); }, {"\"second.weight\", which is neither"});
}

}  // namespace
}  // namespace weft::onnx_file
