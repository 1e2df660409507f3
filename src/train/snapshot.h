#pragma once

#include "weft/nn/module.h"

namespace weft {

/// A copy of a module's weights and buffers, to go back to.
class Snapshot {
 public:
  explicit Snapshot(const Module& module) : live_(module.state()) {
    for (const NamedTensor& entry : live_) kept_.push_back({entry.name, entry.tensor.detached().clone()});
  }

  void take() { assign_state(kept_, live_); }
  void restore() const { assign_state(live_, kept_); }
  const State& state() const { return kept_; }

 private:
  State live_;
  State kept_;
};

}  // namespace weft
