#include "tensor/fused.h"

#include <algorithm>
#include <cassert>
#include <string>

#include "backend/backend.h"
#include "tensor/history.h"
#include "tensor/trace.h"
#include "weft/compile.h"

namespace weft {
namespace {

using FusedBody = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

ir::Program program_of(const FusedBody& formula, std::span<const Tensor> operands) {
  Trace trace(Trace::Purpose::replay);
  std::vector<Tensor> stand_ins;
  for (const Tensor& operand : operands)
    stand_ins.push_back(operand.defined() ? trace.add_argument(operand.detached()) : operand);
  Capture capture = trace.finish(formula(stand_ins));
  assert(capture.program.input_count == std::ranges::count_if(operands, &Tensor::defined));
  assert(capture.program.outputs.size() == capture.results.size());
  return std::move(capture.program);
}

/// The last operand is the result's gradient. `wanted` has a + for each of the others whose gradient is to be given.
std::vector<Tensor> wanted_gradients(const std::function<Tensor(std::span<const Tensor>)>& formula,
                                     std::string_view wanted, std::span<const Tensor> operands) {
  const WithGradients scope;
  std::vector<Tensor> leaves;
  for (std::size_t place = 0; place < wanted.size(); ++place) {
    if (wanted[place] == '+') leaves.push_back(operands[place].requires_gradients());
  }
  const Tensor value = formula(operands.first(wanted.size()));
  const auto hand_on = [](const Tensor& /*ones*/, const std::vector<Tensor>& saved) { return saved; };
  return gradients_of(with_gradient(value, {value}, {operands.back()}, hand_on), leaves);
}

}  // namespace

bool can_fuse(std::span<const Tensor> operands) {
  const auto is_away = [](const Tensor& operand) { return operand.defined() && !operand.state().storage->is_on_host; };
  return !is_capturing() && std::ranges::none_of(operands, is_away);
}

std::vector<Tensor> fused_values(std::string_view name, std::span<const Tensor> operands, const FusedBody& formula) {
  const NoGradients scope;
  if (!can_fuse(operands)) return formula(operands);
  std::string full_name(name);
  std::vector<ArrayView> views;
  views.reserve(operands.size());
  for (const Tensor& operand : operands) {
    full_name += operand.defined() ? '1' : '0';
    if (!operand.defined()) continue;
    const TensorState& state = operand.state();
    require_values(state);
    views.push_back({state.data(), &state.layout, state.type});
  }
  const Device device = std::ranges::find_if(operands, &Tensor::defined)->device();
  std::vector<Tensor> results;
  device.backend()->run_named(
      full_name, views, [&] { return program_of(formula, operands); },
      [&](const Shape& shape, DType type) {
        return results.emplace_back(allocate_tensor(device, shape, type)).state().data();
      });
  return results;
}

Tensor fused(std::string_view name, const std::vector<Tensor>& operands,
             const std::function<Tensor(std::span<const Tensor>)>& formula) {
  if (!can_fuse(operands)) return formula(operands);
  Tensor value =
      fused_values(name, operands, [&](std::span<const Tensor> given) { return std::vector{formula(given)}; }).front();
  std::vector<Tensor> tracked;
  std::string wanted;
  for (const Tensor& operand : operands) {
    wanted += operand.defined() && operand.tracks_gradients() ? '+' : '-';
    if (wanted.back() == '+') tracked.push_back(operand);
  }
  if (tracked.empty() || !gradients_enabled()) return value;
  return with_gradient(
      value, tracked, operands,
      [formula, wanted, name = std::string(name) + wanted](const Tensor& upstream, std::vector<Tensor> saved) {
        saved.push_back(upstream.contiguous());
        return fused_values(name, saved,
                            [&](std::span<const Tensor> given) { return wanted_gradients(formula, wanted, given); });
      });
}

}  // namespace weft
