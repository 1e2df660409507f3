#include "weft/random.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/fail.h"
#include "tensor/apply.h"
#include "tensor/batch_share.h"
#include "tensor/primitives.h"
#include "tensor/random_scope.h"

namespace weft {
namespace {

thread_local const Tensor* scoped_generator = nullptr;

/// A thread's generator is on a device with no workers, so that it keeps no other device open.
Device generator_device() {
  if (scoped_generator != nullptr) return host_device();
  static const auto* const host = new Device(Device::cpu(Threads::count(1)));
  return *host;
}

Tensor pair_of(const Device& host, std::uint64_t first, std::uint64_t second) {
  Tensor pair = allocate_tensor(host, {2}, DType::int64);
  auto* values = reinterpret_cast<std::uint64_t*>(pair.state().data());
  values[0] = first;
  values[1] = second;
  return pair;
}

Tensor scaled(const Tensor& x, double scale, double shift, DType type) {
  return primitive::map(Function::multiply_add, x, primitive::scalar(scale, x), primitive::scalar(shift, x)).to(type);
}

/// A rank's share of a batch gets its part of the numbers that the whole batch would.
Tensor draw(const Tensor& state, const Shape& shape, DType type) {
  const BatchShare* share = BatchShare::partial();
  if (share == nullptr || shape.empty()) return apply(ir::Random{}, {state}, shape, type);
  const BatchShare::Rows& rows = share->rows();
  // The rows have an axis of their own, or else lead the first, as in a batch of sequences that was flattened.
  const auto own_axis = std::ranges::find(shape, rows.count);
  const int axis = own_axis == shape.end() ? 0 : static_cast<int>(own_axis - shape.begin());
  if (shape[axis] % rows.count != 0) return apply(ir::Random{}, {state}, shape, type);
  const Index per_row = shape[axis] / rows.count;
  Shape whole = shape;
  whole[axis] = rows.total * per_row;
  return apply(ir::Random{}, {state}, whole, type)
      .slice(axis, rows.first * per_row, (rows.first + rows.count) * per_row);
}

}  // namespace

Tensor new_generator(const Device& host) { return pair_of(host, 0, 0); }

RandomScope::RandomScope(const Tensor& generator) : outer_(std::exchange(scoped_generator, &generator)) {}

RandomScope::~RandomScope() { scoped_generator = outer_; }

Tensor random_state() {
  if (scoped_generator != nullptr) return *scoped_generator;
  thread_local const Tensor state = new_generator(generator_device());
  return state;
}

void seed(std::uint64_t value) { random_state().assign(pair_of(generator_device(), value, 0)); }

Tensor primitive::random(const Shape& shape, DType type) {
  if (!is_floating(type)) fail("random: makes floating-point numbers, not {}", type);
  const Tensor state = random_state();
  const Tensor drawn = draw(state, shape, promote(type, DType::float32));
  const DeviceScope with_state(state.device());
  state.assign(map(Function::add, state, Tensor::from_values<Index>({0, 1}, {2})));
  return drawn.to(type);
}

Tensor primitive::shuffled(Index count, const Tensor& key) {
  return apply(ir::Shuffle{}, {key}, {count}, DType::int64);
}

Tensor Tensor::random_uniform(double low, double high, const Shape& shape, DType type) {
  if (!std::isfinite(high - low) || high < low) fail("random_uniform: {} to {} is not a finite range", low, high);
  return scaled(primitive::random(shape, is_floating(type) ? promote(type, DType::float32) : type), high - low, low,
                type);
}

Tensor Tensor::random_normal(double mean, double deviation, const Shape& shape, DType type) {
  if (!std::isfinite(mean + deviation) || deviation < 0) {
    fail("random_normal: the mean {} and the deviation {} must be finite, and the deviation not negative", mean,
         deviation);
  }
  // Box and Muller's method. 1 − u is never 0.
  using primitive::map;
  const DType working = is_floating(type) ? promote(type, DType::float32) : type;
  const Tensor logarithm = map(Function::log, scaled(primitive::random(shape, working), -1, 1, working));
  const Tensor radius = map(Function::sqrt, scaled(logarithm, -2, 0, working));
  const Tensor angle = scaled(primitive::random(shape, working), 2 * std::numbers::pi, 0, working);
  return scaled(map(Function::multiply, radius, map(Function::cos, angle)), deviation, mean, type);
}

}  // namespace weft
