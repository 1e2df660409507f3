#pragma once

#include <vector>

#include "ops/case.h"
#include "weft/ops/catalogue.h"

// cmake/operator-families.cmake writes these two, from the functions that it finds in this folder's sources.
namespace weft {

/// What each `std::vector<Operator> NAME_entries()` gives.
std::vector<Operator> entries_in_sources();
/// What each `std::vector<Case> NAME_cases()` gives.
std::vector<Case> cases_in_sources();

}  // namespace weft
