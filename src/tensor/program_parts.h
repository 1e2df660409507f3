#pragma once

#include "backend/backend.h"
#include "tensor/trace.h"

namespace weft {

/// Loads a capture that sums over ranks, as programs that run in turn with the sums between them. Sums that do not
/// depend on each other travel together. All effects are in the last part, so a call that throws still changes nothing.
std::unique_ptr<Executable> load_in_parts(const Capture& capture);

}  // namespace weft
