#include <cstdlib>

#include "io/file_test.h"
#include "operators/case.h"
#include "weft/exchange/onnx_export.h"
#include "weft/exchange/onnx_import.h"
#include "weft/io/npz.h"
#include "weft/random.h"

namespace weft {
namespace {

WeightedDesign design_for(const Case& example) {
  Graph graph;
  Graph::Node node{"node", std::string(entry_of(example).name), {}, attributes_of(example)};
  for (const Tensor& input : example.inputs) {
    node.inputs.push_back(input.defined() ? "x" + std::to_string(graph.inputs.size()) : "");
    if (!input.defined()) continue;
    graph.inputs.push_back({node.inputs.back(), Dimensions(input.shape().begin(), input.shape().end()), input.dtype()});
  }
  for (std::size_t port = 0; port < example.outputs.size(); ++port) {
    graph.outputs.push_back({"y" + std::to_string(port), "node:" + std::to_string(port)});
  }
  if (node.operator_name == "Parameter") node.attributes["type"] = std::string(name_of(example.weights.at(0).dtype()));
  State weights;
  if (!example.weights.empty()) {
    const Shape input = example.inputs.empty() ? Shape() : example.inputs.front().shape();
    for (const Weight& weight : entry_of(example).weights(input, node.attributes)) {
      const std::size_t place = weights.size();
      weights.push_back({"node." + std::string(weight.name),
                         place < example.weights.size() ? example.weights[place] : weight.initial_value()});
    }
  }
  graph.nodes.push_back(std::move(node));
  return {design_of(std::move(graph)), std::move(weights)};
}

Case in_float32(Case example) {
  for (std::vector<Tensor>* tensors : {&example.inputs, &example.outputs, &example.weights}) {
    for (Tensor& tensor : *tensors) {
      if (tensor.defined() && tensor.dtype() == DType::float64) tensor = tensor.to(DType::float32);
    }
  }
  return example;
}

class ExportedOperators : public FileTest {
 protected:
  void expect_round_trip(const Case& example) {
    // `make crosscheck` gives what is kept here to ONNX's checker and to ONNX Runtime, and builds it as projects.
    const char* kept = std::getenv("WEFT_KEEP_EXPORTS");
    std::filesystem::path path = (kept != nullptr ? kept : folder) /
                                 (std::string(entry_of(example).name) + '-' + std::to_string(++count_) + ".onnx");
    WeightedDesign original = design_for(example);
    original.design.metadata["case"] = example.word;
    try {
      export_onnx(path, original);
    } catch (const Error& error) {
      // An operator that reads its inputs' values has no fixed steps, so settings that ONNX lacks are refused.
      if (entry_of(example).reads_values && std::string_view(error.what()).ends_with("cannot be spelt in others"))
        return;
      throw;
    }

    const WeightedDesign imported = read_onnx(path);
    const Network network(imported.design.sets[0].graphs[0], imported.weights);
    network.eval();
    std::vector<Tensor> inputs;
    std::ranges::copy_if(example.inputs, std::back_inserter(inputs), &Tensor::defined);
    seed(0);
    const std::vector<Tensor> outputs = network(inputs);
    State arrays;
    for (std::size_t place = 0; place < inputs.size(); ++place)
      arrays.push_back({"x" + std::to_string(place), inputs[place]});
    for (std::size_t port = 0; port < outputs.size(); ++port) {
      const Tensor& expected = example.outputs.at(port);
      EXPECT_EQ(name_of(outputs[port].dtype()), name_of(expected.dtype()));
      expect_close(outputs[port], expected, is_floating(expected.dtype()) ? std::max(example.tolerance, 1e-4) : 0);
      if (!is_floating(expected.dtype())) {
        EXPECT_EQ(outputs[port].to_vector<Index>(), expected.to_vector<Index>());
      }
      arrays.push_back({"y" + std::to_string(port), expected});
    }
    if (kept == nullptr) return;
    write_npz(path.replace_extension(".npz"), arrays);
    save_design(path.replace_extension(".weft"), original);
  }

 private:
  int count_ = 0;
};

TEST_F(ExportedOperators, GiveTheirKnownValuesWhenImportedAgain) {
  for_each_case([&](const Case& example) {
    expect_round_trip(example);
    // Runtimes have more operators in float32, so it is often written another way. A type may be an attribute.
    const bool has_float64 =
        std::ranges::any_of(example.inputs, [](const Tensor& x) { return x.defined() && x.dtype() == DType::float64; });
    if (has_float64 && example.word.find("float64") == std::string::npos) expect_round_trip(in_float32(example));
  });
}

}  // namespace
}  // namespace weft
