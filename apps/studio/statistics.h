#pragma once

#include <array>
#include <limits>

#include "weft/tensor.h"

namespace weft::studio {

/// Of a tensor's finite elements.
struct Statistics {
  Index finite = 0;
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  double mean = 0;
  double deviation = 0;
  /// In equal bins from `low` to `high`.
  std::array<Index, 32> histogram{};
};

Statistics statistics_of(const Tensor& tensor);

}  // namespace weft::studio
