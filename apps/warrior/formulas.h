#pragma once

#include "weft/tensor.h"

/// The mathematics of the layers, as formulas for `Plans`. A gradient is the direction of descent, and a matrix of
/// weights has a row for each unit, with the bias last.
namespace weft::warrior::formula {

void dense(const Tensor& w, const Tensor& x, Tensor& o, Index activation);
void output_gradient(const Tensor& target, const Tensor& o, Tensor& gradient, Index activation);
void hidden_gradient(const Tensor& w, const Tensor& g, const Tensor& o, Tensor& gradient, Index activation);

// The rates are the learning rate, and then 1 − momentum, or 1 − b1 and 1 − b2.
void momentum(const Tensor& gradient, const Tensor& rates, Tensor& dw, Tensor& w);
void adam(const Tensor& gradient, const Tensor& rates, Tensor& m, Tensor& v, Tensor& w);
void dense_momentum(const Tensor& g, const Tensor& x, const Tensor& rates, Tensor& dw, Tensor& w);
void dense_adam(const Tensor& g, const Tensor& x, const Tensor& rates, Tensor& m, Tensor& v, Tensor& w);

// Outputs and their gradients have a row for each position.
void conv(const Tensor& w, const Tensor& x, Tensor& o, Index step, Index activation);
void conv_hidden_gradient(const Tensor& w, const Tensor& g, const Tensor& o, Tensor& gradient, Index step,
                          Index activation);
void conv_momentum(const Tensor& g, const Tensor& x, const Tensor& rates, Tensor& dw, Tensor& w, Index step);
void conv_adam(const Tensor& g, const Tensor& x, const Tensor& rates, Tensor& m, Tensor& v, Tensor& w, Index step);

// No window may be longer than x.
void pool(const Tensor& x, Tensor& o, Index window, Index step);
void pool_gradient(const Tensor& x, const Tensor& g, const Tensor& o, Tensor& gradient, Index window, Index step);

// The gates are forget, input, output and candidate. The memory is the cell's state, then the one before.
void lstm_gates(const Tensor& w, const Tensor& hidden, const Tensor& x, Tensor& gates);
void lstm_state(const Tensor& gates, Tensor& memory, Tensor& cache, Tensor& hidden, Tensor& output);
void lstm_gate_gradient(const Tensor& g, const Tensor& memory, const Tensor& gates, Tensor& gradient);
void lstm_weights_gradient(const Tensor& g, const Tensor& cache, const Tensor& x, Tensor& gradient);
void lstm_inputs_gradient(const Tensor& g, const Tensor& w, Tensor& gradient);

}  // namespace weft::warrior::formula
