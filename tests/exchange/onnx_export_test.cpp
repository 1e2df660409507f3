#include "weft/exchange/onnx_export.h"

#include <weft_onnx.pb.h>

#include <cstdlib>

#include "exchange/export_check.h"
#include "exchange/onnx_data_file.h"
#include "io/file_test.h"
#include "support/expect.h"
#include "tensor/history.h"
#include "weft/autograd.h"
#include "weft/exchange/onnx_import.h"
#include "weft/io/npz.h"
#include "weft/nn/layers.h"
#include "weft/nn/sequence_layers.h"
#include "weft/nn/sequential.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"
#include "weft/ops/product.h"
#include "weft/ops/recurrent.h"
#include "weft/ops/reduction.h"
#include "weft/random.h"

namespace weft {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Tensors = std::vector<Tensor>;

class OnnxExport : public FileTest {
 protected:
  onnx::ModelProto written() const {
    onnx::ModelProto model;
    EXPECT_TRUE(model.ParseFromString(bytes_of(path)));
    return model;
  }

  std::vector<std::string> operators() const {
    std::vector<std::string> types;
    for (const onnx::ModelProto model = written(); const auto& node : model.graph().node())
      types.push_back(node.op_type());
    return types;
  }

  Tensors run_file(const Tensors& inputs) const {
    const WeightedDesign imported = read_onnx(path);
    const Network network(imported.design.sets[0].graphs[0], imported.weights);
    network.eval();
    return network(inputs);
  }

  /// Also at batches that the export's own check does not try. `make crosscheck` runs what is kept in ONNX Runtime.
  void expect_same(const std::function<Tensor(const Tensor&)>& original, const Shape& row,
                   DType type = DType::float32) {
    for (const Index batch : {1, 2, 7, 100}) {
      Shape shape = row;
      shape.insert(0, batch);
      const Tensor x = Tensor::random_normal(0, 1, shape, type);
      const Tensor expected = original(x).detached();
      expect_close(run_file({x}).front(), expected, 1e-4);
      const char* kept = std::getenv("WEFT_KEEP_EXPORTS");
      if (kept == nullptr) continue;
      const std::string stem = std::string(kept) + '/' + testing::UnitTest::GetInstance()->current_test_info()->name() +
                               '-' + std::to_string(++kept_count);
      std::filesystem::copy_file(path, stem + ".onnx", std::filesystem::copy_options::overwrite_existing);
      for (const std::filesystem::path& data : data_files())
        std::filesystem::copy(data, kept, std::filesystem::copy_options::skip_existing);
      write_npz(stem + ".npz", {{"x0", x}, {"y0", expected}});
    }
  }

  std::vector<std::filesystem::path> data_files() const {
    std::vector<std::filesystem::path> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().extension() == ".data") found.push_back(entry.path());
    }
    return found;
  }

  void export_function(const std::function<Tensor(const Tensor&)>& function, const Shape& row) const {
    export_onnx(path, [&](std::span<const Tensor> x) { return Tensors{function(x[0])}; },
                {{"x", batch_dimensions(row)}});
  }

  void expect_exported(const std::function<Tensor(const Tensor&)>& function, const Shape& row) {
    export_function(function, row);
    expect_same(function, row);
  }

  std::filesystem::path path = folder / "out.onnx";
  int kept_count = 0;
};

struct Mixer : Module {
  Convolution filters = add_child("filters", Convolution(2, 4, {3, 3}, {.padding = 1}));
  BatchNorm norm = add_child("norm", BatchNorm(4));
  Dense head = add_child("head", Dense(18, 3));
  Tensor gain = add_parameter("gain", Tensor::random_normal(1, 0.1, {18}));

  Tensor operator()(const Tensor& x) const {
    const Tensor pooled = max_pool(relu(norm(filters(x))), 2);
    const Tensor halves = pooled.reshape({x.size(0) * 2, 18}) * gain;
    return softmax(sum(head(silu(halves)).reshape({x.size(0), 2, 3}), 1));
  }
};

TEST_F(OnnxExport, TracesACustomForwardIntoOrdinaryOperators) {
  const Mixer mixer;
  mixer(Tensor::random_normal(1, 2, {16, 2, 6, 6}));
  expect_error([&] { export_onnx(path, mixer, {2, 6, 6}); }, {"call eval() first"});
  mixer.eval();
  const Tensor generator = random_state().clone();
  const ExportReport report = export_onnx(path, mixer, {2, 6, 6});

  EXPECT_EQ(random_state().to_vector<Index>(), generator.to_vector<Index>());
  EXPECT_THAT(report.batches, ElementsAre(1, 7));
  EXPECT_EQ(report.opset, 18);
  EXPECT_THAT(operators(), testing::IsSupersetOf({"Conv", "BatchNormalization", "MaxPool", "Gemm", "Softmax"}));
  std::vector<std::string> names;
  for (const onnx::ModelProto model = written(); const auto& stored : model.graph().initializer())
    names.push_back(stored.name());
  EXPECT_THAT(names, testing::IsSupersetOf({"filters.weight", "head.bias", "gain"}));
  expect_same(mixer, {2, 6, 6});
}

TEST_F(OnnxExport, KeepsTheBatchFreeInReshapesAndRecurrentState) {
  const RecurrentWeights weights{Tensor::random_normal(0, 1, {1, 12, 2}), Tensor::random_normal(0, 1, {1, 12, 3})};
  const Tensor first = Tensor::random_normal(0, 1, {3});
  expect_exported(
      [&](const Tensor& x) {
        const Index batch = x.size(0);
        const RecurrentState initial{first.broadcast_to({batch, 1, 3}), Tensor::ones({batch, 1, 3})};
        return lstm(x.reshape({batch, 5, 2}), weights, {.batch_first = true, .initial = initial})
            .outputs.reshape({batch, 15});
      },
      {10});
  EXPECT_THAT(operators(), Contains("LSTM"));
  const onnx::ModelProto model = written();
  EXPECT_EQ(model.graph().input(0).type().tensor_type().shape().dim(0).dim_param(), "batch");
  EXPECT_EQ(model.graph().output(0).type().tensor_type().shape().dim(0).dim_param(), "batch");
}

TEST_F(OnnxExport, ComputesWhatFollowsFromTheBatchSize) {
  expect_exported([](const Tensor& x) { return x - mean(x, 0); }, {3});
  expect_exported([](const Tensor& x) { return x * (1.0 / static_cast<double>(x.size(0))); }, {3});
  expect_exported([](const Tensor& x) { return x + Tensor::arange(x.size(0) * 3).reshape({-1, 3}); }, {3});
  expect_exported(
      [](const Tensor& x) {
        return matmul(x, x.transpose()).reshape({x.size(0) * x.size(0)}) + Tensor::ones({x.size(0) * x.size(0)});
      },
      {3});
}

TEST_F(OnnxExport, SpellsGradients) {
  const Tensor filters = Tensor::random_normal(0, 1, {4, 1, 2, 3}).requires_gradients();
  const auto saliency = [&](const Tensor& given) {
    const WithGradients recording;
    const Tensor x = given.detached().requires_gradients();
    const Tensor y = convolution(x, filters, {.stride = {2, 1}, .dilation = {1, 2}, .groups = 2});
    const Tensors found = gradients_of(gelu(max_pool(tanh(y.slice(3, 0, 5, 2)), 2, {.stride = 1})), {x, filters});
    return concatenate({flatten(found[0], 0), flatten(found[1], 0)}, 0);
  };
  expect_exported(saliency, {2, 7, 9});
}

TEST_F(OnnxExport, RefusesCodeThatFollowsTheBatchAndKeepsTheOldFile) {
  std::ofstream(path) << "earlier";
  const auto expect_refused = [&](const std::function<Tensor(const Tensor&)>& function, const std::string& cause) {
    expect_error([&] { export_function(function, {3}); }, {cause});
    EXPECT_EQ(bytes_of(path), "earlier");
  };
  expect_refused([](const Tensor& x) { return x.slice(0, 0, 100); }, "change with the free sizes");
  expect_refused([](const Tensor& x) { return x / std::sqrt(x.size(0)); }, "works out from the free sizes");
  expect_refused([](const Tensor& x) { return x * (x.size(0) % 4); }, "no sum or product of sizes");
  expect_refused([](const Tensor& x) { return x * sum(x).item(); }, "cannot reach the values");
  const Tensor total = Tensor::zeros({});
  expect_refused([&](const Tensor& x) { return total.assign(sum(x)), x; }, "assigns to");
  // Only the check can see this one.
  expect_refused([](const Tensor& x) { return x.size(0) == 1 ? -x : x + 0; }, "would not match the original");
}

TEST_F(OnnxExport, GivesAModelsAnswersAndSaysWhatTheyAre) {
  for (const char* ending : {"", " softmax"}) {
    const Model model(
        graph_from_layers(std::string("conv:3:3:padding=1 batchnorm relu avgpool:2 flatten dropout dense:2") + ending,
                          {1, 4, 4}),
        {Loss::cross_entropy, {"cat", "dog \"x\""}});
    export_onnx(path, model);
    EXPECT_THAT(operators(), ElementsAre("Conv", "BatchNormalization", "Relu", "AveragePool", "Flatten", "Dropout",
                                         "Gemm", "Softmax"));
    expect_same([&](const Tensor& x) { return model.predict(x); }, {1, 4, 4});
    const TextMap metadata = read_onnx(path).design.metadata;
    EXPECT_EQ(metadata.at("weft.answer"), "probabilities");
    EXPECT_EQ(metadata.at("weft.classes"), R"(["cat","dog \"x\""])");
  }
}

TEST_F(OnnxExport, KeepsEveryDigitOfFloat64) {
  const Sequential network{Convolution(2, 4, {3}, {.stride = 2, .padding = 1, .groups = 2}),
                           [](const Tensor& x) { return erf(4 * x) + cos(x); },
                           AveragePool(2),
                           LSTM(3, 4, {.sequence = true}),
                           [](const Tensor& x) { return gelu(x); },
                           GRU(4, 3, {.bidirectional = true})};
  network.to(DType::float64);
  EXPECT_THAT(export_onnx(path, network, {2, 12}, DType::float64).notes, testing::IsEmpty());
  const Tensor x = Tensor::random_normal(0, 3, {9, 2, 12}, DType::float64);
  expect_close(run_file({x}).front(), network(x), 1e-13);
  expect_same(network, {2, 12}, DType::float64);
}

TEST_F(OnnxExport, SaysWhereFloat64IsRounded) {
  const Sequential network{[](const Tensor& x) { return atan(x); }, elu, Dense(4, 2), silu, LayerNorm(2)};
  network.to(DType::float64);
  EXPECT_THAT(export_onnx(path, network, {1, 4}, DType::float64).notes,
              ElementsAre(testing::EndsWith("float64: Atan")));
  expect_same(network, {1, 4}, DType::float64);
}

TEST_F(OnnxExport, LeavesABadIndexForTheRuntimeToRefuse) {
  export_onnx(path, Embedding(5, 2), {1});
  EXPECT_EQ(run_file({Tensor::from_scalar(4, {1, 1})}).front().shape(), (Shape{1, 1, 2}));
  for (const double index : {-1., 5., 1.5}) EXPECT_THROW(run_file({Tensor::from_scalar(index, {1, 1})}), Error);
}

TEST_F(OnnxExport, ItsCheckForgivesATippedComparisonButNoElementThatIsWrong) {
  const auto step_at = [](double edge) { return [=](std::span<const Tensor> x) { return Tensors{x[0] > edge}; }; };
  const std::vector<Graph::Input> inputs{{"x", Dimensions{4000}}};
  Tensor x = Tensor::from_scalar(0.25, {4000});
  x.mutable_data<float>()[7] = 1;
  const std::array samples{exporting::Sample{1, {x}, step_at(0.9999999)(Tensors{x}), {false}}};
  const auto check_against = [&](double edge) {
    exporting::require_same_outputs(trace_design(step_at(edge), inputs), step_at(0.9999999), samples, DType::float64);
  };
  EXPECT_NO_THROW(check_against(1));
  x.mutable_data<float>()[7] = 1.5;
  EXPECT_THAT(error_from([&] { check_against(2); }), HasSubstr("element 7 is 0, and not 1"));
}

TEST_F(OnnxExport, PutsLargeWeightsInAFileOfTheirOwnInsideItsFolder) {
  const Model first(graph_from_layers("dense:300 relu dense:2", {5}), {});
  const Model second(first.graph(), {});
  const Tensor x = Tensor::random_normal(0, 1, {3, 5});
  EXPECT_THAT(exporting::export_onnx_within(4000, path, answering_design(first)).notes,
              ElementsAre(HasSubstr(".data")));
  EXPECT_LT(bytes_of(path).size(), 4000);
  expect_same([&](const Tensor& rows) { return first.predict(rows); }, {5});

  const std::filesystem::path data = data_files().at(0);
  const std::string earlier = bytes_of(path);
  exporting::export_onnx_within(4000, path, answering_design(second));
  expect_close(run_file({x}).front(), second.predict(x));
  std::ofstream(path, std::ios::binary) << earlier;
  expect_close(run_file({x}).front(), first.predict(x));

  const std::filesystem::path inner = folder / "inner";
  std::filesystem::create_directory(inner);
  std::filesystem::create_symlink(data, inner / data.filename());
  EXPECT_THAT(
      error_from([&] { exporting::export_onnx_within(4000, inner / path.filename(), answering_design(first)); }),
      HasSubstr("a link leads out"));
}

TEST_F(OnnxExport, KeepsLoopsAndBranchesAndJoinsGraphs) {
  Graph first{.inputs = {{"x", batch_dimensions({2})}}, .outputs = {{"grown", "grow"}}, .name = "first"};
  const Graph squared{.inputs = {{"trip"}, {"value"}},
                      .nodes = {{"step", "Linear", {"value"}, {{"alpha", 2.0}}}, {"next", "Add", {"step", "trip"}}},
                      .outputs = {{"next", "next"}}};
  first.nodes.push_back(
      {.id = "grow", .operator_name = "Loop", .inputs = {"x"}, .formulas = {{"count", "trips"}}, .bodies = {squared}});

  Graph second{.inputs = {{.name = "x", .buffer = "grown"}}, .outputs = {{"y", "choice"}}, .name = "second"};
  const Graph halved{.inputs = {{"number"}, {"goes_on"}, {"rest"}},
                     .nodes = {{"half", "Linear", {"rest"}, {{"alpha", 0.5}}},
                               {"top", "ReduceMax", {"half"}},
                               {"large", "Greater", {"top", "one"}}},
                     .outputs = {{"large", "large"}, {"half", "half"}}};
  second.nodes = {{"one", "Constant", {}, {{"value", 1.0}}},
                  {"yes", "Constant", {}, {{"value", Index{1}}, {"type", "bool"}, {"shape", std::vector<Index>{1, 1}}}},
                  {.id = "shrink",
                   .operator_name = "Loop",
                   .inputs = {"yes", "x"},
                   .attributes = {{"while", true}},
                   .bodies = {halved}},
                  {"total", "ReduceSum", {"x"}},
                  {"positive", "Relu", {"total"}},
                  {.id = "choice",
                   .operator_name = "Branch",
                   .inputs = {"positive"},
                   .bodies = {{.outputs = {{"kept", "shrink:1"}}},
                              {.nodes = {{"square", "Square", {"x"}}}, .outputs = {{"square", "square"}}}}}};
  const WeightedDesign design{{.sets = {{.variables = {{"trips", Index{1}}}, .graphs = {first, second}}}}};

  export_onnx(path, design, {.variables = {{"trips", "3"}}});
  EXPECT_THAT(operators(), testing::IsSupersetOf({"Loop", "Loop", "If"}));
  // Three trips give 8x + 4, which is then halved until it is at most 1, or squared if its sum is not positive.
  expect_close(run_file({doubles({1, 0}, {1, 2})}).at(1), {0.75, 0.25});
  expect_close(run_file({doubles({-2, 0}, {1, 2})}).at(1), {144, 16});
}

TEST_F(OnnxExport, WritesNodesAfterShapesThatDependOnData) {
  const Graph graph{
      .inputs = {{"x", Dimensions{"count"}}},
      .nodes = {{"places", "NonZero", {"x"}}, {"squares", "Square", {"places"}}, {"roots", "Sqrt", {"squares"}}},
      .outputs = {{"x", "roots"}}};
  EXPECT_THAT(export_onnx(path, {design_of(graph)}).notes, ElementsAre(HasSubstr("an input has its name")));
  expect_close(run_file({doubles({0, 5, 0, 7})}).front(), {1, 3});
}

TEST_F(OnnxExport, KeepsOutputsMetadataAndUnknownOperators) {
  const Graph graph{.inputs = {{"x", batch_dimensions({2})}},
                    .nodes = {{"first", "Dense", {"x"}, {{"outputs", Index{3}}}},
                              {"odd", "Relu", {"first"}},
                              {"last", "Tanh", {"odd"}}},
                    .outputs = {{"answer", "last"}, {"hidden", "first"}, {"again", "first"}}};
  export_onnx(path, {design_of(graph)});
  onnx::ModelProto model = written();
  onnx::NodeProto& odd = *model.mutable_graph()->mutable_node(1);
  odd.set_op_type("Mystery");
  odd.set_domain("com.example");
  odd.add_output("spare");
  onnx::AttributeProto& level = *odd.add_attribute();
  level.set_name("level");
  level.set_type(onnx::AttributeProto::INT);
  level.set_i(42);
  model.add_opset_import()->set_domain("com.example");
  model.mutable_opset_import(1)->set_version(3);
  model.add_metadata_props()->set_key("author");
  model.mutable_metadata_props(0)->set_value("someone");
  model.set_doc_string("About it");
  model.set_model_version(5);

  save_design(folder / "edited.weft", parse_onnx(model.SerializeAsString()));
  const ExportReport report = export_onnx(path, load_design(folder / "edited.weft"));
  EXPECT_FALSE(report.is_compared);
  EXPECT_THAT(report.notes, ElementsAre(HasSubstr("com.example::Mystery")));
  const onnx::ModelProto saved = written();
  EXPECT_THAT(operators(), ElementsAre("Gemm", "Mystery", "Tanh", "Identity"));
  EXPECT_EQ(saved.graph().node(1).domain(), "com.example");
  EXPECT_EQ(saved.graph().node(1).attribute(0).i(), 42);
  EXPECT_EQ(saved.graph().node(1).output_size(), 2);
  EXPECT_EQ(saved.opset_import(1).version(), 3);
  ASSERT_EQ(saved.metadata_props_size(), 1);
  EXPECT_EQ(saved.metadata_props(0).value(), "someone");
  EXPECT_EQ(saved.doc_string(), "About it");
  EXPECT_EQ(saved.model_version(), 5);
  ASSERT_EQ(saved.graph().output_size(), 3);
  for (int place = 0; place < 3; ++place) {
    EXPECT_EQ(saved.graph().output(place).SerializeAsString(), model.graph().output(place).SerializeAsString());
  }
}

}  // namespace
}  // namespace weft
