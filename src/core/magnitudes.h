#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>

namespace weft {

/// Whether every magnitude is surely at most `limit`, which NaN's is not. Every prediction passes through here, so it
/// compares bit patterns by a subtraction, which vectorizes on any processor.
template <class Number>
bool are_within(std::span<const Number> numbers, double limit = std::numeric_limits<double>::max()) {
  using Bits = std::conditional_t<sizeof(Number) == 4, std::int32_t, std::int64_t>;
  const double bound = limit == std::numeric_limits<double>::infinity()
                           ? limit
                           : std::min<double>(limit, std::numeric_limits<Number>::max());
  const auto most = std::bit_cast<Bits>(static_cast<Number>(bound));
  Bits signs = 0;
  const Number* const first = numbers.data();
#pragma omp simd reduction(| : signs)
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    signs |= most - (std::bit_cast<Bits>(first[at]) & std::numeric_limits<Bits>::max());
  }
  return signs >= 0;
}

}  // namespace weft
