#include "ops/sequences.h"

#include "core/fail.h"
#include "ops/operands.h"
#include "ops/steps.h"
#include "tensor/primitives.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

void require_few_steps(std::string_view caller, Index steps) {
  constexpr Index most = Index{1} << 20;
  if (steps > most) {
    fail("{}: {} steps are too many: run at most {} at a time, and pass the state on", caller, steps, most);
  }
}

}  // namespace

std::vector<Tensor> steps_of(std::string_view caller, const Tensor& x, int axis) {
  require_few_steps(caller, x.size(axis));
  return split_steps(x, axis);
}

std::vector<Tensor> runs_of(std::string_view caller, const Tensor& x, int axis, Index length) {
  require_few_steps(caller, x.size(axis));
  return split_runs(x, axis, length);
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
