#pragma once

#include <algorithm>

#include "core/limits.h"
#include "tensor/trace.h"

namespace weft {

/// Stops a loop that a capture could not hold after its first few steps, and not when the capture is full.
class Unrolling {
 public:
  explicit Unrolling(Index steps) : left_(steps) {}

  void end_step() {
    const Index size = recorded();
    cheapest_ = std::min(cheapest_, size - last_size_);
    last_size_ = size;
    --left_;
    if (++taken_ >= sampled_steps) Trace::require_room(cheapest_ * left_);
  }

 private:
  /// The first steps may do some work for the later ones.
  static constexpr Index sampled_steps = 3;

  static Index recorded() { return Trace::current() != nullptr ? Trace::current()->node_count() : 0; }

  Index left_;
  Index taken_ = 0;
  Index last_size_ = recorded();
  Index cheapest_ = max_primitives;
};

}  // namespace weft
