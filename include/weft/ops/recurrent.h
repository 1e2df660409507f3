#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "weft/tensor.h"

// Recurrent networks of one layer, as ONNX defines them. With T steps, a batch of N, D directions, I inputs and H
// hidden units, x is [T, N, I].
namespace weft {

enum class RecurrentDirection : std::uint8_t { forward, reverse, bidirectional };

/// G is the number of gates, whose rows follow one another.
struct RecurrentWeights {
  /// [D, G·H, I]
  Tensor input;
  /// [D, G·H, H]
  Tensor hidden;
  /// [D, 2·G·H]: the input's bias and then the hidden state's. May be undefined.
  Tensor bias{};
  /// An LSTM's [D, 3·H], through which its input, output and forget gates see the cell. May be undefined.
  Tensor peepholes{};
};

/// Each is [D, N, H]. An undefined one stands for zeros, and only an LSTM has a cell.
struct RecurrentState {
  Tensor hidden{};
  Tensor cell{};
};

struct RecurrentOptions {
  using Activation = std::function<Tensor(const Tensor&)>;

  RecurrentDirection direction = RecurrentDirection::forward;
  /// Makes x [N, T, I], the outputs [N, T, D, H] and the states [N, D, H].
  bool batch_first = false;
  RecurrentState initial{};
  /// Integers [N]. The steps past a sequence's length are skipped and give zeros, as does the state of an empty one.
  Tensor lengths{};
  /// Bounds what enters each gate's activation to ± this.
  std::optional<double> clip{};
  /// Replace the usual ones: those of the first direction, and then those of the second.
  std::vector<Activation> activations{};
  /// Makes an LSTM's forget gate 1 − its input gate.
  bool input_forget = false;
  /// Makes a GRU reset after the product with its hidden weights, as PyTorch's does.
  bool linear_before_reset = false;
};

struct RecurrentResult {
  /// The hidden state at each step, [T, D, N, H].
  Tensor outputs;
  RecurrentState state;
};

/// One gate, whose activation is tanh.
RecurrentResult rnn(const Tensor& x, const RecurrentWeights& weights, const RecurrentOptions& options = {});
/// The gates are input, output, forget and cell. The activations are sigmoid for the first three, tanh for the fourth,
/// and tanh for the cell on its way out.
RecurrentResult lstm(const Tensor& x, const RecurrentWeights& weights, const RecurrentOptions& options = {});
/// The gates are update, reset and hidden. The activations are sigmoid for the first two and tanh for the third.
RecurrentResult gru(const Tensor& x, const RecurrentWeights& weights, const RecurrentOptions& options = {});

}  // namespace weft
