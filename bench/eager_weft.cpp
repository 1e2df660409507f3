// Weft's side of bench/eager-speed: `eager_bench CASE THREADS SECONDS`. It matches eager_libtorch.cpp.

#include <string>

#include "eager_timing.h"
#include "weft/nn/loss.h"
#include "weft/nn/optimizer.h"
#include "weft/nn/sequence_layers.h"
#include "weft/nn/sequential.h"
#include "weft/ops/activation.h"
#include "weft/ops/math.h"

namespace {

using namespace weft;

struct Task {
  Shape input;
  Index outputs;
  bool has_labels;
};

void train(const Task& task, const Sequential& network, const Optimizer& optimizer, double seconds) {
  std::vector<Tensor> inputs, targets;
  for (int number = 0; number < batch_count; ++number) {
    inputs.push_back(Tensor::random_normal(0, 1, task.input));
    targets.push_back(
        task.has_labels ? Tensor::random_uniform(0, static_cast<double>(task.outputs), {task.input[0]}).to(DType::int64)
                        : Tensor::random_uniform(0, 1, {task.input[0], task.outputs}));
  }
  time_training(seconds, [&](int number) {
    optimizer.zero_gradients();
    const Tensor output = network(inputs[number]);
    const Tensor loss =
        task.has_labels ? cross_entropy(output, targets[number]) : mean_squared_error(output, targets[number]);
    loss.backward();
    optimizer.step();
    return loss.item();
  });
}

void narrow(Index batch, double seconds) {
  const Sequential network{Dense(24, 30), relu, Dense(30, 30), relu, Dense(30, 30), relu, Dense(30, 2)};
  train({{batch, 24}, 2, true}, network, StochasticGradientDescent(network.parameters(), 0.01), seconds);
}

void perceptron(double seconds) {
  const MultiLayerPerceptron network(2, {64, 1});
  train({{32, 2}, 1, false}, network, StochasticGradientDescent(network.parameters(), 0.01), seconds);
}

void tanh_adam(double seconds) {
  const Sequential network{Dense(16, 64), weft::tanh, Dense(64, 64), weft::tanh, Dense(64, 4)};
  train({{32, 16}, 4, false}, network, Adam(network.parameters(), 1e-3), seconds);
}

void convolutional(double seconds) {
  const Sequential network{Convolution(1, 8, {3, 3}),
                           relu,
                           MaxPool(2),
                           Convolution(8, 16, {3, 3}),
                           relu,
                           MaxPool(2),
                           Flatten(),
                           Dense(64, 10)};
  train({{16, 1, 14, 14}, 10, true}, network, Adam(network.parameters(), 1e-3), seconds);
}

void recurrent(double seconds) {
  const Sequential network{LSTM(8, 32), Dense(32, 4)};
  train({{16, 16, 8}, 4, true}, network, Adam(network.parameters(), 1e-3), seconds);
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) return 2;
  const std::string name = words[1];
  const DeviceScope scope(Device::cpu(Threads::parse(words[2])));
  const double seconds = std::stod(words[3]);
  if (name == "narrow-10") narrow(10, seconds);
  if (name == "narrow-64") narrow(64, seconds);
  if (name == "perceptron") perceptron(seconds);
  if (name == "tanh-adam") tanh_adam(seconds);
  if (name == "conv") convolutional(seconds);
  if (name == "lstm") recurrent(seconds);
}
