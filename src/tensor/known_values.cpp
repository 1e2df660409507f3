#include "tensor/known_values.h"

#include "core/fail.h"
#include "tensor/apply.h"
#include "tensor/trace.h"
#include "weft/autograd.h"

namespace weft {
namespace {

/// Shapes and settings are small. Larger tensors wait for the run, so that checking a design takes no memory.
constexpr Index most_fixed_elements = 1 << 16;
/// A function that will run would make a table anyway, so one that is asked for may be this large.
constexpr Index most_table_elements = 1 << 24;

}  // namespace

Tensor Trace::fixed_value_of(ir::NodeId id) {
  const ir::Node& node = capture_.program[id];
  if (const auto* input = std::get_if<ir::Input>(&node.primitive)) {
    const InputSource& source = capture_.inputs[input->binding];
    if (!source.storage || (purpose_ == Purpose::replay && source.storage->trace != number_)) return {};
    return Tensor(std::make_shared<TensorState>(source.storage, source.layout, source.type)).to_host();
  }
  if (ir::is<ir::Random>(node.primitive)) return {};
  std::vector<Tensor> operands;
  for (const ir::NodeId operand : node.operands) {
    if (!operands.emplace_back(fixed_.at(operand)).defined()) return {};
  }
  return apply(node.primitive, operands, node.shape, node.type);
}

Tensor Trace::fixed_values(const Tensor& tensor) {
  if (!tensor.is_symbolic() && purpose_ == Purpose::shapes) return tensor;
  const ir::NodeId wanted = node_of(tensor);
  const Index table = purpose_ == Purpose::replay && tensor.elements() <= most_table_elements ? tensor.elements() : 0;
  const Index most = std::max(most_fixed_elements, table);
  const PausedTrace paused;
  const DeviceScope on_host(host_device());
  // A loop, since the chain may be as long as the program.
  for (std::vector<ir::NodeId> pending{wanted}; !pending.empty();) {
    const ir::NodeId id = pending.back();
    const std::size_t waiting = pending.size();
    if (!fixed_.contains(id)) {
      std::ranges::copy_if(capture_.program[id].operands, std::back_inserter(pending),
                           [&](ir::NodeId operand) { return !fixed_.contains(operand); });
      if (pending.size() > waiting) continue;
      fixed_.emplace(id, capture_.program[id].shape.elements() <= most ? fixed_value_of(id) : Tensor());
    }
    pending.pop_back();
  }
  return fixed_.at(wanted);
}

Tensor values_if_known(const Tensor& x) {
  const NoGradients no_history;
  Trace* trace = Trace::current();
  const Tensor values = trace != nullptr ? trace->fixed_values(x) : x;
  if (!values.defined()) return {};
  const PausedTrace paused;
  return values.detached().to_host().contiguous();
}

Tensor known_values(std::string_view caller, const Tensor& x) {
  Tensor values = values_if_known(x);
  if (values.defined()) return values;
  throw UnknownValuesError(
      fmt::format("{}: needs the values of a {} tensor that depends on the inputs, so it cannot be compiled: call it "
                  "outside the compiled function",
                  caller, x.shape()));
}

template <class T>
std::vector<T> known_elements(std::string_view caller, const Tensor& x) {
  const Tensor values = known_values(caller, x);
  const PausedTrace paused;
  return values.to_vector<T>();
}

template std::vector<Index> known_elements(std::string_view, const Tensor&);
template std::vector<double> known_elements(std::string_view, const Tensor&);

}  // namespace weft
