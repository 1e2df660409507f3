#pragma once

#include "backend/cpu/routine.h"

namespace weft::cpu {

/// For a product of one row and packed weights, as a prediction for one input has; null for any other.
std::unique_ptr<Routine> make_one_row_routine(const ProductBody& body, const Kernel& kernel, const Plan& plan,
                                              const Simd& simd);

}  // namespace weft::cpu
