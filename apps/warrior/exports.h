// The functions that both libraries export. Each says which part of which buffer its formula takes.
// The including file defines TIER(name), which adds its prefix.
#pragma once

#include <algorithm>

#include "core/axes.h"
#include "warrior/context.h"
#include "warrior/formulas.h"

namespace {

using namespace weft;
using namespace weft::warrior;

Array dense_weights(const Context& context, int handle, Index units, Index inputs) {
  return context.matrix(handle, units, inputs + 1);
}

Array filters(const Context& context, int handle, int count, int taps, int step) {
  require(count > 0 && taps > 0 && step > 0);
  return dense_weights(context, handle, count, taps);
}

/// The updates are not told the number of positions. A last window that the input does not fill counts, if it has a
/// gradient.
Array conv_gradients(const Context& context, int handle, int inputs, int count, int taps, int step) {
  require(count > 0 && step > 0);
  const Index windows = divide_up(std::max<Index>(Index{inputs} - taps, 0), step) + 1;
  return context.matrix(handle, std::clamp<Index>(context.length(handle) / count, 1, windows), count);
}

Array lstm_weights(const Context& context, int handle, Index hidden, Index inputs) {
  return dense_weights(context, handle, 4 * hidden, hidden + inputs);
}

Array lstm_gates(const Context& context, int handle, Index hidden) { return context.vector(handle, 4 * hidden); }
Array lstm_memory(const Context& context, int handle, Index hidden) { return context.vector(handle, 2 * hidden); }
Array momentum_rates(Context& context, double rate, double momentum) { return context.rates(rate, 1 - momentum); }
Array adam_rates(Context& context, double rate, double b1, double b2) { return context.rates(rate, 1 - b1, 1 - b2); }

/// No window sees more than the whole input.
Index pooled_width(int window, int step, int inputs) {
  require(window > 0 && step > 0);
  return std::clamp(inputs, 1, window);
}

}  // namespace

int TIER(GetLastError)(int64_t ctx) {
  WarriorError error = WARRIOR_BAD_CONTEXT;
  call(ctx, [&](Context& c) { error = c.last_error; });
  return error;
}

void TIER(Shutdown)(int64_t ctx) { contexts.remove(ctx); }

int TIER(BufferCreate)(int64_t ctx, int elementCount) {
  int handle = -1;
  call(ctx, [&](Context& c) { handle = c.create(elementCount); });
  return handle;
}

int TIER(BufferWrite)(int64_t ctx, int handle, const double* data, int count) {
  return call(ctx, [&](Context& c) { c.write(handle, data, count); });
}

int TIER(BufferRead)(int64_t ctx, int handle, double* data, int count) {
  return call(ctx, [&](Context& c) { c.read(handle, data, count); });
}

void TIER(BufferFree)(int64_t ctx, int handle) {
  call(ctx, [&](Context& c) { c.free(handle); });
}

int TIER(FeedForward)(int64_t ctx, int w, int x, int o, int inputs, int activation) {
  return call(ctx, [&](Context& c) {
    const Index units = c.length(o);
    c.run<formula::dense>({dense_weights(c, w, units, inputs), c.vector(x, inputs), c.vector(o, units)}, activation);
  });
}

int TIER(CalcOutputGradient)(int64_t ctx, int t, int o, int ig, int activation, int count) {
  return call(ctx, [&](Context& c) {
    c.run<formula::output_gradient>({c.vector(t, count), c.vector(o, count), c.vector(ig, count)}, activation);
  });
}

int TIER(CalcHiddenGradient)(int64_t ctx, int w, int g, int o, int ig, int outputs, int activation, int count) {
  return call(ctx, [&](Context& c) {
    c.run<formula::hidden_gradient>(
        {dense_weights(c, w, outputs, count), c.vector(g, outputs), c.vector(o, count), c.vector(ig, count)},
        activation);
  });
}

int TIER(UpdateWeightsMomentum)(int64_t ctx, int w, int g, int x, int dw, int inputs, double lr, double momentum,
                                int neurons) {
  return call(ctx, [&](Context& c) {
    const auto like_w = [&](int handle) { return dense_weights(c, handle, neurons, inputs); };
    c.run<formula::dense_momentum>(
        {c.vector(g, neurons), c.vector(x, inputs), momentum_rates(c, lr, momentum), like_w(dw), like_w(w)});
  });
}

int TIER(UpdateWeightsAdam)(int64_t ctx, int w, int g, int x, int m, int v, int inputs, double lt, double b1, double b2,
                            int neurons) {
  return call(ctx, [&](Context& c) {
    const auto like_w = [&](int handle) { return dense_weights(c, handle, neurons, inputs); };
    c.run<formula::dense_adam>(
        {c.vector(g, neurons), c.vector(x, inputs), adam_rates(c, lt, b1, b2), like_w(m), like_w(v), like_w(w)});
  });
}

int TIER(FeedForwardConv)(int64_t ctx, int w, int x, int o, int inputs, int step, int windowIn, int windowOut,
                          int activation, int positions) {
  return call(ctx, [&](Context& c) {
    c.run<formula::conv>(
        {filters(c, w, windowOut, windowIn, step), c.vector(x, inputs), c.matrix(o, positions, windowOut)}, step,
        activation);
  });
}

int TIER(CalcHiddenGradientConv)(int64_t ctx, int w, int g, int o, int ig, int outputs, int step, int windowIn,
                                 int windowOut, int activation, int inputCount) {
  return call(ctx, [&](Context& c) {
    const Array weights = filters(c, w, windowOut, windowIn, step);
    const Index positions = c.vector(g, outputs).columns / windowOut;
    c.run<formula::conv_hidden_gradient>(
        {weights, c.matrix(g, positions, windowOut), c.vector(o, inputCount), c.vector(ig, inputCount)}, step,
        activation);
  });
}

int TIER(UpdateWeightsConvMomentum)(int64_t ctx, int w, int g, int x, int dw, int inputs, double lr, double momentum,
                                    int windowIn, int windowOut, int step) {
  return call(ctx, [&](Context& c) {
    const auto like_w = [&](int handle) { return filters(c, handle, windowOut, windowIn, step); };
    c.run<formula::conv_momentum>({conv_gradients(c, g, inputs, windowOut, windowIn, step), c.vector(x, inputs),
                                   momentum_rates(c, lr, momentum), like_w(dw), like_w(w)},
                                  step);
  });
}

int TIER(UpdateWeightsConvAdam)(int64_t ctx, int w, int g, int x, int m, int v, int inputs, double lt, double b1,
                                double b2, int windowIn, int windowOut, int step) {
  return call(ctx, [&](Context& c) {
    const auto like_w = [&](int handle) { return filters(c, handle, windowOut, windowIn, step); };
    c.run<formula::conv_adam>({conv_gradients(c, g, inputs, windowOut, windowIn, step), c.vector(x, inputs),
                               adam_rates(c, lt, b1, b2), like_w(m), like_w(v), like_w(w)},
                              step);
  });
}

int TIER(FeedForwardProof)(int64_t ctx, int x, int o, int inputs, int window, int step, int outputs) {
  return call(ctx, [&](Context& c) {
    require((Index{outputs} - 1) * step < inputs);
    c.run<formula::pool>({c.vector(x, inputs), c.vector(o, outputs)}, pooled_width(window, step, inputs), step);
  });
}

int TIER(CalcInputGradientProof)(int64_t ctx, int x, int g, int o, int ig, int outputs, int window, int step,
                                 int inputs) {
  return call(ctx, [&](Context& c) {
    c.run<formula::pool_gradient>(
        {c.vector(x, inputs), c.vector(g, outputs), c.vector(o, outputs), c.vector(ig, inputs)},
        pooled_width(window, step, inputs), step);
  });
}

int TIER(LSTMGates)(int64_t ctx, int w, int hPrev, int x, int gates, int hiddenSize, int inputSize) {
  return call(ctx, [&](Context& c) {
    c.run<formula::lstm_gates>({lstm_weights(c, w, hiddenSize, inputSize), c.vector(hPrev, hiddenSize),
                                c.vector(x, inputSize), lstm_gates(c, gates, hiddenSize)});
  });
}

int TIER(LSTMState)(int64_t ctx, int gates, int memory, int hPrev, int hCache, int output, int hiddenSize) {
  return call(ctx, [&](Context& c) {
    c.run<formula::lstm_state>({lstm_gates(c, gates, hiddenSize), lstm_memory(c, memory, hiddenSize),
                                c.vector(hCache, hiddenSize), c.vector(hPrev, hiddenSize),
                                c.vector(output, hiddenSize)});
  });
}

int TIER(LSTMGateGradient)(int64_t ctx, int g, int memory, int gates, int gatesGrad, int hiddenSize) {
  return call(ctx, [&](Context& c) {
    c.run<formula::lstm_gate_gradient>({c.vector(g, hiddenSize), lstm_memory(c, memory, hiddenSize),
                                        lstm_gates(c, gates, hiddenSize), lstm_gates(c, gatesGrad, hiddenSize)});
  });
}

int TIER(LSTMWeightsGradient)(int64_t ctx, int gatesGrad, int hCache, int x, int wGrad, int hiddenSize, int inputSize) {
  return call(ctx, [&](Context& c) {
    c.run<formula::lstm_weights_gradient>({lstm_gates(c, gatesGrad, hiddenSize), c.vector(hCache, hiddenSize),
                                           c.vector(x, inputSize), lstm_weights(c, wGrad, hiddenSize, inputSize)});
  });
}

int TIER(LSTMInputsGradient)(int64_t ctx, int gatesGrad, int w, int xGrad, int hiddenSize, int inputSize) {
  return call(ctx, [&](Context& c) {
    c.run<formula::lstm_inputs_gradient>(
        {lstm_gates(c, gatesGrad, hiddenSize), lstm_weights(c, w, hiddenSize, inputSize), c.vector(xGrad, inputSize)});
  });
}

int TIER(LSTMUpdateWeightsAdam)(int64_t ctx, int w, int wGrad, int m, int v, double l, double b1, double b2,
                                int total) {
  return call(ctx, [&](Context& c) {
    c.run<formula::adam>(
        {c.vector(wGrad, total), adam_rates(c, l, b1, b2), c.vector(m, total), c.vector(v, total), c.vector(w, total)});
  });
}

int TIER(LSTMUpdateWeightsMomentum)(int64_t ctx, int w, int wGrad, int dw, double lr, double momentum, int total) {
  return call(ctx, [&](Context& c) {
    c.run<formula::momentum>(
        {c.vector(wGrad, total), momentum_rates(c, lr, momentum), c.vector(dw, total), c.vector(w, total)});
  });
}
