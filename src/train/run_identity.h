#pragma once

#include <map>
#include <string>

#include "data/examples.h"
#include "weft/train/train.h"

namespace weft {

/// All that decides a run's course, as text under the names that a user knows. Large things are given by a hash.
using RunIdentity = std::map<std::string, std::string>;

/// Of a run that has not changed its model yet. The examples are on the host.
RunIdentity identity_of(const Model& model, const Examples& examples, const TrainOptions& options);

/// Such as "--batch is 32, not 64; the data differs". Empty if they are the same.
std::string differences(const RunIdentity& own, const RunIdentity& other);

}  // namespace weft
