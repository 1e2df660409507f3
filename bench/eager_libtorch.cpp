// LibTorch's side of bench/eager-speed: `eager-libtorch CASE THREADS SECONDS`. It matches eager_weft.cpp.

#include <ATen/Parallel.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/rnn.h>
#include <torch/optim/adam.h>
#include <torch/optim/sgd.h>

#include <string>

#include "eager_timing.h"

namespace {

using torch::Tensor;
using torch::nn::Conv2d;
using torch::nn::Linear;

struct Task {
  std::vector<std::int64_t> input;
  std::int64_t outputs;
  bool has_labels;
};

std::vector<Tensor> parameters_of(const auto&... layers) {
  std::vector<Tensor> all;
  (std::ranges::copy(layers->parameters(), std::back_inserter(all)), ...);
  return all;
}

void train(const Task& task, const auto& network, torch::optim::Optimizer&& optimizer, double seconds) {
  std::vector<Tensor> inputs, targets;
  for (int number = 0; number < batch_count; ++number) {
    inputs.push_back(torch::randn(task.input));
    targets.push_back(task.has_labels ? torch::randint(task.outputs, {task.input[0]}, torch::kInt64)
                                      : torch::rand({task.input[0], task.outputs}));
  }
  time_training(seconds, [&](int number) {
    optimizer.zero_grad();
    const Tensor output = network(inputs[number]);
    const Tensor loss =
        task.has_labels ? torch::cross_entropy_loss(output, targets[number]) : torch::mse_loss(output, targets[number]);
    loss.backward();
    optimizer.step();
    return loss.item<double>();
  });
}

void narrow(std::int64_t batch, double seconds) {
  Linear a(24, 30), b(30, 30), c(30, 30), d(30, 2);
  const auto network = [&](const Tensor& x) { return d(relu(c(relu(b(relu(a(x))))))); };
  train({{batch, 24}, 2, true}, network, torch::optim::SGD(parameters_of(a, b, c, d), 0.01), seconds);
}

void perceptron(double seconds) {
  Linear a(2, 64), b(64, 1);
  const auto network = [&](const Tensor& x) { return b(relu(a(x))); };
  train({{32, 2}, 1, false}, network, torch::optim::SGD(parameters_of(a, b), 0.01), seconds);
}

void tanh_adam(double seconds) {
  Linear a(16, 64), b(64, 64), c(64, 4);
  const auto network = [&](const Tensor& x) { return c(tanh(b(tanh(a(x))))); };
  train({{32, 16}, 4, false}, network, torch::optim::Adam(parameters_of(a, b, c), 1e-3), seconds);
}

void convolutional(double seconds) {
  Conv2d a(1, 8, 3), b(8, 16, 3);
  Linear c(64, 10);
  const auto network = [&](const Tensor& x) { return c(max_pool2d(relu(b(max_pool2d(relu(a(x)), 2))), 2).flatten(1)); };
  train({{16, 1, 14, 14}, 10, true}, network, torch::optim::Adam(parameters_of(a, b, c), 1e-3), seconds);
}

void lstm(double seconds) {
  torch::nn::LSTM a(torch::nn::LSTMOptions(8, 32).batch_first(true));
  Linear b(32, 4);
  const auto network = [&](const Tensor& x) { return b(std::get<0>(std::get<1>(a(x)))[0]); };
  train({{16, 16, 8}, 4, true}, network, torch::optim::Adam(parameters_of(a, b), 1e-3), seconds);
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) return 2;
  const std::string name = words[1];
  at::set_num_threads(std::stoi(words[2]));
  torch::manual_seed(0);
  const double seconds = std::stod(words[3]);
  if (name == "narrow-10") narrow(10, seconds);
  if (name == "narrow-64") narrow(64, seconds);
  if (name == "perceptron") perceptron(seconds);
  if (name == "tanh-adam") tanh_adam(seconds);
  if (name == "conv") convolutional(seconds);
  if (name == "lstm") lstm(seconds);
}
