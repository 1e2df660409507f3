#include "core/system.h"
#include "engine/devices.h"
#include "engine/dice.h"
#include "gpu/adapters.h"
#include "tensor/primitives.h"
#include "weft/weft.h"

// One list of cases, each of which every device must compute as the CPU does, forward and backward.
namespace weft {
namespace {

using Tensors = std::vector<Tensor>;

struct Case {
  std::string name;
  std::vector<Shape> shapes;
  std::function<Tensor(const Tensors&)> function;
  /// Each kernel takes a while to compile, so only some cases also run eagerly, and in float64.
  bool in_every_way = false;
};

void PrintTo(const Case& tested, std::ostream* stream) { *stream << tested.name; }

Tensor labels_for(Index rows, Index classes) {
  std::vector<Index> labels(rows);
  for (Index row = 0; row < rows; ++row) labels[row] = row * row % classes;
  return Tensor::from_values(labels, {rows});
}

Tensor normalized_batch(const Tensors& x) {
  const RunningStatistics running{Tensor::zeros(x[1].shape(), x[1].dtype()), Tensor::ones(x[1].shape(), x[1].dtype())};
  return batch_norm(x[0], x[1], x[2], running, {.training = true});
}

Tensor dense_network(const Tensors& x) {
  const Tensor logits = linear(tanh(linear(relu(linear(x[0], x[1], x[2])), x[3])), x[4]);
  return cross_entropy(logits, labels_for(logits.size(0), logits.size(1)));
}

Tensor convolutional_network(const Tensors& x) {
  const Tensor first = max_pool(relu(convolution(x[0], x[1], x[2])), 2);
  return linear(flatten(max_pool(convolution(first, x[3], {.padding = 1}), 2, {.stride = 1})), x[4]);
}

/// Small enough for race checkers, and among them they use every kind of kernel and every way to share a sum.
std::vector<Case> small_cases() {
  return {
      {"TiledDense", {{37, 5}, {9, 5}, {9}, {7, 9}, {3, 7}}, dense_network},
      {"TiledConvolutions", {{19, 1, 6, 6}, {2, 1, 3, 3}, {2}, {3, 2, 2, 2}, {2, 12}}, convolutional_network},
      {"TiledBatchNormalization",
       {{35, 4}, {6, 4}, {6}, {6}, {2, 6}},
       [](const Tensors& x) { return linear(dropout(normalized_batch({linear(x[0], x[1]), x[2], x[3]}), 0.3), x[4]); }},
      {"SumsAmongLanesAndGroups",
       {{3, 1201}, {33001}},
       [](const Tensors& x) { return sum(x[0], 1) * max(x[0]) + mean(x[1]); }},
      {"ProductAlongItsTerms", {{5, 131}, {7, 131}}, [](const Tensors& x) { return linear(x[0], x[1]); }},
      {"RepeatedIndices", {{5, 3}}, [](const Tensors& x) { return gather(x[0], labels_for(11, 5)); }, true},
      {"ScansAndSorts",
       {{3, 300}},
       [](const Tensors& x) {
         return primitive::scan(Reduction::sum, x[0], 1) +
                primitive::scan(Reduction::product, x[0], 0) * primitive::sort_order(x[0], 1, false) / 300;
       }},
      {"OverlappingWindows",
       {{1, 2, 7, 6}},
       [](const Tensors& x) { return max_pool(x[0], 3, {.stride = 2}) + average_pool(x[0], 3, {.stride = 2}); },
       true},
  };
}

std::vector<Case> large_cases() {
  return {
      {"Dense400x231x125",
       {{400, 231}, {125, 231}, {125}},
       [](const Tensors& x) { return linear(x[0], x[1], x[2]); },
       true},
      {"Sigmoid400x1200", {{400, 1200}}, [](const Tensors& x) { return sigmoid(x[0] * 5); }, true},
      {"BatchNormalizationPerActivation400x250", {{400, 250}, {250}, {250}}, normalized_batch, true},
      {"BatchNormalizationPerChannel", {{33, 5, 29, 31}, {5}, {5}}, normalized_batch},
      {"LayerNormalization",
       {{7, 13, 257}, {257}, {257}},
       [](const Tensors& x) { return layer_norm(x[0], x[1], x[2]); }},
      {"Softmax", {{13, 5003}}, [](const Tensors& x) { return softmax(x[0] * 9) * 100; }},
      {"WideNetwork",
       {{67, 301}, {259, 301}, {259}, {131, 259}, {11, 131}},
       [](Tensors x) {
         for (Tensor& weight : std::span(x).subspan(1)) weight = weight * 0.1;
         return dense_network(x);
       }},
      {"NarrowNetworkOnManyRows", {{150001, 2}, {9, 2}, {9}, {5, 9}, {3, 5}}, dense_network},
      {"ConvolutionalNetwork",
       {{9, 3, 22, 18}, {7, 3, 5, 5}, {7}, {11, 7, 3, 3}, {5, 11 * 8 * 6}},
       convolutional_network},
      {"StridedDilatedGroupedConvolution",
       {{3, 6, 17, 13}, {9, 2, 3, 2}, {9}},
       [](const Tensors& x) {
         return convolution(x[0], x[1], x[2], {.stride = {2, 3}, .padding = 1, .dilation = {2, 1}, .groups = 3});
       },
       true},
      {"DepthwiseConvolutionInOneDimension",
       {{5, 7, 101}, {7, 1, 5}},
       [](const Tensors& x) { return convolution(x[0], x[1], {.groups = 7}); }},
      {"ConvolutionInThreeDimensions",
       {{2, 3, 7, 6, 5}, {4, 3, 2, 3, 2}},
       [](const Tensors& x) { return average_pool(convolution(x[0], x[1]), 2); }},
      {"BatchedProduct", {{3, 1, 17, 29}, {5, 29, 11}}, [](const Tensors& x) { return matmul(x[0], x[1]); }},
      {"TallProduct", {{70001, 3}, {3, 5}}, [](const Tensors& x) { return matmul(x[0], x[1]); }},
      {"ViewsAndCopies",
       {{7, 5, 9}, {9, 7}},
       [](const Tensors& x) {
         const Tensor turned = x[0].permute({2, 0, 1}).slice(2, 1, 5, 2).reshape({9, -1});
         return concatenate({pad(turned, {0, 1}, {0, 2}, 0.5), x[1] * argmax(x[1], 1, {.keep_dims = true})}, 1);
       },
       true},
      {"Embedding",
       {{211, 33}},
       [](const Tensors& x) { return gather(x[0], labels_for(1003, 211).reshape({17, 59})); }},
      {"ScatteredProductsAndExtremes",
       {{23, 5}},
       [](const Tensors& x) {
         const Tensor places = labels_for(23, 2);
         return primitive::scatter(Reduction::product, x[0] * 0.3 + 1, places, 0, 2) *
                    primitive::scatter(Reduction::minimum, x[0], places, 0, 2) +
                primitive::reduce(Reduction::product, x[0] * 0.1 - 1, 0b01);
       }},
      {"Overwriting",
       {{41, 53}},
       [](const Tensors& x) { return primitive::put(x[0], labels_for(2173, 701).reshape({41, 53}), 800); }},
      {"Losses",
       {{129, 7}, {129, 7}},
       [](const Tensors& x) {
         return huber_loss(x[0] * 3, x[1]) + mean_absolute_error(x[0], x[1]) +
                binary_cross_entropy(x[0] * 9, square(x[1]));
       }},
      {"Activations",
       {{1009}},
       [](const Tensors& x) { return gelu(x[0] * 4) + mish(x[0]) * elu(x[0]) + hard_swish(x[0] * 5); }},
      {"NoElements", {{0, 5}, {3, 5}}, [](const Tensors& x) { return sum(linear(x[0], x[1]), 0); }},
  };
}

/// Large enough for a vendor's library.
std::vector<Case> library_cases() {
  return {
      {"Dense", {{401, 419}, {409, 419}, {409}}, [](const Tensors& x) { return tanh(linear(x[0], x[1], x[2]) * 0.1); }},
      {"BatchOfTransposedViews",
       {{3, 302, 281}, {3, 283, 301}},
       [](const Tensors& x) { return matmul(x[0].slice(1, 1, 302).transpose(), x[1].transpose()); }},
      {"Convolution",
       {{17, 18, 47, 43}, {54, 18, 3, 3}},
       [](const Tensors& x) { return convolution(x[0], x[1], {.padding = 1}); }},
  };
}

/// The result, and the gradient of each input.
std::vector<std::vector<double>> outcome_of(const Case& tested, const Device& device, DType type, bool compiled) {
  Dice dice(7);
  Tensors inputs;
  for (const Shape& shape : tested.shapes) inputs.push_back(dice.values(shape, type).to(device).requires_gradients());
  const DeviceScope scope(device);
  seed(1);
  const auto both_ways = [&] {
    const Tensor result = tested.function(inputs);
    Tensors all = gradients_of(result * Tensor::random_uniform(-1, 2, result.shape(), type), inputs);
    all.push_back(result);
    return all;
  };
  std::vector<std::vector<double>> values;
  for (const Tensor& tensor : compiled ? compile(both_ways)() : both_ways()) {
    EXPECT_EQ(tensor.device(), device);
    values.push_back(values_of(tensor));
  }
  return values;
}

void expect_agreement(const Case& tested, const std::vector<Device>& devices, double float32_tolerance = 1e-5) {
  const auto compare = [&](DType type, bool compiled) {
    const auto expected = outcome_of(tested, Device::cpu(), type, false);
    for (const Device& device : devices) {
      if (type == DType::float64 && !device.has_float64()) continue;
      const auto actual = outcome_of(tested, device, type, compiled);
      for (std::size_t number = 0; number < expected.size(); ++number) {
        EXPECT_TRUE(agree(actual[number], expected[number], type == DType::float64 ? 1e-12 : float32_tolerance))
            << "array " << number << " in " << name_of(type) << (compiled ? ", compiled, on " : ", eager, on ")
            << device.description();
      }
    }
  };
  compare(DType::float32, true);
  if (!tested.in_every_way) return;
  compare(DType::float32, false);
  compare(DType::float64, true);
}

class Agreement : public testing::TestWithParam<Case> {};
class FrugalAgreement : public Agreement {};
class LibraryAgreement : public Agreement {};

TEST_P(Agreement, WithTheCpu) { expect_agreement(GetParam(), gpu_devices()); }

TEST_P(FrugalAgreement, WithTheCpu) { expect_agreement(GetParam(), gpu_devices(frugal_pose())); }

TEST_P(LibraryAgreement, WithTheCpuWithAndWithoutTheLibrary) {
  const Pose pose;
  const std::vector<Device> devices = gpu_devices(pose);
  // Libraries may transform a convolution, which rounds more. TF32 would still miss this.
  expect_agreement(GetParam(), devices, 5e-5);
  const bool has_opencl =
      std::ranges::any_of(devices, [](const Device& device) { return device.id().starts_with("opencl"); });
  if (has_opencl && SharedLibrary({"libclblast.so.1"}) && GetParam().shapes[0].rank() < 4) {
    EXPECT_GE(pose.traffic->library_calls, 3) << "the product and both its gradients";
  }
  expect_agreement(GetParam(), gpu_devices({.has_libraries = false}));
}

const testing::PrintToStringParamName name_of_case;

INSTANTIATE_TEST_SUITE_P(Small, Agreement, testing::ValuesIn(small_cases()), name_of_case);
INSTANTIATE_TEST_SUITE_P(Small, FrugalAgreement, testing::ValuesIn(small_cases()), name_of_case);
INSTANTIATE_TEST_SUITE_P(Large, Agreement, testing::ValuesIn(large_cases()), name_of_case);
INSTANTIATE_TEST_SUITE_P(Large, LibraryAgreement, testing::ValuesIn(library_cases()), name_of_case);

}  // namespace
}  // namespace weft
