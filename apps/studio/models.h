#pragma once

#include "studio/api.h"
#include "weft/model/design.h"
#include "weft/train/score.h"

namespace weft::studio {

struct Studio;

/// The client's `ModelChoice`, on the calling thread's device. A design is fitted to `data`, if there is any.
Model chosen_model(Studio& studio, const Fields& request, const Dataset* data = nullptr);
/// Whether that model says how to read a table, as a run's does, and a design's that came from a model of one.
bool knows_its_columns(Studio& studio, const Fields& request);

/// Keeps a model's task in the metadata of its design, for when that becomes a model again.
void note_task(Design& design, const Task& task);
void forget_classes(Design& design);

/// The client's `Score`.
Json json_of(const Score& score);

}  // namespace weft::studio
