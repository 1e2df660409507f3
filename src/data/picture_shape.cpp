#include "data/picture_shape.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"

namespace weft {
namespace {

constexpr Index max_side = 16384;

void require_size(const Shape& size) {
  if (size.rank() > 3 || std::ranges::any_of(size, [](Index side) { return side < 1 || side > max_side; })) {
    fail("a size has up to three sides, each from 1 to {}, not {}", max_side, size);
  }
}

/// The most channels, and the median of each side.
Shape usual_shape(const std::vector<Shape>& items) {
  Shape usual;
  std::vector<Index> sizes(items.size());
  for (int axis = 0; axis < items.front().rank(); ++axis) {
    std::ranges::transform(items, sizes.begin(), [&](const Shape& item) { return item[axis]; });
    std::ranges::sort(sizes);
    usual.push_back(axis == 0 ? sizes.back() : sizes[sizes.size() / 2]);
  }
  return usual;
}

/// Small enough for a new network to train in minutes on a CPU. A frame keeps its proportions.
Shape shrunk(Shape row) {
  const Index most = row.rank() == 3 ? 64 : 32;
  const int height = row.rank() - 2;
  const Index longest = std::max({row[height], row.back(), most});
  for (int axis = 1; axis < row.rank(); ++axis) {
    row[axis] =
        axis < height ? std::min(row[axis], most) : std::max<Index>(((row[axis] * most) + (longest / 2)) / longest, 1);
  }
  return row;
}

}  // namespace

Shape parse_picture_size(std::string_view text) {
  Shape size;
  for (std::size_t start = 0; start <= text.size() && size.rank() <= 3;) {
    const std::size_t stop = std::min(text.find_first_of("xX,", start), text.size());
    const std::optional<Index> side = number_from<Index>(text.substr(start, stop - start));
    if (!side) fail("\"{}\" is not a size, such as 64 or 48x64", text);
    size.push_back(*side);
    start = stop + 1;
  }
  require_size(size);
  return size;
}

PictureShape::PictureShape(const std::optional<Dimensions>& input, const Shape& size) : size_(size) {
  require_size(size);
  for (std::size_t axis = 1; input && axis < input->size(); ++axis) {
    const Index* fixed = std::get_if<Index>(&(*input)[axis]);
    network_.push_back(fixed != nullptr ? *fixed : 0);
  }
}

std::optional<bool> PictureShape::takes_volumes() const {
  if (network_.rank() == 3) return network_[0] > 4 && network_[2] > 4;
  if (network_.rank() > 1) return network_.rank() > 3;
  return size_.rank() == 3 ? std::optional(true) : std::nullopt;
}

Shape PictureShape::fixed_by_network(int rank) const {
  if (network_.rank() <= 1) return Shape::filled(rank, 0);
  Shape fixed = network_;
  if (fixed.rank() + 1 == rank) {
    fixed.insert(0, 1);
  } else if (channels_last()) {
    fixed.insert(0, fixed.back());
    fixed.erase(fixed.rank() - 1);
  }
  if (fixed.rank() != rank || (fixed[0] != 0 && fixed[0] != 1 && fixed[0] != 3)) {
    fail("the network takes rows of the shape {}, which are not grey or RGB pictures or volumes", network_);
  }
  return fixed;
}

Shape PictureShape::flat_row(const Shape& chosen, const Shape& usual) const {
  const Index elements = network_[0];
  for (const bool as_square : {false, true}) {
    for (const Index channels : {usual[0], 4 - usual[0]}) {
      const Index pixels = elements / channels;
      const Index side = std::llround(std::pow(static_cast<double>(pixels), 1. / (usual.rank() - 1)));
      Shape row = !size_.empty() ? chosen : as_square ? Shape::filled(usual.rank(), side) : usual;
      row[0] = channels;
      if (row.elements() == elements) return row;
    }
  }
  fail("the network takes rows of {} numbers: give the --size of pictures that have as many", elements);
}

Shape PictureShape::row_for(const std::vector<Shape>& items) const {
  const Shape usual = usual_shape(items);
  const int rank = usual.rank();
  if (size_.rank() >= rank) fail("the size {} is a volume's, but the network takes pictures", size_);
  const Shape fixed = fixed_by_network(rank);
  Shape row = shrunk(usual);
  for (int axis = 0; axis < rank; ++axis) {
    const int place = size_.rank() == 1 && axis > 0 ? 0 : axis - rank + size_.rank();
    if (place >= 0) row[axis] = size_[place];
    if (fixed[axis] == 0) continue;
    if (place >= 0 && row[axis] != fixed[axis])
      fail("the network takes the size {}, so --size cannot apply", fixed.from(1));
    row[axis] = fixed[axis];
  }
  return network_.rank() == 1 && network_[0] > 0 ? flat_row(row, usual) : row;
}

}  // namespace weft
