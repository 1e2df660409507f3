#pragma once

#include <optional>

#include "weft/tensor.h"

// The same bytes, read another way. Gradients flow only where the type stays. As a boolean, any byte but 0 is true.
namespace weft {

/// The bits of each element, as a type of the same width.
Tensor bit_cast(const Tensor& x, DType type);

struct ReinterpretOptions {
  /// By default, the input's.
  std::optional<DType> type{};
  /// By default the input's, with the last size changed to suit the type.
  std::optional<Shape> shape{};
  /// How many elements of the new type lie between neighbours on each axis. They may repeat elements, or skip them.
  std::optional<Shape> strides{};
};

/// The row-major, little-endian bytes of `x`, under another type, shape or strides.
Tensor reinterpret(const Tensor& x, const ReinterpretOptions& options);

}  // namespace weft
