#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

/// The Warrior functions as plain loops, with an array in the place of each handle. Tests compare results with these,
/// and the benchmark speed.
namespace plain {

using Values = std::vector<double>;

inline double activate(double z, int activation) {
  if (activation == 0) return std::tanh(z);
  if (activation == 1) return 1 / (1 + std::exp(-z));
  return activation == 2 && z < 0 ? 0.01 * z : z;
}

inline double slope(double o, int activation) {
  if (activation == 0) return 1 - o * o;
  if (activation == 1) return o * (1 - o);
  return activation == 2 && o < 0 ? 0.01 : 1;
}

inline double limited(double t, int activation) {
  return activation == 0 || activation == 1 ? std::clamp(t, activation - 1., 1.) : t;
}

inline double backward(double s, double o, int activation) {
  return (limited(o + s, activation) - o) * slope(o, activation);
}

inline void momentum_step(double& w, double& dw, double gradient, double lr, double momentum) {
  dw = lr * gradient + momentum * dw;
  w += dw;
}

inline void adam_step(double& w, double& m, double& v, double gradient, double lt, double b1, double b2) {
  m = b1 * m + (1 - b1) * gradient;
  v = b2 * v + (1 - b2) * gradient * gradient + 1e-8;
  w += lt * m / std::sqrt(v);
}

/// Calls `step` with the place and the gradient of each weight.
inline void for_dense_weights(const Values& g, const Values& x, int inputs, int neurons, const auto& step) {
  for (int j = 0; j < neurons; ++j) {
    const double error = g[j];
    const long row = static_cast<long>(j) * (inputs + 1);
    for (int k = 0; k < inputs; ++k) step(row + k, error * x[k]);
    step(row + inputs, error);
  }
}

inline void for_conv_weights(const Values& g, const Values& x, int inputs, int taps, int filters, long stride,
                             const auto& step) {
  const long positions = std::min((std::max(inputs - taps, 0) + stride - 1) / stride + 1, std::ssize(g) / filters);
  for (int c = 0; c < filters; ++c) {
    for (int k = 0; k < taps; ++k) {
      double sum = 0;
      for (long p = 0; p < positions && p * stride + k < inputs; ++p) sum += g[p * filters + c] * x[p * stride + k];
      step(c * (taps + 1) + k, sum);
    }
    double sum = 0;
    for (long p = 0; p < positions; ++p) sum += g[p * filters + c];
    step(c * (taps + 1) + taps, sum);
  }
}

inline void FeedForward(Values& w, Values& x, Values& o, int inputs, int activation) {
  for (long j = 0; j < std::ssize(o); ++j) {
    double sum = 0;
    for (int k = 0; k < inputs; ++k) sum += w[j * (inputs + 1) + k] * x[k];
    o[j] = activate(sum + w[j * (inputs + 1) + inputs], activation);
  }
}

inline void CalcOutputGradient(Values& t, Values& o, Values& ig, int activation, int count) {
  for (int j = 0; j < count; ++j) ig[j] = (limited(t[j], activation) - o[j]) * slope(o[j], activation);
}

inline void CalcHiddenGradient(Values& w, Values& g, Values& o, Values& ig, int outputs, int activation, int count) {
  for (int k = 0; k < count; ++k) {
    double sum = 0;
    for (long j = 0; j < outputs; ++j) sum += w[j * (count + 1) + k] * g[j];
    ig[k] = backward(sum, o[k], activation);
  }
}

inline void UpdateWeightsMomentum(Values& w, Values& g, Values& x, Values& dw, int inputs, double lr, double momentum,
                                  int neurons) {
  for_dense_weights(g, x, inputs, neurons,
                    [&](long i, double gradient) { momentum_step(w[i], dw[i], gradient, lr, momentum); });
}

inline void UpdateWeightsAdam(Values& w, Values& g, Values& x, Values& m, Values& v, int inputs, double lt, double b1,
                              double b2, int neurons) {
  for_dense_weights(g, x, inputs, neurons,
                    [&](long i, double gradient) { adam_step(w[i], m[i], v[i], gradient, lt, b1, b2); });
}

inline void FeedForwardConv(Values& w, Values& x, Values& o, int inputs, int step, int taps, int filters,
                            int activation, int positions) {
  for (long p = 0; p < positions; ++p) {
    for (int c = 0; c < filters; ++c) {
      double sum = w[c * (taps + 1) + taps];
      for (int k = 0; k < taps && p * step + k < inputs; ++k) sum += w[c * (taps + 1) + k] * x[p * step + k];
      o[p * filters + c] = activate(sum, activation);
    }
  }
}

inline void CalcHiddenGradientConv(Values& w, Values& g, Values& o, Values& ig, int outputs, int step, int taps,
                                   int filters, int activation, int inputs) {
  for (int i = 0; i < inputs; ++i) {
    double sum = 0;
    for (long p = std::min(i / step, outputs / filters - 1); p >= 0 && i - p * step < taps; --p) {
      for (int c = 0; c < filters; ++c) sum += g[p * filters + c] * w[c * (taps + 1) + i - p * step];
    }
    ig[i] = backward(sum, o[i], activation);
  }
}

inline void UpdateWeightsConvMomentum(Values& w, Values& g, Values& x, Values& dw, int inputs, double lr,
                                      double momentum, int taps, int filters, int step) {
  for_conv_weights(g, x, inputs, taps, filters, step,
                   [&](long i, double gradient) { momentum_step(w[i], dw[i], gradient, lr, momentum); });
}

inline void UpdateWeightsConvAdam(Values& w, Values& g, Values& x, Values& m, Values& v, int inputs, double lt,
                                  double b1, double b2, int taps, int filters, int step) {
  for_conv_weights(g, x, inputs, taps, filters, step,
                   [&](long i, double gradient) { adam_step(w[i], m[i], v[i], gradient, lt, b1, b2); });
}

inline void FeedForwardProof(Values& x, Values& o, int inputs, int window, int step, int outputs) {
  for (long p = 0; p < outputs; ++p)
    o[p] = *std::max_element(x.begin() + p * step, x.begin() + std::min<long>(p * step + window, inputs));
}

inline void CalcInputGradientProof(Values& x, Values& g, Values& o, Values& ig, int outputs, int window, int step,
                                   int inputs) {
  std::fill_n(ig.begin(), inputs, 0);
  for (long p = 0; p < outputs; ++p) {
    for (long i = p * step; i < std::min<long>(p * step + window, inputs); ++i) ig[i] += x[i] == o[p] ? g[p] : 0;
  }
}

inline void LSTMGates(Values& w, Values& h, Values& x, Values& gates, int hidden, int inputs) {
  for (long r = 0; r < 4 * hidden; ++r) {
    const double* row = &w[r * (hidden + inputs + 1)];
    double sum = row[hidden + inputs];
    for (int k = 0; k < hidden; ++k) sum += row[k] * h[k];
    for (int k = 0; k < inputs; ++k) sum += row[hidden + k] * x[k];
    gates[r] = activate(sum, r < 3 * hidden ? 1 : 0);
  }
}

inline void LSTMState(Values& gates, Values& memory, Values& h, Values& cache, Values& output, int hidden) {
  for (int j = 0; j < hidden; ++j) {
    cache[j] = h[j];
    memory[hidden + j] = memory[j];
    memory[j] = gates[j] * memory[j] + gates[hidden + j] * gates[3 * hidden + j];
    h[j] = output[j] = gates[2 * hidden + j] * std::tanh(memory[j]);
  }
}

inline void LSTMGateGradient(Values& g, Values& memory, Values& gates, Values& result, int hidden) {
  for (int j = 0; j < hidden; ++j) {
    const double f = gates[j], i = gates[hidden + j], o = gates[2 * hidden + j], candidate = gates[3 * hidden + j];
    const double tau = std::tanh(memory[j]), delta = g[j] * o * (1 - tau * tau);
    result[j] = delta * memory[hidden + j] * f * (1 - f);
    result[hidden + j] = delta * candidate * i * (1 - i);
    result[2 * hidden + j] = g[j] * tau * o * (1 - o);
    result[3 * hidden + j] = delta * i * (1 - candidate * candidate);
  }
}

inline void LSTMWeightsGradient(Values& g, Values& cache, Values& x, Values& result, int hidden, int inputs) {
  for (long r = 0; r < 4 * hidden; ++r) {
    double* row = &result[r * (hidden + inputs + 1)];
    const double error = row[hidden + inputs] = g[r];
    for (int k = 0; k < hidden; ++k) row[k] = error * cache[k];
    for (int k = 0; k < inputs; ++k) row[hidden + k] = error * x[k];
  }
}

inline void LSTMInputsGradient(Values& g, Values& w, Values& result, int hidden, int inputs) {
  for (int k = 0; k < inputs; ++k) {
    double sum = 0;
    for (long r = 0; r < 4 * hidden; ++r) sum += g[r] * w[r * (hidden + inputs + 1) + hidden + k];
    result[k] = sum;
  }
}

inline void LSTMUpdateWeightsAdam(Values& w, Values& g, Values& m, Values& v, double l, double b1, double b2,
                                  int total) {
  for (int i = 0; i < total; ++i) adam_step(w[i], m[i], v[i], g[i], l, b1, b2);
}

inline void LSTMUpdateWeightsMomentum(Values& w, Values& g, Values& dw, double lr, double momentum, int total) {
  for (int i = 0; i < total; ++i) momentum_step(w[i], dw[i], g[i], lr, momentum);
}

}  // namespace plain
