#include <complex>
#include <numbers>

#include "operators/case.h"

namespace weft {
namespace {

using enum DType;

/// sin(1.7·i + phase) for each element i.
Tensor wave(const Shape& shape, double phase) {
  std::vector<double> values;
  for (Index place = 0; place < shape.elements(); ++place)
    values.push_back(std::sin(1.7 * static_cast<double>(place) + phase));
  return doubles(values, shape);
}

/// A case whose outputs ONNX Runtime or ONNX's reference evaluator gave, to five decimals.
Case measured(const std::string& word, const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) {
  return {.word = word, .inputs = inputs, .outputs = outputs, .tolerance = 2e-5};
}

Case refused(const std::string& word, const std::vector<Tensor>& inputs, const std::vector<std::string>& fragments) {
  return {.word = word, .inputs = inputs, .refusal = fragments};
}

std::vector<Case> recurrent_cases() {
  const Tensor cube = wave({1, 1, 1}, 1);
  return {
      measured(
          "RNN", {wave({2, 1, 2}, 1), wave({1, 2, 2}, 2), wave({1, 2, 2}, 3)},
          {doubles({0.49201, -0.32633, -0.35665, 0.33052}, {2, 1, 1, 2}), doubles({-0.35665, 0.33052}, {1, 1, 2})}),
      measured("RNN:direction=bidirectional:activations=ScaledTanh,LeakyRelu:activation_alpha=2.0,0.5:activation_beta="
               "0.25,0.0",
               {wave({2, 1, 2}, 1), wave({2, 2, 2}, 2), wave({2, 2, 2}, 3), wave({2, 4}, 4)},
               {doubles({0.33706, -0.28323, 0.24368, -0.14461, -0.14778, 0.06776, -0.18964, -0.04668}, {2, 2, 1, 2})}),
      measured("RNN:direction=reverse:clip=0.75",
               {wave({2, 1, 2}, 1), wave({1, 2, 2}, 2), wave({1, 2, 2}, 3), {}, {}, wave({1, 1, 2}, 6)},
               {doubles({-0.18391, 0.20053, -0.63515, 0.63515}, {2, 1, 1, 2})}),
      measured("LSTM",
               {wave({2, 1, 2}, 1),
                wave({1, 8, 2}, 2),
                wave({1, 8, 2}, 3),
                wave({1, 16}, 4),
                {},
                wave({1, 1, 2}, 6),
                wave({1, 1, 2}, 7),
                wave({1, 6}, 8)},
               {doubles({0.15936, 0.04771, 0.09697, -0.20756}, {2, 1, 1, 2}), doubles({0.09697, -0.20756}, {1, 1, 2}),
                doubles({0.12932, -0.53782}, {1, 1, 2})}),
      measured("LSTM:direction=bidirectional",
               {wave({3, 3, 2}, 1), wave({2, 4, 2}, 2), wave({2, 4, 1}, 3), wave({2, 8}, 4), of(int32, {3, 2, 0}, {3}),
                wave({2, 3, 1}, 6), wave({2, 3, 1}, 7)},
               {doubles({0.17393, 0.14902, 0, -0.43552, 0.21410, 0, 0.24022, 0.05180, 0, -0.52957, 0.33321, 0, 0.03037,
                         0, 0, -0.51442, 0, 0},
                        {3, 2, 3, 1}),
                doubles({0.03037, 0.05180, 0, -0.43552, 0.21410, 0}, {2, 3, 1}),
                doubles({0.24667, 0.40707, 0, -0.52429, 0.33829, 0}, {2, 3, 1})}),
      measured(
          "LSTM:input_forget=1:clip=0.4:activations=HardSigmoid,Softsign,Elu:activation_alpha=0.3,0.5:activation_beta="
          "0.5",
          {wave({3, 1, 2}, 1), wave({1, 4, 2}, 2), wave({1, 4, 1}, 3), wave({1, 8}, 4), {}, {}, wave({1, 1, 1}, 7)},
          {doubles({0.18294, 0.17943, 0.07946}, {3, 1, 1, 1}), doubles({0.07946}, {1, 1, 1}),
           doubles({0.20911}, {1, 1, 1})}),
      measured("LSTM:layout=1", {wave({2, 3, 2}, 1), wave({1, 4, 2}, 2), wave({1, 4, 1}, 3)},
               {doubles({0.02977, 0.05698, -0.05781, 0.10866, -0.08200, 0.06912}, {2, 3, 1, 1}),
                doubles({-0.05781, 0.06912}, {2, 1, 1})}),
      measured(
          "GRU", {wave({2, 1, 2}, 1), wave({1, 6, 2}, 2), wave({1, 6, 2}, 3), wave({1, 12}, 4), {}, wave({1, 1, 2}, 6)},
          {doubles({-0.50283, 0.43615, -0.20066, -0.11327}, {2, 1, 1, 2}), doubles({-0.20066, -0.11327}, {1, 1, 2})}),
      measured(
          "GRU:linear_before_reset=1",
          {wave({2, 1, 2}, 1), wave({1, 6, 2}, 2), wave({1, 6, 2}, 3), wave({1, 12}, 4), {}, wave({1, 1, 2}, 6)},
          {doubles({-0.57960, 0.43964, -0.51038, -0.11748}, {2, 1, 1, 2}), doubles({-0.51038, -0.11748}, {1, 1, 2})}),
      measured("Gru:activations=Sigmoid,Tanh",
               {wave({1, 2, 1, 2}, 1), wave({1, 1, 6, 2}, 2), wave({1, 1, 6, 2}, 3), wave({1, 1, 1, 12}, 4),
                of(uint32, {2}, {1, 1, 1, 1}), wave({1, 1, 1, 2}, 6)},
               {doubles({-0.50283, 0.43615, -0.20066, -0.11327}, {2, 1, 1, 2}),
                doubles({-0.20066, -0.11327}, {1, 1, 1, 2})}),
      {"GRU",
       {wave({0, 1, 2}, 1), wave({1, 3, 2}, 2), wave({1, 3, 1}, 3), {}, {}, doubles({7}, {1, 1, 1})},
       {doubles({}, {0, 1, 1, 1}), doubles({7}, {1, 1, 1})}},
      // Padding has no effect, even on the gradients, whatever it holds.
      {"RNN:activations=Relu",
       {doubles({2, not_a_number}, {2, 1, 1}), doubles({3}, {1, 1, 1}), doubles({5}, {1, 1, 1}), {}, integers({1})},
       {doubles({6, 0}, {2, 1, 1, 1})}},
      refused("LSTM", {wave({2, 1, 2}, 1), wave({1, 3, 2}, 2), wave({1, 4, 1}, 3)}, {"lstm", "[1, 3, 2]", "[1, 4, 2]"}),
      refused("RNN:hidden_size=3", {cube, cube, cube}, {"hidden_size is 3", "[1, 1, 1]"}),
      refused("RNN", {cube, cube, cube, {}, integers({2})}, {"length", "0 to 1"}),
      refused("RNN:activations=Gelu", {cube, cube, cube}, {"Gelu", "Tanh"}),
      refused("RNN:activations=Relu:direction=bidirectional", {cube, wave({2, 1, 1}, 2), wave({2, 1, 1}, 3)},
              {"1 activations"}),
  };
}

std::vector<Case> attention_cases() {
  const Tensor cube = wave({1, 1, 1}, 1);
  return {
      measured("Attention", {wave({1, 1, 2, 3}, 1), wave({1, 1, 3, 3}, 2), wave({1, 1, 3, 2}, 3)},
               {doubles({0.04107, -0.06576, -0.10609, -0.25177}, {1, 1, 2, 2})}),
      measured("Attention:q_num_heads=4:kv_num_heads=2:softcap=0.5:scale=2.0",
               {wave({1, 2, 8}, 1), wave({1, 3, 4}, 2), wave({1, 3, 2}, 3), wave({2, 3}, 4)},
               {doubles({-0.12734, -0.27526, -0.69542, -0.54635, -0.03853, -0.03924, -0.68177, -0.68157}, {1, 2, 4})}),
      measured("Attention:is_causal=1:qk_matmul_output_mode=3",
               {wave({1, 1, 2, 2}, 1),
                wave({1, 1, 2, 2}, 2),
                wave({1, 1, 2, 1}, 3),
                {},
                wave({1, 1, 1, 2}, 5),
                wave({1, 1, 1, 1}, 6)},
               {doubles({0.01335, -0.49849}, {1, 1, 2, 1}),
                doubles({-0.95892, 0.40485, 0.90930, -0.52984, -0.77276, 0.72897}, {1, 1, 3, 2}),
                doubles({-0.27942, 0.14112, -0.99992}, {1, 1, 3, 1}),
                doubles({0.30383, 0.69617, 0, 0.46145, 0.14807, 0.39048}, {1, 1, 2, 3})}),
      measured("Attention",
               {wave({2, 1, 1, 2}, 1),
                wave({2, 1, 4, 2}, 2),
                wave({2, 1, 4, 1}, 3),
                of(boolean, {1, 0, 1, 1, 0, 1}, {2, 1, 1, 3}),
                {},
                {},
                of(int64, {4, 2}, {2})},
               {doubles({0.13066, -0.36648}, {2, 1, 1, 1})}),
      // The second query sees nothing.
      {"Attention",
       {wave({1, 1, 2, 1}, 1), wave({1, 1, 2, 1}, 2), doubles({3, 4}, {1, 1, 2, 1}), of(boolean, {0, 1, 0, 0}, {2, 2})},
       {doubles({4, 0}, {1, 1, 2, 1})}},
      {"Attention",
       {wave({1, 1, 1, 2}, 1), wave({1, 1, 0, 2}, 2), wave({1, 1, 0, 1}, 3)},
       {doubles({0}, {1, 1, 1, 1})}},
      refused("Attention", {cube, cube, cube}, {"attention", "0 heads"}),
      refused("Attention", {wave({1, 3, 1, 1}, 1), wave({1, 2, 1, 1}, 2), wave({1, 2, 1, 1}, 3)},
              {"3 query heads", "2 key heads"}),
      refused("Attention:1:1", {cube, cube, cube, wave({2, 1}, 4)}, {"mask [2, 1]"}),

      measured("RotaryEmbedding", {wave({1, 1, 2, 4}, 1), wave({3, 2}, 2), wave({3, 2}, 3), of(int64, {2, 0}, {1, 2})},
               {doubles({0.14345, -0.53544, -0.86499, -0.21390, 1.04615, 0.36727, -0.74945, -0.09836}, {1, 1, 2, 4})}),
      measured("RotaryEmbedding:num_heads=2:interleaved=1:rotary_embedding_dim=4",
               {wave({1, 1, 10}, 1), wave({1, 1, 2}, 2), wave({1, 1, 2}, 3)},
               {doubles({0.70484, 0.50736, 0.32204, 1.04805, 0.99854, 0.06985, -0.90097, 0.72121, -0.80154, -0.55805},
                        {1, 1, 10})}),
      refused("RotaryEmbedding:num_heads=1", {cube, cube, cube}, {"even"}),

      measured("LinearAttention:q_num_heads=2:kv_num_heads=1",
               {wave({1, 3, 4}, 1), wave({1, 3, 2}, 2), wave({1, 3, 1}, 3), wave({1, 1, 2, 1}, 4), wave({1, 3, 2}, 5),
                wave({1, 3, 1}, 6)},
               {doubles({-0.41862, 0.29659, 0.24183, -0.47044, 1.17883, -1.56004}, {1, 3, 2}),
                doubles({0.08591, -2.84964}, {1, 1, 2, 1})}),
      measured("LinearAttention:q_num_heads=2:kv_num_heads=2:update_rule=gated:scale=2.0",
               {wave({1, 2, 4}, 1), wave({1, 2, 4}, 2), wave({1, 2, 2}, 3), {}, wave({1, 2, 2}, 5)},
               {doubles({0.15204, -1.20505, 0.78031, 0.23243}, {1, 2, 2}),
                doubles({0.36978, -0.27827, 0.06613, 0.55261}, {1, 2, 2, 1})}),
      refused("LinearAttention:1:1:update_rule=delta", {cube, cube, cube}, {"needs beta"}),

      {"CausalConvWithState",
       {doubles({1, 2, 3}, {1, 1, 3}), doubles({10, 1}, {1, 1, 2}), doubles({0.5})},
       {doubles({1.5, 12.5, 23.5}, {1, 1, 3}), doubles({3}, {1, 1, 1})}},
      measured("CausalConvWithState:activation=silu", {wave({1, 2, 1}, 1), wave({2, 1, 3}, 2), {}, wave({1, 2, 2}, 4)},
               {doubles({-0.27199, 0.28619}, {1, 2, 1}), doubles({-0.55069, 0.84147, 0.31910, 0.42738}, {1, 2, 2})}),
      refused("CausalConvWithState", {cube, wave({2, 1, 1}, 2)}, {"[channels, 1, k]"}),
  };
}

/// A transform of `size` complex points, against its definition.
Case summed_directly(Index size, bool inverse) {
  const Tensor signal = wave({size, 2}, 1);
  const std::vector<double> parts = signal.to_vector<double>();
  const auto points = static_cast<double>(size);
  std::vector<double> sums;
  for (std::size_t bin = 0; bin < parts.size() / 2; ++bin) {
    std::complex<double> sum;
    for (std::size_t point = 0; point < parts.size() / 2; ++point) {
      const double angle = (inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(bin * point) / points;
      sum += std::complex(parts[2 * point], parts[2 * point + 1]) * std::polar(inverse ? 1 / points : 1, angle);
    }
    sums.insert(sums.end(), {sum.real(), sum.imag()});
  }
  return {.word = inverse ? "DFT:inverse=true" : "DFT",
          .inputs = {signal},
          .outputs = {doubles(sums, {size, 2})},
          .differentiable = size < 50,
          .tolerance = 1e-9};
}

std::vector<Case> signal_cases() {
  const Tensor ramp = doubles({1, 2, 3, 4}, {4, 1});
  const Tensor bins = doubles({10, 0, -2, 2, -2, 0}, {3, 2});
  return {
      {"DFT", {ramp}, {doubles({10, 0, -2, 2, -2, 0, -2, -2}, {4, 2})}},
      {"DFT:onesided=true", {ramp}, {bins}},
      {"DFT:onesided=true:inverse=true", {bins}, {ramp}},
      {"DFT:onesided=true:inverse=true:dft_length=3",
       {doubles({3, 9, 3, 0, 9, 9}, {3, 2})},
       {doubles({3, 0, 0}, {3, 1})}},
      {"DFT:axis=0", {ramp.reshape({2, 2, 1})}, {doubles({4, 0, 6, 0, -2, 0, -2, 0}, {2, 2, 2})}},
      {"DFT:dft_length=2", {ramp}, {doubles({3, 0, -1, 0}, {2, 2})}},
      {"DFT:dft_length=4", {doubles({0, 1}, {2, 1})}, {doubles({1, 0, 0, -1, -1, 0, 0, 1}, {4, 2})}},
      {"DFT", {doubles({}, {0, 40, 1})}, {doubles({}, {0, 40, 2})}},
      // One point, two radices, a prime, and a prime under a radix.
      summed_directly(1, false),
      summed_directly(36, false),
      summed_directly(37, true),
      summed_directly(123, false),
      refused("DFT", {wave({4, 3}, 1)}, {"dft", "[4, 3]"}),
      refused("DFT:axis=1", {ramp}, {"axis 1"}),
      refused("DFT:dft_length=99999999999", {ramp}, {"2^24"}),

      {"STFT:frame_step=2",
       {doubles({1, 2, 3, 4, 5}, {1, 5, 1}), doubles({1, 10})},
       {doubles({21, 0, -19, 0, 43, 0, -37, 0}, {1, 2, 2, 2})}},
      {"STFT:frame_step=1:frame_length=2:onesided=false",
       {bins.unsqueeze(0)},
       {doubles({8, 2, 12, -2, -4, 2, 0, 2}, {1, 2, 2, 2})}},
      refused("STFT:frame_step=1:frame_length=5", {ramp.unsqueeze(0)}, {"stft", "must fit"}),

      {"HannWindow:4", {}, {of(float32, {0, 0.5, 1, 0.5})}},
      {"HannWindow:1:periodic=false", {}, {of(float32, {1})}},
      {"HammingWindow:3:periodic=false:output_datatype=float64", {}, {doubles({2.0 / 23, 1, 2.0 / 23})}},
      {"BlackmanWindow:4", {}, {of(float32, {0, 0.34, 1, 0.34})}},
      // The corners are at 0, 240, 564 and 998 Hz, which are in the bins 0, 1, 2 and 5.
      {"MelWeightMatrix:2:15:3162:0:1581",
       {},
       {of(float32, {0, 0, 1, 0, 0, 1, 0, 2.0 / 3, 0, 1.0 / 3, 0, 0, 0, 0, 0, 0}, {8, 2})}},
      refused("MelWeightMatrix:2:16:8000:500:100", {}, {"500 and 100"}),
  };
}

/// A layer on a wave, with further waves as its weights, and what PyTorch gave to five decimals.
Case layer(const std::string& word, const Shape& input, const Tensor& output) {
  Case example = measured(word, {wave(input, 1)}, {output});
  for (const Weight& weight : entry_of(example).weights(input, attributes_of(example))) {
    example.weights.push_back(wave(weight.shape, static_cast<double>(example.weights.size() + 2)));
  }
  return example;
}

std::vector<Case> layer_cases() {
  const Tensor table = doubles({1, 2, 3, 4, 5, 6}, {3, 2});
  const Tensor steps = doubles({1, 8, 5, 4, 3, 6}, {1, 3, 2});
  const auto bad_index = [&](const Tensor& indices) {
    return Case{
        .word = "Embedding:3:2", .inputs = {indices}, .refusal = {"whole number from 0 to 2"}, .weights = {table}};
  };
  return {
      layer("LSTMLayer:2", {2, 3, 3}, doubles({-0.20984, -0.01070, -0.60535, 0.16583}, {2, 2})),
      layer("LSTMLayer:1:layers=2:bidirectional=true:sequence=true:dropout=0.5", {1, 3, 2},
            doubles({-0.03032, 0.19406, -0.04657, 0.16182, -0.06959, 0.13132}, {1, 3, 2})),
      layer("GRULayer:2:bidirectional=true", {1, 4, 3}, doubles({-0.11647, 0.07907, 0.92798, -0.29587}, {1, 4})),
      layer("GRULayer:2:bias=false:sequence=true", {1, 2, 1},
            doubles({0.29959, -0.22106, 0.22735, -0.24737}, {1, 2, 2})),
      layer("RNNLayer:2:layers=2", {2, 3, 3}, doubles({0.77879, -0.75710, 0.95179, -0.97021}, {2, 2})),
      layer("RNNLayer:3:nonlinearity=relu", {2, 2, 2},
            doubles({0.00000, 0.00000, 0.00000, 0.00000, 0.00000, 0.00000}, {2, 3})),
      layer("MultiheadAttention:2:causal=true", {1, 2, 4},
            doubles({1.80858, 2.85389, 2.34547, -0.48178, 2.41420, 3.32113, 2.55230, -0.58940}, {1, 2, 4})),
      layer("TransformerEncoderLayer:2:3", {1, 2, 4},
            doubles({-0.17618, 0.89267, -0.50486, 0.89591, -0.12657, 1.11381, -0.53352, 0.95209}, {1, 2, 4})),
      layer("TransformerEncoderLayer:1:2:causal=true:norm_first=true:activation=gelu:bias=false", {1, 2, 3},
            doubles({0.28478, -0.06867, -1.13674, -0.90982, 0.56337, 0.01959}, {1, 2, 3})),
      refused("LSTMLayer:2", {table}, {"[3, 2]", "[batch, steps, features]"}),
      refused("GRULayer:2", {wave({2, 0, 3}, 1)}, {"at least one step"}),
      refused("RNNLayer:2", {steps}, {"got 0 weights", "owns 4"}),
      refused("RNNLayer:2:layers=33", {steps}, {"layers", "32"}),
      refused("MultiheadAttention:3", {steps}, {"3 heads", "2 features"}),

      {.word = "Embedding:3:2",
       .inputs = {of(uint8, {2, 0, 2}, {1, 3})},
       .outputs = {of(float32, {5, 6, 1, 2, 5, 6}, {1, 3, 2})},
       .weights = {table.to(float32)}},
      {.word = "Embedding:3:2",
       .inputs = {of(float32, {1})},
       .outputs = {of(float32, {3, 4}, {1, 2})},
       .weights = {table.to(float32)}},
      bad_index(integers({3})),
      bad_index(integers({-1})),
      bad_index(doubles({0.5})),
      bad_index(doubles({not_a_number})),
      bad_index(doubles({1e30})),

      // The second pair's angle is the step over 10000^(2/3).
      {"PositionalEncoding",
       {doubles({0, 0, 0, 10, 10, 10}, {1, 2, 3})},
       {doubles({0, 1, 0, 10.841471, 10.540302, 10.002154}, {1, 2, 3})}},
      {.word = "PositionalEncoding:learned=true",
       .inputs = {steps},
       .outputs = {doubles({2, 10, 8, 8, 8, 12}, {1, 3, 2})},
       .weights = {table}},
      {"PoolSteps", {steps}, {doubles({3, 6}, {1, 2})}},
      {"PoolSteps:max", {steps}, {doubles({5, 8}, {1, 2})}},
      {"PoolSteps:last", {steps}, {doubles({3, 6}, {1, 2})}},
      {"PoolSteps:first", {steps}, {doubles({1, 8}, {1, 2})}},
  };
}

const Cases layers("sequence_layers", layer_cases);
const Cases recurrent("recurrent", recurrent_cases);
const Cases attending("attention", attention_cases);
const Cases signals("signal", signal_cases);

}  // namespace
}  // namespace weft
