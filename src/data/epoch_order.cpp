#include "data/epoch_order.h"

#include <algorithm>

#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"

namespace weft {

EpochOrder::EpochOrder(std::span<const std::uint32_t> rows, Index all_rows, Index batch, const Device& device)
    : device_(device), count_(std::ssize(rows)), batch_(std::min(batch, count_)) {
  const DeviceScope scope(device);
  if (count_ < all_rows) rows_ = Tensor::from_values(std::vector<Index>(rows.begin(), rows.end()), {count_});
  step_ = Tensor::zeros({}, DType::int64);
}

Index EpochOrder::steps() const { return divide_up(count_, batch_); }

void EpochOrder::shuffle(std::uint64_t key, Index first_step) {
  const DeviceScope scope(device_);
  // Let go of first, so that the new order takes its place in memory, which a recorded step depends on.
  order_ = {};
  order_ = primitive::shuffled(count_, Tensor::from_values(std::vector{static_cast<std::uint32_t>(key >> 32)}, {}));
  if (rows_.defined()) order_ = primitive::gather(rows_, order_, 0);
  step_.assign(Tensor::from_scalar(static_cast<double>(first_step), {}, DType::int64));
}

const Tensor& EpochOrder::argument_for(Index step) const {
  is_short_.set(step == count_ / batch_);
  return order_;
}

Tensor EpochOrder::next_rows(const Tensor& order) const {
  const Index in_full_batches = count_ / batch_ * batch_;
  if (is_short_.is_on()) return order.slice(0, in_full_batches, count_);
  Tensor rows = primitive::gather(order.slice(0, 0, in_full_batches).reshape({-1, batch_}), step_, 0);
  step_.assign(step_ + 1);
  return rows;
}

}  // namespace weft
