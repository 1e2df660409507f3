#include "weft/model/design.h"

#include <array>
#include <limits>

#include "io/file_test.h"
#include "weft/model/model.h"
#include "weft/model/weighted_design.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string residual = R"({
  "format": "weft-design", "version": 1,
  "graphs": [{
    "inputs": [{"name": "x", "shape": ["batch", 2]}],
    "nodes": [
      // Comments are for people.
      {"id": "inner", "operator": "dense", "inputs": ["x"], "attributes": {"outputs": 2}},
      {"id": "bent", "operator": "Relu", "inputs": ["inner"]},
      {"id": "sum", "operator": "Add", "inputs": ["x", "bent"]}
    ],
    "outputs": [{"name": "y", "from": "sum"}]
  }]
})";

class DesignTest : public FileTest {
 protected:
  /// What checking says of the residual design with one piece of its text changed.
  static std::string error_with(const std::string& old_text, const std::string& new_text) {
    std::string text = residual;
    text.replace(text.find(old_text), old_text.size(), new_text);
    return error_from([&] { Model(sole_graph(parse_design(text).sets.at(0)), {}); });
  }

  static std::string error_for_layers(const std::string& layers, const Shape& row) {
    return error_from([&] { check_graph(graph_from_layers(layers, row)); });
  }
};

TEST_F(DesignTest, RunsAGraphThatIsNotAChain) {
  const Network network(sole_graph(parse_design(residual).sets.at(0)),
                        {{"inner.weight", Tensor::from_vector({1, 2, -3, -4}, {2, 2})},
                         {"inner.bias", Tensor::from_vector({0.5, 1}, {2})}});
  // The inner layer gives 1 + 4 + 0.5 and -3 - 8 + 1, of which Relu keeps the first.
  EXPECT_THAT(network(std::array{Tensor::from_vector({1, 2}, {1, 2})}).front().to_vector(), ElementsAre(6.5, 2));
}

TEST_F(DesignTest, LayersGetPyTorchsNamesAndLayouts) {
  const Network network(graph_from_layers(" conv:6:5:stride=2:pad=1  batchnorm relu\nflatten dense:10 ", {3, 9, 11}));
  std::vector<std::string> entries;
  for (const NamedTensor& entry : network.state()) entries.push_back(entry.name + to_string(entry.tensor.shape()));
  EXPECT_THAT(entries, ElementsAre("0.weight[6, 3, 5, 5]", "0.bias[6]", "1.weight[6]", "1.bias[6]", "1.running_mean[6]",
                                   "1.running_var[6]", "1.num_batches_tracked[]", "4.weight[10, 120]", "4.bias[10]"));
}

TEST_F(DesignTest, ASavedDesignKeepsWeightsWhoseNamesArePaths) {
  const Graph graph = graph_from_layers("positions attention:2:bias=false lstm:3:bias=false", {5, 4});
  EXPECT_EQ(graph.nodes.back().operator_name, "LSTMLayer");
  save_design(folder / "attends.weft", {design_of(graph), Network(graph).state()});
  const WeightedDesign loaded = load_design(folder / "attends.weft");
  std::vector<std::string> names;
  for (const NamedTensor& weight : loaded.weights_of({}, graph)) names.push_back(weight.name);
  EXPECT_THAT(names, testing::ElementsAre("1.in_proj_weight", "1.out_proj.weight", "2.weight_hh_l0", "2.weight_ih_l0"));
}

TEST_F(DesignTest, CheckingCountsParametersButNotBuffers) {
  const CheckedGraph checked = check_graph(graph_from_layers("dense:5 batchnorm dense:2", {3}));
  EXPECT_EQ(checked.parameters, (15 + 5) + (5 + 5) + (10 + 2));
  EXPECT_THAT(checked.outputs, ElementsAre(TensorType{{CheckedGraph::batch, 2}}));
}

TEST_F(DesignTest, TextKeepsEveryKindOfAttribute) {
  const Attributes attributes{{"flag", true},
                              {"integer", Index{-3}},
                              {"number", 1.0 / 255},
                              {"endless", -std::numeric_limits<double>::infinity()},
                              {"list", std::vector<Index>{1, 2}},
                              {"word", std::string("sa\"me")}};
  const Graph design{.inputs = {{"größe", batch_dimensions({2, 3}), DType::float64}},
                     .nodes = {{"a\\b", "Any", {"größe"}, attributes, true}},
                     .outputs = {{"y", "a\\b"}}};
  const Graph read = parse_design(to_json(design_of(design))).sets.at(0).graphs.at(0);
  EXPECT_EQ(read.inputs.at(0).row(), (Shape{2, 3}));
  EXPECT_EQ(read.inputs.at(0).type, DType::float64);
  EXPECT_EQ(read.nodes.at(0).attributes, attributes);
  EXPECT_THAT(read.nodes.at(0).inputs, ElementsAre("größe"));
  EXPECT_TRUE(read.nodes.at(0).preprocessing);
  EXPECT_EQ(read.outputs.at(0).source, "a\\b");
}

TEST_F(DesignTest, TextKeepsPositions) {
  const Graph design{.inputs = {{.name = "x", .position = {{0, -1.5}}}},
                     .nodes = {{.id = "a", .operator_name = "Relu", .position = {{200, 1e-7}}}, {"b", "Relu"}},
                     .outputs = {{.name = "y", .source = "a", .position = {{400, 0}}}}};
  const Graph read = parse_design(to_json(design_of(design))).sets.at(0).graphs.at(0);
  EXPECT_EQ(read.inputs.at(0).position, design.inputs[0].position);
  EXPECT_EQ(read.nodes.at(0).position, design.nodes[0].position);
  EXPECT_FALSE(read.nodes.at(1).position);
  EXPECT_EQ(read.outputs.at(0).position, design.outputs[0].position);
  EXPECT_THAT(error_with(R"("id": "bent")", R"("id": "bent", "position": [1])"), HasSubstr("two numbers"));
}

TEST_F(DesignTest, CheckingCountsEachNodesArithmetic) {
  const CheckedGraph checked = check_graph(graph_from_layers("flatten dense:5 relu", {2, 3}));
  EXPECT_EQ(checked.nodes.at(0).flops, 0);
  EXPECT_EQ(checked.nodes.at(1).flops, CheckedGraph::batch * ((2 * 6 * 5) + 5));
  EXPECT_EQ(checked.nodes.at(2).flops, CheckedGraph::batch * 5);
}

TEST_F(DesignTest, AWholeNumberMayHaveAPoint) {
  EXPECT_EQ(error_with("\"outputs\": 2", "\"outputs\": 2.0"), "no error");
  EXPECT_EQ(error_with("\"batch\", 2", "\"batch\", 2.0"), "no error");
}

TEST_F(DesignTest, AFaultNamesItsNode) {
  EXPECT_THAT(error_with("Relu", "Rellu"), AllOf(HasSubstr("\"bent\""), HasSubstr("Rellu")));
  EXPECT_THAT(error_with("\"outputs\": 2", "\"outputs\": 3"), AllOf(HasSubstr("\"sum\""), HasSubstr("3]")));
  EXPECT_THAT(error_with("\"outputs\": 2", "\"outputs\": 2.5"), AllOf(HasSubstr("\"inner\""), HasSubstr("outputs")));
  EXPECT_THAT(error_with("[\"inner\"]", "[\"sum\"]"), AllOf(HasSubstr("\"bent\""), HasSubstr("earlier node")));
  EXPECT_THAT(error_with("[\"x\"]", "[]"), HasSubstr("\"inner\""));
  EXPECT_THAT(error_with("\"id\": \"bent\"", "\"id\": \"x\""), HasSubstr("already taken"));
  EXPECT_THAT(error_with("attributes", "atributes"), AllOf(HasSubstr("\"inner\""), HasSubstr("atributes")));
  EXPECT_THAT(error_with("\"from\": \"sum\"", "\"from\": \"total\""), AllOf(HasSubstr("\"y\""), HasSubstr("total")));
}

TEST_F(DesignTest, AFaultNamesItsWord) {
  EXPECT_THAT(error_for_layers("dense:4 wobble", {3}), HasSubstr("layer 1 \"wobble\""));
  EXPECT_THAT(error_for_layers("dense:four", {3}), HasSubstr("layer 0 \"dense:four\""));
  EXPECT_THAT(error_for_layers("relu conv:4:9", {1, 5, 5}), HasSubstr("node \"1\" (Conv)"));
  EXPECT_THAT(error_for_layers("  ", {3}), HasSubstr("empty"));
}

TEST_F(DesignTest, RefusesAVastNetworkWithoutAllocatingIt) {
  EXPECT_THAT(error_for_layers("dense:99999999999", {2}), HasSubstr("\"0\""));
  EXPECT_THAT(error_for_layers("dense:40000 dense:40000 dense:40000", {2}),
              AllOf(HasSubstr("\"2\""), HasSubstr("limit")));
}

TEST_F(DesignTest, RefusesANewerVersionByNameWhateverItHolds) {
  EXPECT_THAT(error_with("\"version\": 1", "\"version\": 99, \"novelty\": []"), HasSubstr("design format version 99"));
}

TEST_F(DesignTest, RefusesMalformedJson) {
  EXPECT_THAT(error_with("\"Relu\",", "\"Relu\""), HasSubstr("line 8"));
  EXPECT_THAT(error_with("\"outputs\": 2", "\"outputs\": 2, \"outputs\": 3"), HasSubstr("twice"));
  EXPECT_THAT(error_with("\"outputs\": 2", "\"outputs\": 1e999"), HasSubstr("overflow"));
  expect_refused(read_design, "[1, 2]", "not a design");
  expect_refused(read_design, std::string(100000, '['), "levels deep");
  expect_refused(read_design, residual + std::string(std::size_t{16} << 20, ' '), "limit");
}

}  // namespace
}  // namespace weft
