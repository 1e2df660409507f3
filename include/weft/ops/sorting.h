#pragma once

#include <optional>

#include "weft/tensor.h"

// Ties keep their order, and NaN counts as the largest number. Positions are int64.
namespace weft {

struct Sorted {
  Tensor values;
  /// Where each value stood on the axis.
  Tensor indices;
};

struct SortOptions {
  int axis = -1;
  bool descending = false;
};

Sorted sort(const Tensor& x, SortOptions options = {});

struct TopKOptions {
  int axis = -1;
  /// If false, the smallest.
  bool largest = true;
};

/// The `k` most extreme elements along an axis, with the most extreme first.
Sorted top_k(const Tensor& x, Index k, TopKOptions options = {});

struct UniqueOptions {
  /// Compares whole slices along this axis. Without one, it compares the elements of the flattened input.
  std::optional<int> axis{};
  /// If false, the values come in the order that they first appear.
  bool sorted = true;
};

struct Unique {
  Tensor values;
  /// Where each value first appears.
  Tensor indices;
  /// Which of the values each of the input's elements or slices is.
  Tensor inverse_indices;
  Tensor counts;
};

/// The distinct elements or slices. All NaNs count as one. It reads `x` on the host, so it cannot be compiled.
Unique unique(const Tensor& x, UniqueOptions options = {});

}  // namespace weft
