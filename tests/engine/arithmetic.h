#pragma once

#include "tensor/primitives.h"

// The engine's tests stay below the operators.
namespace weft {

inline Tensor times(const Tensor& a, const Tensor& b) { return primitive::map(Function::multiply, a, b); }
inline Tensor plus(const Tensor& a, const Tensor& b) { return primitive::map(Function::add, a, b); }

}  // namespace weft
