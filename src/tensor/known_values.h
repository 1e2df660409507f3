#pragma once

#include <string_view>

#include "weft/tensor.h"

// For what needs values on the host: a shape that is computed, a loop's condition, or a result whose size depends on
// data.
namespace weft {

/// Values were needed of a tensor that is being captured or checked, and that depends on the function's inputs.
class UnknownValuesError : public Error {
 public:
  using Error::Error;
};

/// A row-major tensor on the host with `x`'s values and no history. In a capture, those are known only if `x` comes
/// from constants and shapes alone; if they are not, the result is undefined.
Tensor values_if_known(const Tensor& x);

/// The same, but throws an `UnknownValuesError` in the name of `caller` instead.
Tensor known_values(std::string_view caller, const Tensor& x);

/// The elements of `known_values`, as `Index` or `double`.
template <class T>
std::vector<T> known_elements(std::string_view caller, const Tensor& x);

}  // namespace weft
