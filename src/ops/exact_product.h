#pragma once

#include <functional>
#include <string_view>

#include "weft/tensor.h"

// The product kernels take only floats, so integers go through them a few bits at a time, and no sum is ever rounded.
namespace weft {

/// Integers whose magnitudes are below 2^`bits`.
struct Factor {
  Tensor values;
  int bits = values.dtype() == DType::boolean ? 1 : 8 * static_cast<int>(size_of(values.dtype()));
};

/// A sum of `terms` products, such as a convolution, as int64 that wrap on overflow. `multiply` is given floats.
Tensor exact_product(std::string_view caller, const Factor& a, const Factor& b, Index terms,
                     const std::function<Tensor(const Tensor&, const Tensor&)>& multiply);

/// `primitive::contract` on integers, as int64 that wrap on overflow.
Tensor contract_exactly(std::string_view caller, const Factor& a, std::string_view a_axes, const Factor& b,
                        std::string_view b_axes, std::string_view result_axes);

/// `primitive::contract` on any types. Integers wrap in their promoted type.
Tensor contract_any(std::string_view caller, const Tensor& a, std::string_view a_axes, const Tensor& b,
                    std::string_view b_axes, std::string_view result_axes);

/// `matmul` on integers, as int64 that wrap on overflow.
Tensor matmul_exactly(std::string_view caller, const Factor& a, const Factor& b);

}  // namespace weft
