#include "compiler/winograd_transform.h"

#include <algorithm>

namespace weft::winograd {

Transform::Transform(const Kernel& convolution, const Choice& choice, const Cut& cut, Role role, Index lanes)
    : convolution_(convolution), choice_(choice), cut_(cut), role_(role) {
  const Access& array = choice.operand(convolution, role);
  dimensions_ = dimensions_of(convolution, array, axis_bit(cut.place_loop) | axis_bit(cut.tap_loop));
  if (role == w) {
    // With the other taps outside, vectors can run along the channels.
    const std::vector<Index>& in_x = choice.operand(convolution, x).strides;
    std::ranges::stable_partition(dimensions_, [&](const Dimension& dimension) {
      const Index stride = in_x[dimension.first_loop()];
      return stride != 0 && std::ranges::count(in_x, stride) > 1;
    });
  } else {
    const Dimension patches{array.strides[cut.place_loop], divide_up(convolution.extents[cut.place_loop], cut.places),
                            axis_bit(cut.place_loop)};
    dimensions_.insert(std::ranges::upper_bound(dimensions_, patches.stride, std::greater{}, &Dimension::stride),
                       patches);
  }
  strides_.resize(dimensions_.size());
  for (auto number = std::ssize(dimensions_) - 1; number >= 0; --number) {
    // One of size 1 would share the next one's stride, and so look like a window that overlaps it.
    strides_[number] = dimensions_[number].size == 1 ? 0 : point_stride_;
    point_stride_ *= dimensions_[number].size;
  }
  // A transform runs through all the points' arrays at once, which must not compete for the same cache sets.
  point_stride_ = round_up(point_stride_, 4 * lanes) | 4 * lanes;
}

Access Transform::points_in(int buffer) const {
  Access points{buffer, 0, loop_strides(dimensions_, strides_, convolution_.extents.size())};
  points.strides[cut_.tap_loop] = point_stride_;
  return points;
}

Kernel Transform::over_points(int buffer) const {
  Kernel kernel{.extents = {}, .reads = {}, .writes = {{buffer, 0, strides_}}, .body = ProductBody{}};
  kernel.origin = convolution_.origin;
  kernel.stage = convolution_.stage - (role_ == w && convolution_.is_tiled() ? 1 : 0);
  for (const Dimension& dimension : dimensions_) {
    if (kernel.is_tiled() && contains(dimension.loops, convolution_.divided))
      kernel.divided = static_cast<int>(kernel.extents.size());
    kernel.extents.push_back(dimension.size);
  }
  kernel.extents.push_back(cut_.points());
  kernel.writes[0].strides.push_back(point_stride_);
  if (role_ == w) {
    kernel.divisible = all_axes(static_cast<int>(dimensions_.size()));
  } else {
    kernel.team = convolution_.team;
    kernel.owner = convolution_.owner;
  }
  return kernel;
}

Access Transform::seen_by_dimensions(const Access& access) const {
  Access seen{access.buffer, access.offset, {}};
  for (const Dimension& dimension : dimensions_) {
    const int loop = dimension.first_loop();
    seen.strides.push_back(access.strides[loop] * (loop == cut_.place_loop ? cut_.places : 1));
  }
  seen.strides.insert(seen.strides.end(), {0, access.strides[role_ == w ? cut_.tap_loop : cut_.place_loop]});
  return seen;
}

Kernel Transform::clearing(int buffer, int zero, DType type) const {
  Kernel kernel = over_points(buffer);
  kernel.reads = {{zero, 0, std::vector<Index>(kernel.extents.size())}};
  kernel.body = copy_body(type, type);
  return kernel;
}

std::vector<Kernel> Transform::kernels(int buffer, int matrix) const {
  Kernel kernel = over_points(buffer);
  const int span_loop = static_cast<int>(kernel.extents.size());
  kernel.extents.push_back(cut_.span(role_));
  kernel.writes[0].strides.push_back(0);
  Access factors{matrix, 0, std::vector<Index>(dimensions_.size())};
  factors.strides.insert(factors.strides.end(), {cut_.span(role_), 1});
  kernel.reads = {factors, seen_by_dimensions(choice_.operand(convolution_, role_))};
  if (choice_.finds(role_)) {
    std::swap(kernel.reads[1], kernel.writes[0]);
    kernel.body = convolution_.body;
    if (convolution_.reads.size() > 2) kernel.reads.push_back(seen_by_dimensions(convolution_.reads[2]));
  }

  // A last patch that the array does not fill takes zeros for the rest, or drops what it finds for them.
  const Index missing = role_ == w ? 0 : -convolution_.extents[cut_.place_loop] % cut_.places + cut_.places;
  if (missing % cut_.places == 0) return {kernel};
  const int patch_loop = static_cast<int>(std::ranges::find(dimensions_, axis_bit(cut_.place_loop), &Dimension::loops) -
                                          dimensions_.begin());
  const Index whole = kernel.extents[patch_loop] - 1;
  const Kernel last = range_of(range_of(kernel, patch_loop, whole, 1), span_loop, 0, cut_.span(role_) - missing);
  return whole == 0 ? std::vector{last} : std::vector{range_of(kernel, patch_loop, 0, whole), last};
}

}  // namespace weft::winograd
