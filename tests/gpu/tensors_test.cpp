#include <sstream>
#include <thread>

#include "gpu/adapters.h"
#include "support/expect.h"
#include "weft/weft.h"

namespace weft {
namespace {

using testing::ElementsAre;

Tensor counting(const Shape& shape) { return Tensor::arange(shape.elements(), DType::float32).reshape(shape); }

TEST(GpuTensors, MoveBothWaysAndAreReadLikeAnyOther) {
  for (const Device& device : gpu_devices()) {
    const Tensor there = counting({2, 3}).transpose().to(device);
    EXPECT_EQ(there.device(), device);
    EXPECT_TRUE(there.to(device).is(there));
    EXPECT_EQ((there[{2, 1}]), 5);
    EXPECT_THAT(there.to_host().to_vector(), ElementsAre(0, 3, 1, 4, 2, 5));
    EXPECT_EQ((std::ostringstream() << there.slice(0, 1, 2)).str(), "[[1, 4]]");
    expect_error([&] { there.data<float>(); }, {"is on " + device.id(), "to_host()"});
  }
}

TEST(GpuTensors, CopyRangesOfRowsAndColumns) {
  for (const Device& device : gpu_devices()) {
    const Tensor there = Tensor::zeros({3, 4}).to(device);
    there.slice(0, 1, 3).assign(counting({5, 4}).slice(0, 3, 5));
    there.slice(1, 0, 1).assign(counting({3, 2}).slice(1, 1, 2));
    expect_close(there, {1, 0, 0, 0, 3, 13, 14, 15, 5, 17, 18, 19});

    const Tensor here = Tensor::zeros({3, 3});
    here.slice(1, 1, 3).assign(there.slice(1, 2, 4));
    expect_close(here, {0, 0, 0, 0, 14, 15, 0, 18, 19});
    EXPECT_TRUE(here.device().is_host());
  }
}

TEST(GpuTensors, MixedOperandsMeetOnTheGpuAndGradientsGoHome) {
  for (const Device& device : gpu_devices()) {
    const Tensor here = counting({3}).requires_gradients();
    const Tensor there = counting({3}).to(device).requires_gradients();
    const Tensor product = here * there + here.to(device);
    EXPECT_EQ(product.device(), device);
    product.backward();
    EXPECT_TRUE(here.gradients().device().is_host());
    expect_close(here.gradients(), {1, 2, 3});
    expect_close(there.gradients(), {0, 1, 2});
  }
}

TEST(GpuTensors, ACompiledFunctionReadsAndWritesTensorsOnTheHost) {
  for (const Device& device : gpu_devices()) {
    const Tensor total = Tensor::zeros({3});
    const Tensor there = counting({3}).to(device);
    const auto add = compile([&](const Tensor& x) { total.assign(total + x * there); });
    const Tensor spaced = counting({6});
    add(spaced.slice(0, 0, 6, 2));
    add(spaced.slice(0, 1, 6, 2));
    add(there);
    expect_close(total, {0, 6, 22});
  }
}

TEST(GpuTensors, AFailedCheckThrowsAtItsCallAndChangesNothing) {
  for (const Device& device : gpu_devices()) {
    const DeviceScope scope(device);
    const Tensor table = counting({4});
    expect_error([&] { gather(table, integers({1, 4})); }, {"an index is outside"});
    const auto step = compile([&](const Tensor& index) { table.assign(table + gather(table, index)); });
    for (int call = 0; call < 5; ++call) expect_error([&] { step(integers({-5})); }, {"an index is outside"});
    step(integers({2}));
    expect_close(table, {2, 3, 4, 5});
  }
}

TEST(GpuTensors, RunningAheadWaitsOnceAndStopsAtTheFailedCall) {
  const Pose pose;
  for (const Device& device : gpu_devices(pose)) {
    const DeviceScope scope(device);
    const Tensor table = counting({7});
    const Tensor place = integers({0});
    const auto step = compile([&] { place.assign(place + 1 + gather(table, place).to(DType::int64) * 0); });
    *pose.traffic = {};
    const auto twenty_steps = [&] {
      for (int call = 0; call < 20; ++call) step();
    };
    expect_error([&] { device.run_ahead(twenty_steps); }, {"an index is outside"});
    EXPECT_EQ(pose.traffic->downloads, 1);
    EXPECT_EQ(place.item(), 7);
  }
}

TEST(GpuTensors, ThreadsTakeTurnsAndKeepTheirOwnFaults) {
  for (const Device& device : gpu_devices()) {
    const Tensor table = counting({4}).to(device);
    std::jthread failing([&] {
      for (int call = 0; call < 50; ++call)
        expect_error([&] { gather(table, integers({1, 4})); }, {"an index is outside"});
    });
    for (int call = 0; call < 50; ++call) expect_close(gather(table, integers({3, 1})), {3, 1});
  }
}

TEST(GpuTensors, EagerKernelsServeOtherSizesAndNumbers) {
  const Pose pose{.records = false};
  for (const Device& device : gpu_devices(pose)) {
    const DeviceScope scope(device);
    const auto sum_of_squares = [](Index count) {
      return sum(square(Tensor::from_scalar(static_cast<double>(count), {count}))).item();
    };
    EXPECT_EQ(sum_of_squares(20), 8000);
    *pose.traffic = {};
    for (Index count = 21; count < 60; ++count) EXPECT_EQ(sum_of_squares(count), count * count * count);
    EXPECT_EQ(pose.traffic->compilations, 0);
  }
}

TEST(GpuTensors, ALambdaIsOneKernelEachWay) {
  const auto formula = [](auto x, auto y) { return x * sigmoid(y * x) + 2 / (1 + exp(y)); };
  const Tensor x = Tensor::random_normal(0, 1, {33, 5}).requires_gradients();
  const Tensor y = Tensor::random_normal(0, 1, {33, 5}).requires_gradients();
  const std::vector<Tensor> expected = gradients_of(formula(x, y), {x, y});
  const Pose pose{.records = false};
  for (const Device& device : gpu_devices(pose)) {
    const std::vector<Tensor> there{x.detached().to(device).requires_gradients(),
                                    y.detached().to(device).requires_gradients()};
    const auto fused = elementwise(formula);
    *pose.traffic = {};
    const Tensor value = fused(there[0], there[1]);
    EXPECT_EQ(pose.traffic->launches, 1);
    const std::vector<Tensor> gradients = gradients_of(value, there);
    EXPECT_EQ(pose.traffic->launches, 2);
    expect_close(value, formula(x, y));
    expect_close(gradients[0], expected[0]);
    expect_close(gradients[1], expected[1]);
  }
}

TEST(GpuTensors, CountsPast32Bits) {
  for (const Device& device : gpu_devices()) {
    const DeviceScope scope(device);
    const auto pairwise = compile([](const Tensor& x) { return max(x + x.transpose()); });
    EXPECT_EQ(pairwise(counting({46400, 1})).item(), 2 * 46399);
  }
}

TEST(GpuTensors, ANetworkThatDoesNotFitStaysWhereItWas) {
  const MultiLayerPerceptron network{100, {100, 3000}};
  for (const Device& device : gpu_devices({.memory = 1'000'000})) {
    expect_error([&] { network.to(device); }, {"out of memory"});
    for (const Tensor& weight : network.parameters()) EXPECT_TRUE(weight.device().is_host());
  }
}

TEST(GpuTensors, Float64IsRefusedWhereTheDeviceLacksIt) {
  for (const Device& device : gpu_devices(frugal_pose())) {
    expect_error([&] { square(doubles({1, 2}).to(device)); }, {device.id(), "has no float64"});
  }
}

TEST(GpuTensors, RunningOutOfMemorySaysHowMuchAndLeavesTheDeviceUsable) {
  for (const Device& device : gpu_devices({.memory = 10'000'000})) {
    const DeviceScope scope(device);
    expect_error([] { Tensor::uninitialized({3'000'000}); },
                 {"out of memory on " + device.id(), "12.0 MB more is needed", "of its 10.0 MB"});
    // Blocks that are kept for reuse give way.
    for (const Index count : {2'000'000, 1'500'000, 2'200'000}) EXPECT_EQ((Tensor::ones({count})[{count - 1}]), 1);
  }
}

}  // namespace
}  // namespace weft
