#include <fmt/format.h>

#include <array>

#include "support/gradient_check.h"
#include "weft/model/design.h"
#include "weft/model/network.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Tensors = std::vector<Tensor>;

Design design_with(const std::string& members) {
  return parse_design(R"({"format": "weft-design", "version": 2, )" + members + "}");
}

Graph graph_of(const std::string& members) { return design_with(R"("graphs": [{)" + members + "}]").sets[0].graphs[0]; }

/// Eagerly, then twice in compiled stages, the second time from the cache.
void expect_outputs(const Network& network, const Tensors& inputs, const Tensors& expected) {
  for (const Tensors& outputs : {network(inputs), network.run(inputs), network.run(inputs)}) {
    ASSERT_EQ(outputs.size(), expected.size());
    for (std::size_t place = 0; place < outputs.size(); ++place) expect_close(outputs[place], expected[place]);
  }
}

const std::string powers = R"(
  "inputs": [{"name": "x", "type": "float64", "shape": ["n"]}, {"name": "trips", "type": "int64", "shape": []}],
  "nodes": [
    {"id": "loop", "operator": "Loop", "inputs": ["x"], "attributes": {"count": {"from": "trips"}}, "bodies": [{
      "inputs": ["trip", "so_far"],
      "nodes": [{"id": "next", "operator": "Mul", "inputs": ["so_far", "x"]},
                {"id": "marked", "operator": "Add", "inputs": ["next", "trip"]}],
      "outputs": ["next", "marked"]}]}
  ],
  "outputs": [{"name": "last", "from": "loop"}, {"name": "all", "from": "loop:1"}])";

/// Doubles x until its sum is 10 or more.
std::string doubling(const std::string& attributes) {
  return R"(
  "inputs": [{"name": "x", "type": "float64", "shape": [2]}],
  "nodes": [
    {"id": "yes", "operator": "Constant", "attributes": {"value": 1, "type": "bool"}},
    {"id": "ten", "operator": "Constant", "attributes": {"value": 10, "type": "float64"}},
    {"id": "loop", "operator": "Loop", "inputs": ["yes", "x"], "attributes": {)" +
         attributes + R"(}, "bodies": [{
      "inputs": ["trip", "due", "value"],
      "nodes": [{"id": "twice", "operator": "Add", "inputs": ["value", "value"]},
                {"id": "total", "operator": "ReduceSum", "inputs": ["twice"], "attributes": {"keepdims": false}},
                {"id": "small", "operator": "Less", "inputs": ["total", "ten"]}],
      "outputs": ["small", "twice"]}]}
  ],
  "outputs": [{"name": "y", "from": "loop:1"}])";
}

Tensor count(Index value) { return integers({value}).reshape({}); }

TEST(Loop, CarriesAndCollectsForAnyCount) {
  const Network network(graph_of(powers));
  const Tensor x = doubles({2, 3});
  expect_outputs(network, {x, count(2)}, {doubles({8, 27}), doubles({4, 9, 9, 28}, {2, 2})});
  expect_outputs(network, {x, count(0)}, {x, doubles({}, {0, 2})});
  const Tensor ones = doubles({1});
  expect_outputs(network, {ones, count(300)}, {ones, (Tensor::arange(300, DType::float64) + 1).unsqueeze(1)});
}

TEST(Loop, EndsWhenItsConditionFails) {
  const Network network(graph_of(doubling(R"("while": true)")));
  expect_outputs(network, {doubles({1, 1})}, {doubles({8, 8})});
  expect_outputs(network, {doubles({4, 3})}, {doubles({8, 6})});
  expect_outputs(Network(graph_of(doubling(R"("while": true, "count": 2)"))), {doubles({1, 1})}, {doubles({4, 4})});
}

TEST(Loop, PassesGradientsEagerlyAndCompiled) {
  const Tensor x = doubles({0.7, 0.4});
  const Network counted(graph_of(powers));
  expect_gradients_match_differences([&] { return counted(std::array{x, count(20)}).back(); }, {x});
  const Network conditional(graph_of(doubling(R"("while": true, "count": 6)")));
  expect_gradients_match_differences([&] { return conditional(std::array{x}).front(); }, {x});
}

TEST(Loop, SaysWhyItCannotBeCompiledOrFinished) {
  const Network endless(graph_of(doubling(R"("while": true)")));
  const auto compiled = compile([&](const Tensor& x) { return endless(std::array{x}); });
  expect_error([&] { compiled(doubles({1, 1})); }, {"node \"loop\"", "needs a count"});
  const Network counted(graph_of(powers));
  expect_error([&] { counted.run(std::array{doubles({1}), count(Index{1} << 40)}); }, {"node \"loop\"", "limit"});
}

TEST(Loop, SharesALayersWeightsAmongItsTrips) {
  const Graph graph = graph_of(R"(
    "inputs": [{"name": "x", "shape": ["batch", 1]}],
    "nodes": [{"id": "loop", "operator": "Loop", "inputs": ["x"], "attributes": {"count": 3}, "bodies": [{
      "inputs": ["trip", "h"], "outputs": ["cell"],
      "nodes": [{"id": "cell", "operator": "Dense", "inputs": ["h"], "attributes": {"outputs": 1, "bias": false}}]}]}],
    "outputs": ["loop"])");
  const Network network(graph, {{"cell.weight", Tensor::from_scalar(2, {1, 1})}});
  network(std::array{Tensor::ones({1, 1})}).front().backward();
  // The derivative of w³.
  EXPECT_EQ(network.parameters().at(0).gradients().item(), 12);
}

TEST(Branch, TakesOneWayAndReadsValuesFromOutside) {
  const Network network(graph_of(R"(
    "inputs": [{"name": "c", "type": "bool"}, {"name": "x", "type": "float64", "shape": [2]}],
    "nodes": [{"id": "y", "operator": "Branch", "inputs": ["c"], "bodies": [
      {"nodes": [{"id": "squared", "operator": "Square", "inputs": ["x"]}], "outputs": ["squared"]},
      {"outputs": ["x"]}]}],
    "outputs": ["y"])"));
  const Tensor x = doubles({3, -2});
  const auto compiled = compile([&](const Tensor& c) { return network(std::array{c, x}).front(); });
  for (const Index condition : {1, 0}) {
    const Tensor expected = condition == 1 ? doubles({9, 4}) : x;
    expect_outputs(network, {count(condition), x}, {expected});
    expect_close(compiled(count(condition)), expected);
  }
}

TEST(Scan, FollowsItsAxesAndDirections) {
  const Network network(graph_of(R"(
    "inputs": [{"name": "start", "type": "float64", "shape": [2]}, {"name": "xs", "type": "float64", "shape": [2, "t"]}],
    "nodes": [{"id": "scan", "operator": "Scan", "inputs": ["start", "xs"], "attributes": {"scan_input_axes": 1,
               "scan_input_directions": 1, "scan_output_axes": -1, "scan_output_directions": 1}, "bodies": [{
      "inputs": ["total", "x"], "nodes": [{"id": "sum", "operator": "Add", "inputs": ["total", "x"]}],
      "outputs": ["sum", "sum"]}]}],
    "outputs": ["scan", "scan:1"])"));
  expect_outputs(network, {doubles({0, 100}), doubles({1, 2, 3, 4, 5, 6}, {2, 3})},
                 {doubles({6, 115}), doubles({6, 5, 3, 115, 111, 106}, {2, 3})});
  expect_outputs(network, {doubles({0, 100}), doubles({}, {2, 0})}, {doubles({0, 100}), doubles({}, {2, 0})});
}

TEST(Graph, FollowsShapesThatComeFromShapesOrFromData) {
  const Graph graph = graph_of(R"(
    "inputs": [{"name": "x", "type": "float64", "shape": [6]}, {"name": "like", "shape": [3, 2]},
               {"name": "sizes", "type": "int64", "shape": [2]}],
    "nodes": [{"id": "shape", "operator": "Shape", "inputs": ["like"]},
              {"id": "twice", "operator": "Add", "inputs": ["x", "x"]},
              {"id": "fixed", "operator": "Reshape", "inputs": ["twice"], "attributes": {"shape": {"from": "shape"}}},
              {"id": "free", "operator": "Reshape", "inputs": ["twice"], "attributes": {"shape": {"from": "sizes"}}},
              {"id": "sums", "operator": "ReduceSum", "inputs": ["free"], "attributes": {"axes": 0, "keepdims": 0}}],
    "outputs": ["fixed", "sums"])");
  EXPECT_THAT(check_graph(graph).outputs, ElementsAre(TensorType{{3, 2}, DType::float64}, std::nullopt));
  const Network network(graph);
  const Tensor x = doubles({1, 2, 3, 4, 5, 6});
  const Tensor fixed = (x * 2).reshape({3, 2});
  expect_outputs(network, {x, fixed, integers({2, 3})}, {fixed, doubles({10, 14, 18})});
  expect_outputs(network, {x, fixed, integers({3, 2})}, {fixed, doubles({18, 24})});
  expect_error([&] { network.run(std::array{x, fixed, integers({4, 4})}); }, {"node \"free\"", "[4, 4]"});
}

TEST(Checking, ReportsEveryFaultButNotWhatFollowsFromOne) {
  const CheckedGraph checked = examine_graph(graph_of(R"(
    "inputs": [{"name": "x", "shape": ["batch", 2]}, {"name": "z", "shape": [3]}],
    "nodes": [{"id": "misspelt", "operator": "Rellu", "inputs": ["x"]},
              {"id": "innocent", "operator": "Dense", "inputs": ["misspelt"], "attributes": {"outputs": 1}},
              {"id": "misfit", "operator": "Add", "inputs": ["x", "z"]},
              {"id": "loose", "operator": "Relu", "inputs": ["nowhere"]},
              {"id": "vague", "operator": "Dense", "inputs": ["x"], "attributes": {"outputs": "=width"}},
              {"id": "loop", "operator": "Loop", "inputs": ["x"], "attributes": {"count": 99999999}, "bodies": [{
                "inputs": ["trip", "h"], "outputs": ["h"],
                "nodes": [{"id": "inner", "operator": "MatMul", "inputs": ["h", "z"]}]}]}],
    "outputs": ["innocent", "inner"])"));
  std::vector<std::string> subjects;
  for (const Fault& fault : checked.faults) {
    subjects.push_back(fault.subject);
    EXPECT_THAT(fault.message, HasSubstr('"' + fault.subject + '"'));
  }
  EXPECT_THAT(subjects, testing::UnorderedElementsAre("misspelt", "misfit", "loose", "vague", "inner", "inner"));
  expect_error([&] { throw_faults(checked.faults); }, {"6 faults", "Rellu", "nowhere", "no variable \"width\""});
}

TEST(Checking, TakesALongChain) {
  Graph graph{.inputs = {{"0", batch_dimensions({1}), DType::float64}}, .outputs = {{"y", "10000"}}};
  for (int number = 1; number <= 10000; ++number) {
    graph.nodes.push_back({std::to_string(number), "Linear", {std::to_string(number - 1)}, {{"beta", 1.0}}});
  }
  const Network network(parse_design(to_json(design_of(graph))).sets[0].graphs[0]);
  expect_outputs(network, {doubles({5}, {1, 1})}, {doubles({10005}, {1, 1})});
}

const std::string with_variables = R"(
  "variables": [{"name": "width", "value": 4, "min": 1, "max": 64}, {"name": "gain", "value": 0.5},
                {"name": "cells", "value": "=width * (width - 1) / 2 + max(-3, -2) % 5"},
                {"name": "mode", "value": "same"}, {"name": "pair", "value": [2, 3]}],
  "graphs": [{
    "inputs": [{"name": "x", "shape": ["batch", "width", "=pair, 2*cells"]}],
    "nodes": [{"id": "y", "operator": "Conv", "inputs": ["x"],
               "attributes": {"channels": "=cells", "kernel": ["=pair", 1], "padding": "=mode"}}],
    "outputs": ["y"]}])";

TEST(Variables, StandInAttributesAndSizes) {
  const DesignSet set = design_with(with_variables).sets[0];
  EXPECT_EQ(check_graph(sole_graph(set)).outputs[0]->shape, (Shape{CheckedGraph::batch, 4, 2, 3, 8}));
  const Graph wider = sole_graph(set, {{"width", "5"}, {"pair", "1,1"}});
  EXPECT_EQ(check_graph(wider).outputs[0]->shape, (Shape{CheckedGraph::batch, 8, 1, 1, 16}));
  EXPECT_EQ(set.values({{"gain", "2"}}).at("gain"), AttributeValue(Index{2}));
}

TEST(Variables, RefuseWhatCannotStandThere) {
  const DesignSet set = design_with(with_variables).sets[0];
  expect_error([&] { set.values({{"widht", "5"}}); }, {"\"widht\"", "width"});
  expect_error([&] { set.values({{"width", "65"}}); }, {"\"width\"", "from 1 to 64"});
  expect_error([&] { set.values({{"gain", "loud"}}); }, {"\"gain\"", "\"loud\""});
  expect_error([&] { sole_graph(set, {{"width", "4.5"}}); }, {"input \"x\"", "node \"y\"", "an integer"});
  const auto value = [](const std::string& formula) { DesignSet{.variables = {{"v", {}, formula}}}.values(); };
  expect_error([&] { value("1 / (2 - 2)"); }, {"divides by zero"});
  expect_error([&] { value("2 3"); }, {"\"3\" is unexpected"});
  expect_error([&] { value("v + 1"); }, {"no variable \"v\""});
  expect_error([&] { value(std::string(100000, '(')); }, {"levels deep"});
}

TEST(DesignText, KeepsAllThatADesignHolds) {
  const Design design = design_with(fmt::format(R"("metadata": {{"author": "=x"}}, "weights": "w.safetensors", "sets": [
    {{"name": "one", {}}},
    {{"name": "two", "graphs": [{{"name": "g", "visible": false, "active": false, {}}}, {{
      "inputs": [{{"name": "s", "shape": [], "buffer": "t", "source": {{"kind": "uniform", "low": -1, "high": "=top"}}}}],
      "nodes": [{{"id": "n", "operator": "Unknown", "notes": {{"k": "v"}},
                  "attributes": {{"values": [1.5, "nan", -0.0], "text": "==plain"}}}}],
      "outputs": [{{"name": "t", "from": "s", "file": "t.csv"}}]}}]}}])",
                                                with_variables, powers));
  const std::string text = to_json(design);
  EXPECT_EQ(to_json(parse_design(text)), text);
  EXPECT_THAT(text, AllOf(HasSubstr(R"({"author": "=x"})"), HasSubstr("w.safetensors"), HasSubstr(R"("max": 64)"),
                          HasSubstr(R"("kernel": "=pair, 1")"), HasSubstr(R"("count": {"from": "trips"})"),
                          HasSubstr(R"("high": "=top")"), HasSubstr(R"([1.5, "nan", -0.0])"), HasSubstr("==plain"),
                          HasSubstr(R"("buffer": "t")"), HasSubstr("t.csv"), HasSubstr(R"({"k": "v"})")));
  const Graph& hidden = design.set_named("two").graphs[0];
  EXPECT_FALSE(hidden.visible || hidden.active);
  expect_error([&] { design.set_named("three"); }, {"\"one\", \"two\""});
}

TEST(DesignText, Version1KeepsItsHardSigmoid) {
  const Design design = parse_design(R"({"format": "weft-design", "version": 1, "graphs": [{
    "inputs": [{"name": "x", "shape": ["batch"]}], "nodes": [{"id": "y", "operator": "hard_sigmoid", "inputs": ["x"]}],
    "outputs": [{"name": "y", "from": "y"}]}]})");
  expect_close(Network(design.sets[0].graphs[0])(std::array{Tensor::ones({1})}).front(), {2.0 / 3});
}

}  // namespace
}  // namespace weft
