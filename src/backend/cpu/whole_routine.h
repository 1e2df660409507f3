#pragma once

#include "backend/cpu/routine.h"

namespace weft::cpu {

/// A product of small whole numbers that is taken in 16-bit integers, or null where that would be no faster.
std::unique_ptr<Routine> make_whole_routine(const ProductBody& body, const Kernel& kernel, const Plan& plan,
                                            const Simd& simd);

}  // namespace weft::cpu
