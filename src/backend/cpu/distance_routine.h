#pragma once

#include "backend/cpu/routine.h"

namespace weft::cpu {

/// For a map that sums the squared differences between every vector of one array and every vector of another, which
/// can reuse what it loads as a product does. Null for any other map.
std::unique_ptr<Routine> make_distance_routine(const MapBody& body, const Kernel& kernel, const Plan& plan,
                                               const Simd& simd);

}  // namespace weft::cpu
