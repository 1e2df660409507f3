#pragma once

#include "backend/cpu/routine.h"

namespace weft::cpu {

/// A product in which pairs of terms share a multiplication, or null where that would be no faster.
std::unique_ptr<Routine> make_paired_routine(const ProductBody& body, const Kernel& kernel, const Plan& plan,
                                             const Simd& simd);

}  // namespace weft::cpu
