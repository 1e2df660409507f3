#pragma once

#include "weft/nn/layers.h"

// Layers on sequences [batch, steps, features], with PyTorch's weights.
namespace weft {

struct RecurrentLayerOptions {
  Index layers = 1;
  /// Adds a network that reads the steps backwards, whose outputs follow the first one's along the last axis.
  bool bidirectional = false;
  /// Gives [batch, steps, outputs], and not just [batch, outputs] from the step that each direction reads last.
  bool sequence = false;
  /// Between stacked layers.
  double dropout = 0;
  bool bias = true;
};

class LSTM : public Layer {
 public:
  LSTM(Index inputs, Index hidden, const RecurrentLayerOptions& options = {});
};

class GRU : public Layer {
 public:
  GRU(Index inputs, Index hidden, const RecurrentLayerOptions& options = {});
};

class RNN : public Layer {
 public:
  /// `nonlinearity` is "tanh" or "relu".
  RNN(Index inputs, Index hidden, const RecurrentLayerOptions& options = {}, std::string_view nonlinearity = "tanh");
};

/// Replaces each of the indices 0 to `count` − 1, integers or floats, with a vector along a new last axis.
class Embedding : public Layer {
 public:
  Embedding(Index count, Index features);
};

class PositionalEncoding : public Layer {
 public:
  /// Adds fixed sinusoids, for any number of steps.
  PositionalEncoding();
  /// Adds a learnt vector to each of exactly `steps` steps.
  PositionalEncoding(Index steps, Index features);
};

struct MultiheadAttentionOptions {
  /// Whether a step sees only itself and earlier steps.
  bool causal = false;
  double dropout = 0;
  bool bias = true;
};

/// Self-attention, with its projections.
class MultiheadAttention : public Layer {
 public:
  MultiheadAttention(Index features, Index heads, const MultiheadAttentionOptions& options = {});
};

struct TransformerOptions {
  Index feedforward = 2048;
  bool causal = false;
  double dropout = 0.1;
  /// "relu" or "gelu".
  std::string_view activation = "relu";
  bool norm_first = false;
  double epsilon = LayerNormOptions{}.epsilon;
  bool bias = true;
};

class TransformerEncoderLayer : public Layer {
 public:
  TransformerEncoderLayer(Index features, Index heads, const TransformerOptions& options = {});
};

/// From [batch, steps, features] to [batch, features].
class PoolSteps : public Layer {
 public:
  /// `mode` is "mean", "max", "last" or "first".
  explicit PoolSteps(std::string_view mode = "mean");
};

}  // namespace weft
