#pragma once

#include "weft/tensor.h"

namespace weft {

/// A generator at seed 0 on a CPU device, in the form that `random_state` gives.
Tensor new_generator(const Device& host);

/// Makes the calling thread draw from a generator that the caller owns. A library that its host may unload needs this,
/// because the thread's own generator is destroyed only when the thread ends.
class RandomScope {
 public:
  /// The generator must outlive the scope.
  explicit RandomScope(const Tensor& generator);
  ~RandomScope();
  RandomScope(const RandomScope&) = delete;
  RandomScope& operator=(const RandomScope&) = delete;

 private:
  const Tensor* outer_;
};

}  // namespace weft
