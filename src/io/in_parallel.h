#pragma once

#include <functional>

#include "weft/io/volume.h"

namespace weft {

/// Calls `work` on each number below `count`, on up to `workers` threads of which the caller's is one. If several calls
/// throw, it is the lowest number's error that comes out, so a message does not depend on timing.
void in_parallel(Index count, int workers, const std::function<void(Index)>& work,
                 const ReadingProgress& on_progress = {});

}  // namespace weft
