#pragma once

#include <string>

#include "model/draft.h"

namespace weft {

/// Gives a checked graph's last Dense or Conv layer `outputs` outputs, and new weights from the thread's generator to
/// it and to whatever follows it. A final activation goes, since the loss brings its own. Gives the layer's id.
std::string replace_head(Draft& draft, Index old_outputs, Index outputs);

}  // namespace weft
