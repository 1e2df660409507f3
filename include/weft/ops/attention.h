#pragma once

#include <optional>

#include "weft/tensor.h"

// The parts of transformers and of their recurrent relatives, as ONNX defines them. Several query heads may share one
// head of keys and values: the first few take the first, and so on.
namespace weft {

/// The steps that attention's scores go through.
enum class ScoreStage : std::uint8_t { product, capped, masked, probabilities };

struct AttentionOptions {
  /// Booleans that tell which keys take part, or numbers that are added to the scores. It broadcasts to
  /// [batch, query heads, queries, keys], except that the keys past the end of its last axis are left out.
  Tensor mask{};
  /// Whether query i sees only the past keys and the new ones up to i.
  bool causal = false;
  /// By default, 1 / √head size.
  std::optional<double> scale{};
  /// If positive, each score s becomes softcap·tanh(s / softcap) before the masks.
  double softcap = 0;
  /// Needed for inputs of three axes.
  Index query_heads = 0;
  Index key_heads = 0;
  /// [batch, key heads, past steps, size], to go before the new keys and values.
  Tensor past_keys{};
  Tensor past_values{};
  /// Integers [batch]: how many of the keys are not padding.
  Tensor key_lengths{};
  /// The softmax is at least this precise, where the device allows.
  DType softmax_type = DType::float32;
  /// The chance that each probability is zeroed, as in `dropout`.
  double dropout = 0;
  /// Asks for `AttentionResult::scores`.
  std::optional<ScoreStage> scores{};
};

struct AttentionResult {
  /// Laid out as the queries are. A query whose keys are all masked gives zeros.
  Tensor output;
  /// The past and the new ones, [batch, key heads, steps, size].
  Tensor keys;
  Tensor values;
  /// [batch, query heads, queries, keys]
  Tensor scores;
};

/// softmax(scale·queries·keysᵀ + mask)·values, on [batch, heads, steps, size] or on [batch, steps, heads·size].
AttentionResult attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                          const AttentionOptions& options = {});

struct RotaryOptions {
  /// Integers [batch, steps] that pick rows of tables [positions, pairs]. Without them the tables are
  /// [batch, steps, pairs]. A batch of 1 broadcasts.
  Tensor positions{};
  /// Whether neighbours make the pairs, rather than the two halves.
  bool interleaved = false;
  /// How many of each head's first features turn; 0 means all.
  Index features = 0;
  /// Needed for an input of three axes.
  Index heads = 0;
};

/// Turns pairs of features of x, which is [batch, heads, steps, size] or [batch, steps, heads·size].
Tensor rotary_embedding(const Tensor& x, const Tensor& cosines, const Tensor& sines, const RotaryOptions& options = {});

struct OutputAndState {
  Tensor output;
  /// What the call on the next steps starts from.
  Tensor state;
};

struct LinearAttentionOptions {
  Index query_heads = 1;
  Index key_heads = 1;
  /// [batch, key heads, key size, value size], or undefined for zeros.
  Tensor state{};
  /// If defined, the logarithm of what the state keeps at each step: [batch, steps, key heads], or the keys' shape.
  Tensor decay{};
  /// If defined, a step writes this share of the value's difference from what its key recalls (the delta rule):
  /// [batch, steps, key heads or 1].
  Tensor rate{};
  /// By default, 1 / √key size.
  std::optional<double> scale{};
};

/// Each step adds key ⊗ value to a state, and gives scale·queryᵀ·state. The inputs are [batch, steps, heads·size].
OutputAndState linear_attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                                const LinearAttentionOptions& options = {});

/// Filters each channel of x [batch, channels, steps] by its own row of `filters` [channels, 1, k], looking only
/// backwards. `state` [batch, channels, k − 1] holds the steps before x, or else they are zeros.
OutputAndState causal_convolution(const Tensor& x, const Tensor& filters, const Tensor& bias = {},
                                  const Tensor& state = {});

}  // namespace weft
