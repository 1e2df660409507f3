#include "warrior/plans.h"

#include <algorithm>
#include <vector>

#include "core/hash.h"
#include "tensor/trace.h"
#include "weft/ops/layout.h"

namespace weft::warrior {
namespace {

// A layer needs three or four plans, so these are far above any network, yet endless new sizes leave the host small.
constexpr std::size_t most_plans = 1024;
constexpr std::size_t most_plan_bytes = std::size_t{64} << 20;

Tensor flat(const Tensor& x) { return x.reshape({x.elements()}); }

Tensor start_of(const Tensor& whole, const Shape& shape) {
  return whole.shape() == shape ? whole : flat(whole).slice(0, 0, shape.elements()).reshape(shape);
}

Tensor with_start(const Tensor& whole, const Tensor& start) {
  if (start.elements() == whole.elements()) return start.reshape(whole.shape());
  return concatenate({flat(start), flat(whole).slice(0, start.elements(), whole.elements())}).reshape(whole.shape());
}

}  // namespace

std::size_t Plans::KeyHash::operator()(const Key& key) const noexcept {
  Hash hash;
  hash.add(reinterpret_cast<std::uintptr_t>(key.body));
  hash.add(static_cast<std::uint64_t>(key.settings[0] ^ (key.settings[1] << 24)));
  std::uint64_t sizes = 0;
  for (std::size_t array = 0; array < most_arrays; ++array)
    sizes = sizes * 33 + (static_cast<std::uint64_t>(key.rows[array]) << 32) + key.columns[array];
  hash.add(sizes);
  return hash.value();
}

void Plans::run(Body body, std::span<const Array> arrays, const SettingList& settings) {
  Key key{body, settings};
  std::array<std::byte*, most_arrays> addresses;
  std::uint8_t count = 0;
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    const Array& array = arrays[number];
    std::uint8_t input = 0;
    while (input < count && addresses[input] != array.buffer->address) ++input;
    if (input == count) addresses[count++] = array.buffer->address;
    key.inputs[number] = input;
    key.rows[number] = static_cast<std::int32_t>(array.rows);
    key.columns[number] = static_cast<std::int32_t>(array.columns);
  }
  const auto found = executables_.find(key);
  // The context is the device's only user, so there is no turn to wait for.
  (found != executables_.end() ? *found->second : add(key, arrays)).run({addresses.data(), count});
}

Executable& Plans::add(const Key& key, std::span<const Array> arrays) {
  std::unique_ptr<Executable> executable = device_.backend()->load(capture(key, arrays));
  if (executables_.size() >= most_plans || bytes_ > most_plan_bytes) {
    executables_.clear();
    bytes_ = 0;
  }
  bytes_ += executable->bytes();
  return *executables_.emplace(key, std::move(executable)).first->second;
}

ir::Program Plans::capture(const Key& key, std::span<const Array> arrays) const {
  // Without it, the engine would open the process's own device, which is never closed.
  const DeviceScope scope(device_);
  // A buffer's input is the longest of its arrays.
  std::vector<Tensor> inputs(std::ranges::max(key.inputs) + 1);
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    Tensor& input = inputs[key.inputs[number]];
    const Shape shape = arrays[number].shape();
    if (!input.defined() || input.elements() < shape.elements())
      input = start_of(arrays[number].buffer->elements, shape);
  }

  Trace trace(Trace::Purpose::replay);
  for (Tensor& input : inputs) input = trace.add_argument(input);
  std::vector<Tensor> before;
  for (std::size_t number = 0; number < arrays.size(); ++number)
    before.push_back(start_of(inputs[key.inputs[number]], arrays[number].shape()));
  std::vector<Tensor> after = before;
  key.body(after, key.settings);

  std::vector<Tensor> results(inputs.size());
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    if (after[number].is(before[number])) continue;
    Tensor& result = results[key.inputs[number]];
    // A copy, because a view of an input ends with the first assignment.
    result = with_start(result.defined() ? result : inputs[key.inputs[number]], after[number]).clone();
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (results[input].defined()) inputs[input].assign(results[input]);
  }
  return trace.finish({}).program;
}

}  // namespace weft::warrior
