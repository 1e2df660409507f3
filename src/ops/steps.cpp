#include "ops/steps.h"

#include "core/axes.h"
#include "core/fail.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

constexpr Index parts_at_a_time = 16;

/// The length of the parts that `count` steps fall into.
Index part_length(Index count) {
  Index length = 1;
  while (length * parts_at_a_time < count) length *= parts_at_a_time;
  return length;
}

void split(const Tensor& x, int axis, Index run, std::vector<Tensor>& runs) {
  const Index count = divide_up(x.size(axis), run);
  if (count == 1) return runs.push_back(x);
  const Index length = part_length(count) * run;
  for (Index start = 0; start < x.size(axis); start += length)
    split(x.slice(axis, start, start + length), axis, run, runs);
}

Tensor join(std::span<const Tensor> steps, int axis) {
  if (steps.size() == 1) return steps.front().unsqueeze(axis);
  const auto length = static_cast<std::size_t>(part_length(std::ssize(steps)));
  std::vector<Tensor> parts;
  for (std::size_t start = 0; start < steps.size(); start += length) {
    parts.push_back(join(steps.subspan(start, std::min(length, steps.size() - start)), axis));
  }
  return primitive::concatenate(parts, axis);
}

}  // namespace

std::vector<Tensor> split_steps(const Tensor& x, int axis) {
  std::vector<Tensor> steps = split_runs(x, axis, 1);
  for (Tensor& step : steps) step = step.squeeze(axis);
  return steps;
}

std::vector<Tensor> split_runs(const Tensor& x, int axis, Index length) {
  std::vector<Tensor> runs;
  split(x, axis, length, runs);
  return runs;
}

Tensor join_steps(std::string_view caller, std::span<const Tensor> steps, int axis) {
  for (const Tensor& step : steps) {
    if (step.shape() != steps.front().shape() || step.dtype() != steps.front().dtype()) {
      fail("{}: the steps give {} {} and {} {}, which cannot be collected in one tensor", caller, steps.front().dtype(),
           steps.front().shape(), step.dtype(), step.shape());
    }
  }
  return join(steps, axis);
}

}  // namespace weft
