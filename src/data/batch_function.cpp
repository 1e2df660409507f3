#include "data/batch_function.h"

#include "data/windows.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

bool are_at_hand(const Examples& examples, const Device& device) {
  return device.is_host() || examples.inputs.device() == device;
}

CompiledFunction::Body fetching(const Examples& examples, const BatchFunction::Pick& pick) {
  return [examples, pick](std::span<const Tensor> arguments) -> std::vector<Tensor> {
    const DeviceScope with_examples(examples.inputs.device());
    const Tensor indices = pick(arguments.front());
    return {primitive::gather(examples.inputs, indices, 0), primitive::gather(examples.targets, indices, 0)};
  };
}

template <class Change>
Examples changed(Examples examples, const Change& change) {
  examples.inputs = keeping_windows(examples.inputs, change);
  examples.targets = change(examples.targets);
  return examples;
}

}  // namespace

Examples placed_for(const Device& device, const Examples& examples) {
  if (are_at_hand(examples, device)) return examples;
  if (!device.has_float64() &&
      (examples.inputs.dtype() == DType::float64 || examples.targets.dtype() == DType::float64)) {
    const auto narrow = [](const Tensor& array) {
      return array.dtype() == DType::float64 ? array.to(DType::float32) : array;
    };
    return placed_for(device, changed(examples, narrow));
  }
  const auto bytes_of = [](const Tensor& array) {
    const Tensor rows = rows_behind(array);
    return (rows.defined() ? rows : array).elements() * size_of(array.dtype());
  };
  const MemoryUse memory = device.memory();
  if (2 * (bytes_of(examples.inputs) + bytes_of(examples.targets)) + memory.used > memory.total) return examples;
  try {
    return changed(examples, [&](const Tensor& array) { return array.to(device); });
  } catch (const OutOfMemoryError&) {
    // A driver also limits the size of one array.
    return examples;
  }
}

BatchFunction::BatchFunction(const Examples& examples, const Device& device, const Pick& pick, const Use& use)
    : compute_([fetch = fetching(examples, pick), use, device,
                fetches = are_at_hand(examples, device)](std::span<const Tensor> arguments) {
        const std::vector<Tensor> batch = fetches ? fetch(arguments) : std::vector(arguments.begin(), arguments.end());
        return use(batch[0].to(device), batch[1]);
      }) {
  if (!are_at_hand(examples, device)) fetch_on_host_.emplace(fetching(examples, pick));
}

std::span<const Tensor> BatchFunction::operator()(const Tensor& argument) const {
  const std::span<const Tensor> arguments(&argument, 1);
  return compute_(fetch_on_host_ ? (*fetch_on_host_)(arguments) : arguments);
}

}  // namespace weft
