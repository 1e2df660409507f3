#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "weft/ops/catalogue.h"

// Loops and branches on tensors. Gradients flow through them. Inside `compile` a loop is unrolled, and where a
// condition depends on the arguments, both ways are computed and one is kept, so they must give equal shapes.
namespace weft {

/// The most trips of one loop, and of one that is unrolled.
constexpr Index max_trips = 100'000'000;
constexpr Index max_unrolled_trips = 10'000;

using Way = std::function<std::vector<Tensor>()>;

/// What one of two functions gives, as the one element of `condition` is not zero or is.
std::vector<Tensor> branch(const Tensor& condition, const Way& if_true, const Way& if_false);

struct LoopOptions {
  /// The number of trips, or with a condition, the most.
  std::optional<Index> count{};
  /// Whether the first carried value is a condition, which ends the loop when it is zero.
  bool conditional = false;
};

/// `body` takes the trip's number from 0, as int64, and the carried values. It gives their next values, and then any
/// that it wants collected. The results are the last carried values, then each collection along a new first axis.
std::vector<Tensor> loop(const std::vector<Tensor>& carried, const Body& body, const LoopOptions& options);

/// Each list has an entry for every sequence or collection, or is empty for zeros. A direction of 1 is backwards.
struct ScanOptions {
  std::vector<Index> input_axes{};
  std::vector<Index> input_directions{};
  std::vector<Index> output_axes{};
  std::vector<Index> output_directions{};
};

/// A loop along sequences. `body` takes the carried values, then a slice of each sequence, and gives what `loop`'s
/// does.
std::vector<Tensor> scan(const std::vector<Tensor>& carried, const std::vector<Tensor>& sequences, const Body& body,
                         const ScanOptions& options = {});

}  // namespace weft
