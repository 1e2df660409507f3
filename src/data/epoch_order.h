#pragma once

#include <cstdint>
#include <span>

#include "weft/compile.h"

namespace weft {

/// The order of one epoch's rows and the place in it, both kept on a device, so that a step needs nothing from the
/// host.
class EpochOrder {
 public:
  /// `rows` are numbers below `all_rows`, each at most once.
  EpochOrder(std::span<const std::uint32_t> rows, Index all_rows, Index batch, const Device& device);

  Index steps() const;
  Index batch() const { return batch_; }

  /// Starts an epoch at one of its steps. The same key gives the same order on every device.
  void shuffle(std::uint64_t key, Index first_step = 0);
  /// What to hand to the compiled function that takes this step. Steps come in order.
  const Tensor& argument_for(Index step) const;
  /// For that function to call with its argument: the step's rows.
  Tensor next_rows(const Tensor& order) const;
  /// For the same function: how many rows that is.
  Index rows_in_step() const { return is_short_.is_on() ? count_ % batch_ : batch_; }

 private:
  Device device_;
  Index count_, batch_;
  /// Undefined if they are all the rows.
  Tensor rows_;
  Tensor order_;
  Tensor step_;
  Switch is_short_;
};

}  // namespace weft
