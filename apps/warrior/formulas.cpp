#include "warrior/formulas.h"

#include <algorithm>
#include <limits>

#include "tensor/primitives.h"
#include "tensor/window_primitives.h"
#include "warrior/refusal.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/convolution.h"
#include "weft/ops/layout.h"
#include "weft/ops/product.h"

namespace weft::warrior::formula {
namespace {

using primitive::map;

constexpr double leak = 0.01;
constexpr double adam_guard = 1e-8;
// Each pooling window that a cell lies in adds a few kernels to the plan, and each listed cell 24 bytes to its memory.
constexpr Index most_overlaps = 32, most_listed_cells = Index{1} << 25;

Tensor activated(const Tensor& z, Index activation) {
  switch (activation) {
    case WARRIOR_TANH: return tanh(z);
    case WARRIOR_SIGMOID: return sigmoid(z);
    case WARRIOR_LEAKY_RELU: return maximum(z, z * leak);
    default: return z;
  }
}

/// `error` times the activation's derivative where its output is `o`.
Tensor through_activation(const Tensor& error, const Tensor& o, Index activation) {
  switch (activation) {
    case WARRIOR_TANH: return map(Function::tanh_gradient, error, o);
    case WARRIOR_SIGMOID: return map(Function::sigmoid_gradient, error, o);
    case WARRIOR_LEAKY_RELU: return where(o < 0, error * leak, error);
    default: return error;
  }
}

bool has_range(Index activation) { return activation == WARRIOR_TANH || activation == WARRIOR_SIGMOID; }

/// The gradient that moves the output `o` as near to `target` as the activation can come.
Tensor towards(const Tensor& target, const Tensor& o, Index activation) {
  const Tensor reachable = has_range(activation) ? clamp(target, activation == WARRIOR_TANH ? -1 : 0, 1) : target;
  return through_activation(reachable - o, o, activation);
}

Tensor passed_back(const Tensor& error, const Tensor& o, Index activation) {
  return has_range(activation) ? towards(o + error, o, activation) : through_activation(error, o, activation);
}

Tensor without_bias(const Tensor& w) { return w.slice(1, 0, w.size(1) - 1); }
Tensor bias_of(const Tensor& w) { return w.slice(1, w.size(1) - 1, w.size(1)).squeeze(1); }

// A sample is a batch of one row, or the compiler would take the units for the batch.
Tensor weighted_sums(const Tensor& w, const Tensor& x) {
  return linear(x.unsqueeze(0), without_bias(w), bias_of(w)).squeeze(0);
}
Tensor sums_backwards(const Tensor& g, const Tensor& columns) { return matmul(g.unsqueeze(0), columns).squeeze(0); }

Tensor dense_gradient(const Tensor& g, const Tensor& x) { return primitive::pad(x, {0}, {1}, 1) * g.unsqueeze(1); }

Tensor entry(const Tensor& vector, Index number) { return vector.slice(0, number, number + 1).reshape({}); }

void momentum_step(const Tensor& change, const Tensor& rates, Tensor& dw, Tensor& w) {
  // An average with zero is a product that never decays into slow subnormal numbers.
  dw = change + map(Function::moving_average, dw, primitive::scalar(0, dw), entry(rates, 1));
  w = w + dw;
}

/// The first `size` rows of x, with `filler` for those that it lacks.
Tensor fitted(const Tensor& x, Index size, double filler = 0) {
  if (size <= x.size(0)) return x.slice(0, 0, size);
  const Shape before = Shape::filled(x.rank(), 0);
  Shape after = before;
  after[0] = size - x.size(0);
  return primitive::pad(x, before, after, filler);
}

Tensor as_signal(const Tensor& x) { return x.reshape({1, 1, x.elements()}); }

/// Those of a layer's windows that start inside its input, and at least one. Padding for the rest could take any amount
/// of memory.
struct Windows {
  Windows(Index inputs, Index wanted, Index width, Index stride)
      : count(std::max<Index>(std::min(wanted, divide_up(inputs, stride)), 1)),
        step(count == 1 ? 1 : stride),
        reach((count - 1) * step + width) {}

  Index count, step;
  /// How many inputs they cover.
  Index reach;
};

Tensor conv_gradient(const Tensor& g, const Tensor& x, const Tensor& w, Index step) {
  const Windows windows(x.size(0), g.size(0), w.size(1) - 1, step);
  // Each filter's gradient slides over the input, one tap at a time.
  const Tensor taps = convolution(as_signal(fitted(x, windows.reach)),
                                  fitted(g, windows.count).transpose().unsqueeze(1), {.dilation = windows.step});
  return concatenate({taps.squeeze(0), primitive::reduce(Reduction::sum, g, axis_bit(0)).transpose()}, 1);
}

/// Every tied maximum gets the whole gradient, where the engine's own pooling picks the first.
Tensor share(const Tensor& x, const Tensor& g, const Tensor& o) { return where(equal(x, o), g, 0); }

/// With x in rows of one step, a window is a few rows, and each of those is one pass.
Tensor shares_by_shifting(const Tensor& x, const Tensor& g, const Tensor& o, Index window, const Windows& windows) {
  const Index step = windows.count == 1 ? window : windows.step;
  const Index passes = divide_up(window, step), rows = windows.count + passes - 1;
  const Tensor grid = fitted(x, rows * step).reshape({rows, step});
  Tensor total;
  for (Index pass = 0; pass < passes; ++pass) {
    const Index width = std::min(step, window - pass * step);
    const Tensor cells = grid.slice(0, pass, pass + windows.count).slice(1, 0, width);
    const Tensor part =
        primitive::pad(share(cells, g.unsqueeze(1), o.unsqueeze(1)), {pass, 0}, {passes - 1 - pass, step - width});
    total = pass == 0 ? part : total + part;
  }
  return total.reshape({rows * step});
}

/// For any overlap, at the cost of listing every cell of every window.
Tensor shares_by_place(const Tensor& x, const Tensor& g, const Tensor& o, Index window, const Windows& windows) {
  require(window * windows.count <= most_listed_cells, WARRIOR_OUT_OF_MEMORY);
  const Tensor places = Tensor::arange(window).unsqueeze(1) + Tensor::arange(windows.count) * windows.step;
  const Tensor cells = primitive::gather(fitted(x, windows.reach), places, 0);
  return primitive::scatter(Reduction::sum, share(cells, g, o), places, 0, windows.reach);
}

/// One of the equal parts of a vector.
Tensor block(const Tensor& vector, Index number, Index size) {
  return vector.slice(0, number * size, (number + 1) * size);
}

struct Gates {
  Gates(const Tensor& all, Index size)
      : forget(block(all, 0, size)),
        input(block(all, 1, size)),
        output(block(all, 2, size)),
        candidate(block(all, 3, size)) {}

  Tensor forget, input, output, candidate;
};

}  // namespace

void dense(const Tensor& w, const Tensor& x, Tensor& o, Index activation) {
  o = activated(weighted_sums(w, x), activation);
}

void output_gradient(const Tensor& target, const Tensor& o, Tensor& gradient, Index activation) {
  gradient = towards(target, o, activation);
}

void hidden_gradient(const Tensor& w, const Tensor& g, const Tensor& o, Tensor& gradient, Index activation) {
  gradient = passed_back(sums_backwards(g, without_bias(w)), o, activation);
}

void momentum(const Tensor& gradient, const Tensor& rates, Tensor& dw, Tensor& w) {
  momentum_step(gradient * entry(rates, 0), rates, dw, w);
}

void adam(const Tensor& gradient, const Tensor& rates, Tensor& m, Tensor& v, Tensor& w) {
  m = map(Function::moving_average, m, gradient, entry(rates, 1));
  v = map(Function::moving_square_average, v, gradient, entry(rates, 2)) + adam_guard;
  w = map(Function::multiply_add, map(Function::divide_by_root, m, v, primitive::scalar(0, v)), entry(rates, 0), w);
}

void dense_momentum(const Tensor& g, const Tensor& x, const Tensor& rates, Tensor& dw, Tensor& w) {
  momentum_step(dense_gradient(g * entry(rates, 0), x), rates, dw, w);
}

void dense_adam(const Tensor& g, const Tensor& x, const Tensor& rates, Tensor& m, Tensor& v, Tensor& w) {
  adam(dense_gradient(g, x), rates, m, v, w);
}

void conv(const Tensor& w, const Tensor& x, Tensor& o, Index step, Index activation) {
  const Windows windows(x.size(0), o.size(0), w.size(1) - 1, step);
  const Tensor sums =
      convolution(as_signal(fitted(x, windows.reach)), without_bias(w).unsqueeze(1), {.stride = windows.step});
  o = activated(fitted(sums.squeeze(0).transpose(), o.size(0)) + bias_of(w), activation);
}

void conv_hidden_gradient(const Tensor& w, const Tensor& g, const Tensor& o, Tensor& gradient, Index step,
                          Index activation) {
  const Windows windows(o.size(0), g.size(0), w.size(1) - 1, step);
  const Tensor error = primitive::spread("CalcHiddenGradientConv", fitted(g, windows.count).transpose().unsqueeze(0),
                                         without_bias(w).unsqueeze(1), {windows.reach}, {windows.step}, {1}, 1);
  gradient = passed_back(fitted(error.reshape({windows.reach}), o.size(0)), o, activation);
}

void conv_momentum(const Tensor& g, const Tensor& x, const Tensor& rates, Tensor& dw, Tensor& w, Index step) {
  momentum(conv_gradient(g, x, w, step), rates, dw, w);
}

void conv_adam(const Tensor& g, const Tensor& x, const Tensor& rates, Tensor& m, Tensor& v, Tensor& w, Index step) {
  adam(conv_gradient(g, x, w, step), rates, m, v, w);
}

void pool(const Tensor& x, Tensor& o, Index window, Index step) {
  const Windows windows(x.size(0), o.size(0), window, step);
  // The engine's pooling fills its vectors with channels, and here there is one. So take a window at every place,
  // doubling their width, and pick from those.
  Tensor maxima = fitted(x, windows.reach, -std::numeric_limits<double>::infinity());
  for (Index width = 1; width < window; width *= 2) {
    const Index shift = std::min(width, window - width);
    maxima = maximum(maxima.slice(0, 0, -shift), maxima.slice(0, shift, maxima.size(0)));
  }
  o = fitted(maxima.slice(0, 0, maxima.size(0), windows.step), o.size(0));
}

void pool_gradient(const Tensor& x, const Tensor& g, const Tensor& o, Tensor& gradient, Index window, Index step) {
  const Windows windows(x.size(0), o.size(0), window, step);
  const auto sum = windows.count == 1 || window <= most_overlaps * step ? shares_by_shifting : shares_by_place;
  gradient = fitted(sum(x, fitted(g, windows.count), fitted(o, windows.count), window, windows), x.size(0));
}

void lstm_gates(const Tensor& w, const Tensor& hidden, const Tensor& x, Tensor& gates) {
  const Index size = hidden.size(0);
  const Tensor z = weighted_sums(w, concatenate({hidden, x}));
  gates = concatenate({sigmoid(z.slice(0, 0, 3 * size)), tanh(block(z, 3, size))});
}

void lstm_state(const Tensor& gates, Tensor& memory, Tensor& cache, Tensor& hidden, Tensor& output) {
  const Index size = hidden.size(0);
  const Gates gate(gates, size);
  const Tensor previous = block(memory, 0, size);
  const Tensor cell = map(Function::multiply_add, gate.forget, previous, gate.input * gate.candidate);
  memory = concatenate({cell, previous});
  cache = hidden;
  output = hidden = gate.output * tanh(cell);
}

void lstm_gate_gradient(const Tensor& g, const Tensor& memory, const Tensor& gates, Tensor& gradient) {
  const Index size = g.size(0);
  const Gates gate(gates, size);
  const Tensor squashed = tanh(block(memory, 0, size));
  const Tensor cell = through_activation(g * gate.output, squashed, WARRIOR_TANH);
  gradient = concatenate({through_activation(cell * block(memory, 1, size), gate.forget, WARRIOR_SIGMOID),
                          through_activation(cell * gate.candidate, gate.input, WARRIOR_SIGMOID),
                          through_activation(g * squashed, gate.output, WARRIOR_SIGMOID),
                          through_activation(cell * gate.input, gate.candidate, WARRIOR_TANH)});
}

void lstm_weights_gradient(const Tensor& g, const Tensor& cache, const Tensor& x, Tensor& gradient) {
  gradient = dense_gradient(g, concatenate({cache, x}));
}

void lstm_inputs_gradient(const Tensor& g, const Tensor& w, Tensor& gradient) {
  const Index size = g.size(0) / 4;
  gradient = sums_backwards(g, w.slice(1, size, size + gradient.size(0)));
}

}  // namespace weft::warrior::formula
