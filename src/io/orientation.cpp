#include "io/orientation.h"

#include <algorithm>

namespace weft {

Orientation Orientation::of_exif(std::span<const std::uint8_t> tiff) {
  constexpr std::size_t orientation_tag = 0x0112, short_type = 3, entry_bytes = 12;
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t byte = 0; byte < bytes && at + bytes <= tiff.size(); ++byte) {
      value = (value << 8) | tiff[at + (tiff[0] == 'I' ? bytes - 1 - byte : byte)];
    }
    return value;
  };
  if (number(2, 2) != 42) return {};
  const std::size_t directory = number(4, 4);
  for (std::size_t entry = 0; entry < number(directory, 2); ++entry) {
    const std::size_t at = directory + 2 + (entry * entry_bytes);
    if (number(at, 2) != orientation_tag) continue;
    const std::size_t code = number(at + 8, number(at + 2, 2) == short_type ? 2 : 4);
    return {.reverses_rows = code == 3 || code == 4 || code == 6 || code == 7,
            .reverses_columns = code == 2 || code == 3 || code == 7 || code == 8,
            .transposes = code >= 5 && code <= 8};
  }
  return {};
}

Tensor Orientation::upright(const Tensor& stored) const {
  if (!reverses_rows && !reverses_columns && !transposes) return stored;
  const Index height = stored.size(0);
  const Index width = stored.size(1);
  const Index pixel_bytes = std::ssize(stored.bytes()) / (height * width);
  Tensor turned =
      Tensor::uninitialized(transposes ? Shape{width, height, stored.size(2)} : stored.shape(), stored.dtype());
  const std::byte* from = stored.bytes().data();
  std::byte* to = turned.mutable_bytes().data();
  for (Index row = 0; row < height; ++row) {
    const Index y = reverses_rows ? height - 1 - row : row;
    for (Index column = 0; column < width; ++column, from += pixel_bytes) {
      const Index x = reverses_columns ? width - 1 - column : column;
      std::copy_n(from, pixel_bytes, to + ((transposes ? (x * height) + y : (y * width) + x) * pixel_bytes));
    }
  }
  return turned;
}

}  // namespace weft
