#pragma once

#include "backend/printer/serial.h"
#include "tensor/trace.h"

namespace weft::header {

struct Folded {
  /// It takes the arguments, and then the stored arrays.
  ir::Program program;
  /// Row-major.
  std::vector<printer::Bytes> stored;
};

/// A captured program without its assignments, and with the steps that need no argument worked out now, unless their
/// results would take more room than what they come from.
Folded fold_weights(const Capture& capture, Index arguments);

}  // namespace weft::header
