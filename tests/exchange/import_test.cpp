#include "exchange/onnx_file.h"
#include "exchange/onnx_notes.h"
#include "io/file_test.h"

namespace weft::onnx_file {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

template <class Message>
Message message_in(const fs::path& path) {
  Message message;
  std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(message.ParseFromIstream(&file)) << path;
  return message;
}

/// Throws if the case is refused.
void run_case(const fs::path& folder) {
  const WeightedDesign weighted = read_onnx(folder / "model.onnx");
  const Graph& graph = graph_of(weighted);
  const auto tensor_at = [&](const std::string& kind, std::size_t place) {
    return tensor_from_onnx(
        message_in<onnx::TensorProto>(folder / "test_data_set_0" / (kind + std::to_string(place) + ".pb")));
  };
  CheckOptions options;
  std::vector<Tensor> inputs;
  while (inputs.size() < graph.inputs.size()) {
    inputs.push_back(tensor_at("input_", inputs.size()));
    options.shapes.emplace_back(inputs.back().shape());
  }
  const Network network(check_graph(graph, options), weighted.weights);
  network.eval();
  for (std::size_t place = 0; const Tensor& output : network(inputs)) {
    const Tensor expected = tensor_at("output_", place++);
    EXPECT_EQ(name_of(output.dtype()), name_of(expected.dtype()));
    expect_close(output, expected, is_floating(expected.dtype()) ? 1e-3 : 0);
  }
}

TEST(OnnxCases, NoneIsWrongAndNearlyAllPass) {
  const fs::path root = "/usr/share/libonnx-testdata/data";
  if (!fs::exists(root)) GTEST_SKIP() << "the package libonnx-testdata is not installed";
  // Their answers come from NumPy's generator.
  const auto is_random = testing::Matches(testing::ContainsRegex("bernoulli|training_dropout(_default)?(_mask)?$"));
  int passed = 0;
  int refused = 0;
  for (const char* suite : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
    for (const fs::directory_entry& folder : fs::directory_iterator(root / suite)) {
      if (is_random(folder.path().filename().string())) continue;
      SCOPED_TRACE(folder.path());
      try {
        run_case(folder.path());
        ++passed;
      } catch (const Error& error) {
        ++refused;
        EXPECT_THAT(error.what(), testing::ContainsRegex("not supported|unknown operator"));
      }
    }
  }
  // Version 1.12 has about 100 cases of strings, sequences, bfloat16, training and operator set 6.
  EXPECT_GE(passed, 950) << refused << " were refused";
}

TEST(OnnxImport, SoftmaxFollowsTheFilesOperatorSet) {
  const auto softmax_in = [](Index opset, const Attributes& attributes) {
    File file(opset, {1, 2, 2});
    file.node("Softmax", {"x"}, {"y"}, attributes);
    return file.run(floats({0, std::log(2.f), std::log(3.f), std::log(4.f)}, {1, 2, 2}));
  };
  expect_close(softmax_in(11, {}), {.1, .2, .3, .4});
  expect_close(softmax_in(13, {}), {1. / 3, 2. / 3, 3. / 7, 4. / 7});
  expect_close(softmax_in(13, {{"axis", 1}}), {1. / 4, 2. / 6, 3. / 4, 4. / 6});
}

TEST(OnnxImport, OlderOperatorsKeepTheirMeanings) {
  const auto run = [](Index opset, const std::string& type, const Attributes& attributes, const Tensor& operand = {}) {
    File file(opset, {1, 4});
    if (operand.defined()) file.store("operand", operand);
    file.node(type, operand.defined() ? Names{"x", "operand"} : Names{"x"}, {"y"}, attributes);
    return file.run(floats({1, 2, 3, 4}, {1, 4}));
  };
  expect_close(run(7, "Clip", {{"max", 2.5}}), {1, 2, 2.5, 2.5});
  expect_close(run(7, "Pad", {{"pads", List{0, 1, 0, 0}}, {"value", 9.}}), {9, 1, 2, 3, 4});
  expect_close(run(9, "Slice", {{"starts", List{1}}, {"ends", List{3}}, {"axes", List{1}}}), {2, 3});
  expect_close(run(9, "TopK", {{"k", 2}}), {4, 3});
  expect_close(run(17, "ReduceMean", {{"axes", List{0}}}), {1, 2, 3, 4});
  expect_close(run(7, "Upsample", {{"scales", std::vector{1., 1.5}}}), {1, 1, 2, 3, 3, 4});
  expect_close(run(9, "Upsample", {{"mode", "linear"}}, floats({1, 2})), {1, 1.5, 2, 2.5, 3, 3.5, 4, 4});
  expect_close(run(10, "Resize", {}, floats({1, 0.6f})), {1, 3});
  expect_error([&] { run(13, "Clip", {{"max", 2.5}}); }, {"Clip", "\"max\" is not supported"});
  expect_error([&] { run(6, "PRelu", {}, floats({1})); }, {"PRelu", "operator set 6"});
  expect_error([&] { run(28, "Relu", {}); }, {"operator set 28", "7 to 27"});

  File groups(18, {1, 4});
  groups.store("scale", floats({1, 10}));
  groups.store("bias", floats({0, 100}));
  groups.node("GroupNormalization", {"x", "scale", "bias"}, {"y"}, {{"num_groups", 2}, {"epsilon", 0.}});
  expect_close(groups.run(floats({1, 2, 3, 5}, {1, 4})), {-1, 1, 90, 110});
}

TEST(OnnxImport, PoolsCountTheirPaddingAsTheFileSays) {
  const auto average = [](Attributes attributes) {
    File file(19, {1, 1, 3});
    attributes.insert({{"kernel_shape", List{2}}, {"strides", List{2}}});
    file.node("AveragePool", {"x"}, {"y"}, attributes);
    return file.run(floats({2, 4, 8}, {1, 1, 3}));
  };
  expect_close(average({}), {3});
  expect_close(average({{"ceil_mode", 1}}), {3, 8});
  expect_close(average({{"pads", List{1, 0}}}), {2, 6});
  expect_close(average({{"pads", List{1, 0}}, {"count_include_pad", 1}}), {1, 6});
}

TEST(OnnxImport, RecurrentGatesComeInOnnxOrder) {
  const auto gate = [](double x) { return 1 / (1 + std::exp(-x)); };
  const Tensor one = floats({1}, {1, 1, 1});
  File lstm(14, {1, 1, 1});
  lstm.store("w", floats({1, 2, 3, 4}, {1, 4, 1}));
  lstm.store("r", Tensor::zeros({1, 4, 1}));
  lstm.node("LSTM", {"x", "w", "r", "", "", "", "x"}, {"", "y"}, {{"hidden_size", 1}});
  expect_close(lstm.run(one), {gate(2) * std::tanh(gate(3) + (gate(1) * std::tanh(4)))});

  for (const Index linear_before_reset : {0, 1}) {
    File gru(14, {1, 1, 1});
    gru.store("w", floats({1, -1, 0}, {1, 3, 1}));
    gru.store("r", floats({0, 0, 1}, {1, 3, 1}));
    gru.store("b", floats({0, 0, 0, 0, 0, 1}, {1, 6}));
    gru.node("GRU", {"x", "w", "r", "b", "", "x"}, {"y"}, {{"linear_before_reset", linear_before_reset}});
    const double candidate = std::tanh(linear_before_reset != 0 ? 2 * gate(-1) : gate(-1) + 1);
    expect_close(gru.run(one), {gate(1) + ((1 - gate(1)) * candidate)});
  }
}

TEST(OnnxImport, NamesEverythingUnsupportedInOneMessage) {
  File file(19, {2});
  file.add_input("words", {2}, onnx::TensorProto::STRING);
  file.node("Relu", {"x"}, {"a"}, {{"slope", 1.}, {"tilt", 2}});
  file.node("Cast", {"a"}, {"b"}, {{"to", 16}});
  file.node("Mystery", {"b"}).set_domain("com.example");
  expect_error([&] { file.read(); },
               {"\"words\"", "string", "\"slope\"", "\"tilt\"", "bfloat16", "com.example::Mystery"});
}

TEST(OnnxImport, KeepsUnknownOperatorsAndMetadataForCheckingToRefuse) {
  File file(19, {2});
  file.node("SequenceAt", {"x"}, {"a"});
  onnx::NodeProto& mystery = file.node("Mystery", {"a"}, {"b", "y"}, {{"depth", 3}});
  mystery.set_domain("com.example");
  onnx::StringStringEntryProto& entry = *file.model.add_metadata_props();
  entry.set_key("author");
  entry.set_value("A. Person");
  const WeightedDesign weighted = file.read();
  EXPECT_EQ(weighted.design.metadata.at("author"), "A. Person");
  const Graph& graph = graph_of(weighted);
  EXPECT_EQ(graph.outputs.at(0).source, "mystery:1");
  EXPECT_EQ(onnx_notes::from_hex(graph.nodes.at(1).notes.at("onnx.node")), mystery.SerializeAsString());
  expect_error([&] { check_graph(graph); }, {"SequenceAt", "Mystery"});
}

TEST(OnnxImport, LoopsRunByCountOrByCondition) {
  const auto doubling = [](const std::string& count, const std::string& condition, const std::string& next) {
    File file(16, {1});
    file.store("three", Tensor::from_scalar(3, {}, DType::int64));
    file.store("yes", Tensor::ones({}, DType::boolean));
    file.store("limit", floats({20}));
    onnx::GraphProto& body = add_body(file.node("Loop", {count, condition, "x"}, {"last", "y"}), "body",
                                      {"trip", "going", "value"}, {next, "twice", "value"});
    add_node(body, "Add", {"value", "value"}, {"twice"});
    add_node(body, "Less", {"twice", "limit"}, {"small"});
    return file;
  };
  expect_close(doubling("", "yes", "small").run(floats({1})), {1, 2, 4, 8, 16});
  expect_close(doubling("three", "yes", "small").run(floats({6})), {6, 12});
  expect_close(doubling("three", "", "small").run(floats({6})), {6, 12, 24});
  const WeightedDesign counted = doubling("three", "yes", "going").read();
  EXPECT_EQ(check_graph(graph_of(counted)).outputs.at(0).value().shape, Shape({3, 1}));
}

onnx::FunctionProto& add_function(File& file, const std::string& name) {
  onnx::FunctionProto& function = *file.model.add_functions();
  function.set_name(name);
  function.add_input("in");
  function.add_output("out");
  return function;
}

TEST(OnnxImport, InlinesFunctionsWithTheirAttributesAndDefaults) {
  File file(18, {1});
  onnx::FunctionProto& leak = add_function(file, "Leak");
  add_attribute(add_node(leak, "LeakyRelu", {"in"}, {"out"}), "alpha", onnx::AttributeProto::FLOAT)
      .set_ref_attr_name("share");
  onnx::NewerFunctionFields defaults;
  onnx::AttributeProto& share = *defaults.add_attribute_proto();
  share.set_name("share");
  share.set_type(onnx::AttributeProto::FLOAT);
  share.set_f(0.5);
  ASSERT_TRUE(leak.MergeFromString(defaults.SerializeAsString()));
  file.node("Leak", {"x"}, {"a"}, {{"share", 0.25}});
  file.node("Leak", {"a"});
  expect_close(file.run(floats({-8})), {-1});
}

TEST(OnnxImport, RefusesFunctionsThatNeverEndOrExplode) {
  File endless(18, {1});
  add_node(add_function(endless, "Again"), "Again", {"in"}, {"out"});
  endless.node("Again", {"x"});
  expect_error([&] { endless.read(); }, {"call themselves"});

  File doubling(18, {1});
  for (int level = 0; level < 40; ++level) {
    onnx::FunctionProto& function = add_function(doubling, "F" + std::to_string(level));
    const std::string inner = level == 0 ? "Relu" : "F" + std::to_string(level - 1);
    add_node(function, inner, {"in"}, {"half"});
    add_node(function, inner, {"half"}, {"out"});
  }
  doubling.node("F39", {"x"});
  expect_error([&] { doubling.read(); }, {"expand past the limit"});
}

TEST(OnnxImport, ReadsSparseTensors) {
  File file(13, {2, 2});
  onnx::SparseTensorProto& sparse = *file.graph().add_sparse_initializer();
  sparse.add_dims(2);
  sparse.add_dims(2);
  (*sparse.mutable_values() = tensor_to_onnx(floats({5, 7}))).set_name("s");
  file.node("Add", {"x", "s"});
  for (const Tensor& indices : {integers({1, 2}), integers({0, 1, 1, 0}).reshape({2, 2})}) {
    *sparse.mutable_indices() = tensor_to_onnx(indices);
    expect_close(file.run(Tensor::ones({2, 2})), {1, 6, 8, 1});
  }
  *sparse.mutable_indices() = tensor_to_onnx(integers({1, 4}));
  expect_error([&] { file.read(); }, {"index 4 is outside"});
}

TEST(OnnxImport, RefusesDamageAndClaimsBeforeAllocating) {
  File file(13, {2});
  onnx::TensorProto& stored = file.store("w", floats({1, 2}));
  file.node("Add", {"x", "w"});
  const std::string bytes = file.bytes();
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    EXPECT_THROW(parse_onnx(bytes.substr(0, length)), Error) << length;
  }
  stored.set_dims(0, Index{1} << 39);
  expect_error([&] { file.read(); }, {"tensor \"w\"", "8 bytes cannot fill"});
  stored.set_dims(0, -2);
  expect_error([&] { file.read(); }, {"tensor \"w\"", "-2"});
}

using ExternalData = FileTest;

TEST_F(ExternalData, IsReadOnlyFromInsideTheModelsFolderAndTheFile) {
  fs::create_directory(folder / "model");
  const std::string elements = hex("ffffffff 0000803f 00000040");
  std::ofstream(folder / "model/data", std::ios::binary) << elements;
  std::ofstream(folder / "outside", std::ios::binary) << elements;
  fs::create_symlink(folder / "outside", folder / "model/link");
  const auto read = [&](const TextMap& entries) {
    File file(13, {2});
    onnx::TensorProto& stored = file.store("w", floats({0, 0}));
    stored.clear_raw_data();
    stored.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : entries) {
      onnx::StringStringEntryProto& entry = *stored.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    file.node("Add", {"x", "w"});
    std::ofstream(folder / "model/m.onnx", std::ios::binary) << file.bytes();
    return read_onnx(folder / "model/m.onnx").weights.at(0).tensor;
  };
  expect_close(read({{"location", "data"}, {"offset", "4"}, {"length", "8"}}), {1, 2});
  expect_error([&] { read({{"location", folder / "model/data"}}); }, {"absolute"});
  expect_error([&] { read({{"location", "../outside"}}); }, {"\"..\""});
  expect_error([&] { read({{"location", "link"}}); }, {"link"});
  expect_error([&] { read({{"location", "."}}); }, {"not a file"});
  expect_error([&] { read({{"location", "data"}, {"offset", "5"}}); }, {"has only 12"});
  expect_error([&] { read({{"location", "data"}, {"offset", "18446744073709551615"}}); }, {"has only 12"});
  expect_error([&] { read({{"location", "data"}, {"offset", "-4"}}); }, {"not a count"});
  expect_error([&] { read({{"location", "data"}, {"length", "12"}}); }, {"takes 8 bytes"});
}

TEST(OnnxImport, FoldsStoredWeightsIntoLayersWithTheirNames) {
  File file(13, {-1, 1, 2});
  file.store("conv.weight", floats({1, -1}, {2, 1, 1}));
  file.store("shift", floats({0, 5}, {2, 1}));
  file.store("flat", floats({1, 0, 0, 0, 0, 0, 0, 1}));
  file.store("sizes", integers({4, 2}));
  file.store("offset", floats({10, 20}, {1, 2}));
  file.store("unused", floats({1, 2, 3}));
  file.node("Conv", {"x", "conv.weight"}, {"a"});
  file.node("Add", {"a", "shift"}, {"b"});
  file.node("Flatten", {"b"}, {"c"});
  file.node("Reshape", {"flat", "sizes"}, {"matrix"});
  file.node("MatMul", {"c", "matrix"}, {"d"}).set_name("/head/MatMul");
  file.node("Add", {"offset", "d"});
  const WeightedDesign weighted = file.read();
  EXPECT_THAT(operators_of(graph_of(weighted)), ElementsAre("Conv", "Flatten", "Dense"));
  Names names;
  for (const NamedTensor& weight : weighted.weights) names.push_back(weight.name);
  EXPECT_THAT(names, ElementsAre("conv.bias", "conv.weight", "head.MatMul.bias", "head.MatMul.weight"));
  expect_close(file.run(floats({1, 2}, {1, 1, 2})), {11, 23});
}

TEST(OnnxImport, FoldsGemmsFactorsAndTurnsMomentumRound) {
  File file(15, {-1, 2});
  file.store("w", floats({1, 2, 3, 4}, {2, 2}));
  for (const char* name : {"c", "scale", "bias", "mean"}) file.store(name, floats({1, 2}));
  file.store("variance", floats({4, 16}));
  file.node("Gemm", {"x", "w", "c"}, {"a"}, {{"alpha", 2.}, {"beta", 3.}});
  file.node("BatchNormalization", {"a", "scale", "bias", "mean", "variance"}, {"y"},
            {{"momentum", .75}, {"epsilon", 0.}});
  const WeightedDesign weighted = file.read();
  EXPECT_THAT(operators_of(graph_of(weighted)), ElementsAre("Dense", "BatchNormalization"));
  EXPECT_EQ(graph_of(weighted).nodes[1].attributes.at("momentum"), AttributeValue(0.25));
  expect_close(file.run(floats({1, 1}, {1, 2})), {6, 10});
}

TEST(OnnxImport, LeavesTiedWeightsTied) {
  File file(13, {-1, 2});
  file.store("w", floats({1, 2, 3, 4}, {2, 2}));
  file.node("MatMul", {"x", "w"}, {"a"});
  file.node("Transpose", {"w"}, {"back"});
  file.node("MatMul", {"a", "back"});
  EXPECT_EQ(file.read().weights.size(), 1);
  expect_close(file.run(floats({1, 0}, {1, 2})), {5, 11});
}

}  // namespace
}  // namespace weft::onnx_file
