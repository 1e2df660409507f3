#pragma once

#include <vector>

#include "exchange/survey.h"
#include "model/draft.h"

namespace weft {

/// One step of a surveyed graph as a graph of simpler operators, which takes its weights and then its given inputs.
struct TracedStep {
  /// `entry` is the step's operator, or one that does the same. With `notes_calls`, functions such as `softmax` stay
  /// one node. Throws an `UnknownValuesError` if the step's shapes or settings depend on the data.
  TracedStep(const Step& step, const Operator& entry, const Survey& outer, bool notes_calls);
  TracedStep(const TracedStep&) = delete;
  TracedStep& operator=(const TracedStep&) = delete;

  Draft draft;
  Wiring wiring;
  Survey survey{};
};

}  // namespace weft
