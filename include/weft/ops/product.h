#pragma once

#include <string_view>
#include <vector>

#include "weft/tensor.h"

// Products of integers are exact on every device, and wrap on overflow.
namespace weft {

/// NumPy's matrix product: the axes before the last two broadcast, and a vector stands for a row or a column.
Tensor matmul(const Tensor& a, const Tensor& b);
inline Tensor mm(const Tensor& a, const Tensor& b) { return matmul(a, b); }

/// x·weightᵀ + bias, for x [..., in], weight [out, in] and bias [out].
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

struct GemmOptions {
  double alpha = 1;
  double beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;
};

/// alpha·a·b + beta·c over the last two axes; the others broadcast. `c` may be undefined, and otherwise broadcasts to
/// the product's shape. Integers that meet a fractional alpha or beta are truncated at the end.
Tensor gemm(const Tensor& a, const Tensor& b, const Tensor& c = {}, const GemmOptions& options = {});

/// Sums of products in Einstein's notation, as NumPy writes it: `einsum("...ij,...jk->...ik", {a, b})`. A letter that
/// repeats in one operand takes a diagonal, and a size of 1 broadcasts. With no arrow, the result has the axes of the
/// ellipsis and then, in ASCII order, the letters that appear once.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

}  // namespace weft
