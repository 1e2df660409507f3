#pragma once

#include "weft/ops/arguments.h"

// Defaults, and gradients at kinks, are PyTorch's. The forms of one argument can serve as layers.
namespace weft {

Tensor identity(const Tensor& x);
Tensor relu(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor tanh(const Tensor& x);
/// The exact form, ½x(1 + erf(x / √2)).
Tensor gelu(const Tensor& x);
/// The approximation ½x(1 + tanh(√(2/π)(x + 0.044715x³))).
Tensor gelu_tanh(const Tensor& x);
/// x·sigmoid(x)
Tensor silu(const Tensor& x);
/// x·tanh(softplus(x))
Tensor mish(const Tensor& x);
/// log(1 + eˣ)
Tensor softplus(const Tensor& x);
/// x / (1 + |x|)
Tensor softsign(const Tensor& x);
/// x·hard_sigmoid(x)
Tensor hard_swish(const Tensor& x);

/// alpha·x + beta
Tensor affine(const Tensor& x, double alpha, double beta);
/// x above zero, and slope·x elsewhere. The default slope is 0.01.
Tensor leaky_relu(const Tensor& x, double slope);
Tensor leaky_relu(const Tensor& x);
/// x above zero, and alpha·(eˣ − 1) elsewhere. The default alpha is 1.
Tensor elu(const Tensor& x, double alpha);
Tensor elu(const Tensor& x);
/// alpha·elu(x / alpha). The default alpha is 1.
Tensor celu(const Tensor& x, double alpha);
Tensor celu(const Tensor& x);
/// gamma·elu(x, alpha), by default with the constants that keep a mean of 0 and a variance of 1.
Tensor selu(const Tensor& x, double alpha, double gamma);
Tensor selu(const Tensor& x);
/// clamp(alpha·x + beta, 0, 1), by default with 1/6 and 1/2.
Tensor hard_sigmoid(const Tensor& x, double alpha, double beta);
Tensor hard_sigmoid(const Tensor& x);
/// x·sigmoid(alpha·x)
Tensor swish(const Tensor& x, double alpha);
/// alpha·softplus(beta·x)
Tensor parametric_softplus(const Tensor& x, double alpha, double beta);
/// alpha·tanh(beta·x)
Tensor scaled_tanh(const Tensor& x, double alpha, double beta);
/// x above the threshold, and 0 elsewhere.
Tensor thresholded_relu(const Tensor& x, double threshold);
/// 0 within ±threshold, and elsewhere x moved by `bias` towards zero. Integers keep their type.
Tensor shrink(const Tensor& x, double threshold, double bias);
/// `leaky_relu` with slopes that broadcast to x.
Tensor parametric_relu(const Tensor& x, const Tensor& slope);

/// Probabilities along one axis or several together, by default the last.
Tensor softmax(const Tensor& x, const Integers& axes);
Tensor softmax(const Tensor& x);
Tensor log_softmax(const Tensor& x, const Integers& axes);
Tensor log_softmax(const Tensor& x);
/// 1 at the first largest element along the axes, and 0 elsewhere.
Tensor hardmax(const Tensor& x, const Integers& axes = -1);

}  // namespace weft
