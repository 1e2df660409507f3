#pragma once

#include <cstdint>
#include <functional>

#include "weft/tensor.h"

// Draws from the calling thread's generator. `Tensor` has the uniform and the normal ones.
namespace weft {

/// Booleans that are true with the given floating-point probabilities.
Tensor bernoulli(const Tensor& probabilities);

/// `count` int64 classes for each row of [batch, classes], drawn with replacement and in proportion to e^logits.
Tensor multinomial(const Tensor& logits, Index count = 1);

/// What `draw` gives after `seed(value)`. The thread's generator then goes on as if nothing had been drawn.
Tensor with_seed(std::uint64_t value, const std::function<Tensor()>& draw);

}  // namespace weft
