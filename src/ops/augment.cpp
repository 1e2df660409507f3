#include <bit>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/slicing.h"

namespace weft {
namespace {

Tensor draw_for_each_row(const Tensor& x) {
  return primitive::random(along_axis(x.rank(), 0, x.size(0)), DType::float32);
}

/// Each binary digit of a row's offset chooses between two views. Unlike a gather, that keeps the rows in their tiles.
Tensor shifted(const Tensor& x, int axis, Index most) {
  const auto top = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(2 * most)));
  Shape before = Shape::filled(x.rank(), 0);
  Shape after = before;
  before[axis] = most;
  after[axis] = (2 * top) - 1 - most;
  Tensor y = primitive::pad(x, before, after);
  Tensor offset = minimum(draw_for_each_row(x) * ((2 * most) + 1), 2 * most);
  for (Index digit = top; digit > 0; digit /= 2) {
    const Tensor moves = offset >= digit;
    offset = where(moves, offset - digit, offset);
    y = where(moves, y.slice(axis, digit, y.size(axis)), y.slice(axis, 0, -digit));
  }
  return y;
}

Tensors apply_augment(const Call& call) {
  Tensor x = call.inputs[0];
  if (x.rank() < 4) fail("Augment: {} must have a batch, channels and two or more sides", x.shape());
  const int first = flag_of(call, "channels_last") ? 1 : 2;
  const int last = first + x.rank() - 3;
  const Index most = integer_of(call, "shift");
  for (int axis = first; axis <= last; ++axis) {
    if (most > 0 && most >= x.size(axis)) fail("Augment: a shift of {} would empty a side of {}", most, x.size(axis));
  }
  if (!call.training) return {x};
  const DeviceScope scope(x.device());
  if (flag_of(call, "flip")) x = where(draw_for_each_row(x) < 0.5, flip(x, {last}), x);
  for (int axis = first; axis <= last && most > 0; ++axis) x = shifted(x, axis, most);
  return {x};
}

}  // namespace

std::vector<Operator> augment_entries() {
  return {{.name = "Augment",
           .category = Category::image,
           .help = "In training, mirrors and moves each picture or volume at random",
           .attributes = {flag_attribute("flip", "Whether half of the rows are mirrored, left to right", false),
                          integer_attribute("shift", "The most pixels moved along each side; zeros fill in", 0, 0),
                          flag_attribute("channels_last", "Whether the channels follow the sides", false)},
           .apply = apply_augment}};
}

}  // namespace weft
