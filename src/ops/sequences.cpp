#include "ops/sequences.h"

#include "core/fail.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

// The gradient of a slice is as large as what it was cut from, so cutting each step from the whole would be quadratic.
void halve(const Tensor& x, int axis, std::vector<Tensor>& steps) {
  const Index count = x.size(axis);
  if (count == 1) steps.push_back(x.squeeze(axis));
  if (count <= 1) return;
  halve(x.slice(axis, 0, count / 2), axis, steps);
  halve(x.slice(axis, count / 2, count), axis, steps);
}

}  // namespace

std::vector<Tensor> steps_of(std::string_view caller, const Tensor& x, int axis) {
  constexpr Index most = Index{1} << 20;
  if (x.size(axis) > most) {
    fail("{}: {} steps are too many: run at most {} at a time, and pass the state on", caller, x.size(axis), most);
  }
  std::vector<Tensor> steps;
  halve(x, axis, steps);
  return steps;
}

void require_shape(std::string_view caller, std::string_view name, const Tensor& x, const Shape& wanted,
                   std::string_view meaning) {
  if (!x.defined() || x.shape() == wanted) return;
  fail("{}: {} is {}, but must be [{}], which here is {}", caller, name, x.shape(), meaning, wanted);
}

Tensor within_lengths(std::string_view caller, const Tensor& lengths, Index batch, Index positions) {
  require_shape(caller, "the list of lengths", lengths, {batch}, "batch");
  if (!is_integer(lengths.dtype())) fail("{}: the lengths must be integers, not {}", caller, lengths.dtype());
  const Tensor column = lengths.to(DType::int64).reshape({batch, 1});
  primitive::require(equal(clamp(column, 0, positions), column),
                     fmt::format("{}: each length must be from 0 to {}", caller, positions));
  return Tensor::arange(positions) < column;
}

DType common_floating_type(std::initializer_list<Tensor> tensors) {
  DType type = DType::boolean;
  for (const Tensor& tensor : tensors) {
    if (tensor.defined()) type = promote(type, tensor.dtype());
  }
  return floating_type(type);
}

Tensor split_heads(std::string_view caller, std::string_view name, const Tensor& x, Index heads) {
  if (x.rank() != 3 || heads < 1 || x.size(2) % heads != 0) {
    fail("{}: cannot split {} {} into {} heads: it must be [batch, steps, heads * size], with at least one head",
         caller, name, x.shape(), heads);
  }
  return x.reshape({x.size(0), x.size(1), heads, x.size(2) / heads});
}

}  // namespace weft
