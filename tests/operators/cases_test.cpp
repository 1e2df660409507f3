#include <set>

#include "operators/case.h"
#include "support/gradient_check.h"
#include "weft/ops/by_name.h"
#include "weft/random.h"

namespace weft {
namespace {

using Tensors = std::vector<Tensor>;

Tensors changed(Tensors tensors, const std::function<Tensor(const Tensor&)>& change) {
  for (Tensor& tensor : tensors) {
    if (tensor.defined()) tensor = change(tensor);
  }
  return tensors;
}

Tensor narrowed(const Tensor& tensor) { return tensor.dtype() == DType::float64 ? tensor.to(DType::float32) : tensor; }

void expect_outputs(const Tensors& results, const Tensors& expected, double tolerance) {
  ASSERT_FALSE(expected.empty());
  for (std::size_t port = 0; port < expected.size(); ++port) {
    SCOPED_TRACE("output " + std::to_string(port));
    EXPECT_EQ(name_of(results[port].dtype()), name_of(expected[port].dtype()));
    if (is_floating(expected[port].dtype())) {
      expect_close(results[port], expected[port], tolerance);
    } else {
      EXPECT_EQ(results[port].shape(), expected[port].shape());
      EXPECT_EQ(results[port].to_vector<Index>(), expected[port].to_vector<Index>());
    }
  }
}

Tensors compiled(const Case& example, const Tensors& inputs) {
  return entry_of(example).reads_values ? results_of(example, inputs)
                                        : compile([&] { return results_of(example, inputs); })();
}

TEST(Operators, GiveKnownValues) {
  for_each_case([](const Case& example) {
    expect_outputs(results_of(example, example.inputs), example.outputs, example.tolerance);
  });
}

TEST(Operators, GiveThemWhenCalledByName) {
  for_each_case([](const Case& example) {
    if (!example.weights.empty()) return;
    seed(0);
    expect_outputs(
        apply_operator(entry_of(example).name, example.inputs, attributes_of(example), example.outputs.size()),
        example.outputs, example.tolerance);
  });
  const Tensor x = Tensor::ones({1, 2});
  expect_error([&] { apply_operator("Dense", {x}, {{"outputs", Index{3}}}); }, {"Dense", "Layer"});
  expect_error([&] { apply_operator("Relu", {x}, {}, 2); }, {"Relu", "gives 1"});
}

TEST(Operators, GiveThemWhenCompiled) {
  for_each_case([](const Case& example) {
    expect_outputs(compiled(example, example.inputs), example.outputs, example.tolerance);
  });
}

TEST(Operators, KeepFloat32) {
  for_each_case([](Case example) {
    // A result's type may be an attribute.
    if (example.word.find("float64") != std::string::npos) return;
    example.weights = changed(example.weights, narrowed);
    expect_outputs(results_of(example, changed(example.inputs, narrowed)), changed(example.outputs, narrowed),
                   std::max(example.tolerance, 1e-4));
  });
}

TEST(Operators, GiveTheirShapesWithoutValues) {
  for_each_case([](const Case& example) {
    if (entry_of(example).reads_values) return;
    const ShapeScope scope;
    const Tensors results = results_of(
        example, changed(example.inputs, [&](const Tensor& x) { return scope.placeholder(x.shape(), x.dtype()); }));
    for (std::size_t port = 0; port < results.size(); ++port) {
      EXPECT_EQ(results[port].shape(), example.outputs[port].shape());
    }
  });
}

TEST(Operators, HaveGradientsThatMatchFiniteDifferences) {
  for_each_case([](const Case& example) {
    if (!example.differentiable) return;
    const Tensors inputs = changed(example.inputs, &Tensor::clone);
    Tensors leaves;
    for (const Tensor& input : inputs) {
      if (input.defined() && input.dtype() == DType::float64) leaves.push_back(input.requires_gradients());
    }
    for (std::size_t port = 0; port < example.outputs.size() && !leaves.empty(); ++port) {
      if (example.outputs[port].dtype() != DType::float64) continue;
      SCOPED_TRACE("output " + std::to_string(port));
      const Tensor weights = random_doubles(example.outputs[port].shape());
      const auto objective = [&] { return sum(results_of(example, inputs)[port] * weights); };
      const auto gradients = [&] {
        const Tensor total = objective();
        Tensors found = total.tracks_gradients() ? gradients_of(total, leaves) : Tensors(leaves.size());
        for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
          if (!found[leaf].defined()) found[leaf] = Tensor::zeros(leaves[leaf].shape(), DType::float64);
        }
        return found;
      };
      const Tensors eager = gradients();
      const Tensors replayed = entry_of(example).reads_values ? eager : compile(gradients)();
      for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
        SCOPED_TRACE("float64 input " + std::to_string(leaf));
        expect_close(eager[leaf], finite_differences([&] { return objective().item(); }, leaves[leaf]), 1e-5);
        expect_close(replayed[leaf], eager[leaf], 1e-10);
      }
    }
  });
}

TEST(Operators, AllHaveCases) {
  std::set<const Operator*> covered;
  for_each_case([&](const Case& example) { covered.insert(&entry_of(example)); });
  // Those with bodies are tested in graphs.
  for (const Operator& entry : catalogue())
    EXPECT_TRUE(covered.contains(&entry) || !entry.bodies.empty())
        << entry.name << " has no case: give its file a NAME_cases(), as src/ops/cumulative.cpp has";
}

TEST(Operators, GiveKnownValuesOnTheChosenDevice) {
  const char* id = std::getenv("WEFT_OPERATORS_DEVICE");
  if (id == nullptr) GTEST_SKIP() << "WEFT_OPERATORS_DEVICE names no device. Compiling every kernel takes a long time";
  const Device device = Device::open(id);
  // With WEFT_BEYOND_ONNX, one case of each operator that ONNX's own cases do not reach.
  const bool is_brief = std::getenv("WEFT_BEYOND_ONNX") != nullptr;
  std::set<const Operator*> covered;
  for_each_case([&](Case example) {
    if (is_brief && (entry_of(example).onnx || !covered.insert(&entry_of(example)).second)) return;
    const auto moved = [&](const Tensor& tensor) { return narrowed(tensor).to(device); };
    const DeviceScope scope(device);
    example.weights = changed(example.weights, moved);
    const Tensors results = changed(compiled(example, changed(example.inputs, moved)), &Tensor::to_host);
    const DeviceScope on_host(host_device());
    expect_outputs(changed(results, narrowed), changed(example.outputs, narrowed), std::max(example.tolerance, 1e-4));
  });
}

TEST(Operators, RefuseBadInputByItsCause) {
  for (const Cases& family : Cases::all()) {
    for (const Case& example : family.make()) {
      SCOPED_TRACE(example.word);
      if (!example.refusal.empty()) expect_error([&] { results_of(example, example.inputs); }, example.refusal);
    }
  }
}

TEST(Operators, OnnxFormsNameTheirOwnPortsAndAttributes) {
  for (const Operator& entry : catalogue()) {
    if (!entry.onnx) continue;
    for (const std::string_view name : entry.onnx->inputs) {
      if (std::ranges::count(entry.inputs, name, &Port::name) > 0) continue;
      EXPECT_NO_THROW(attribute_named(entry.name, entry.attributes, name));
    }
    for (const std::string_view name : entry.onnx->attributes) {
      EXPECT_NO_THROW(attribute_named(entry.name, entry.attributes, name));
    }
  }
}

}  // namespace
}  // namespace weft
