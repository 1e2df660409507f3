#include "ops/sampler.h"

#include <algorithm>
#include <array>

#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

// Each tap's weight is a polynomial in the position's fraction. A row holds one power's coefficients, highest first.
constexpr std::array<std::array<float, 2>, 2> linear_weights{{{-1, 1}, {1, 0}}};
// Keys's cubic, with a slope of −0.75 one cell away.
constexpr std::array<std::array<float, 4>, 4> cubic_weights{
    {{-0.75, 1.25, -1.25, 0.75}, {1.5, -2.25, 1.5, -0.75}, {-0.75, 0, 0.75, 0}, {0, 1, 0, 0}}};

template <std::size_t count>
Taps polynomial_taps(const Tensor& positions, const std::array<std::array<float, count>, count>& coefficients) {
  const Shape column = along_axis(positions.rank() + 1, 0, count);
  const Tensor whole = floor(positions.detached());
  const Tensor fraction = positions - whole;
  Tensor weights;
  for (const auto& row : coefficients) {
    const Tensor term = Tensor::from_vector({row.begin(), row.end()}, column);
    weights = weights.defined() ? multiply_add(weights, fraction, term) : term;
  }
  constexpr Index behind = count / 2 - 1;
  return {whole.to(DType::int64) + (Tensor::arange(count) - behind).reshape(column), weights};
}

Tensor with_first_axes_merged(const Tensor& x) {
  Shape shape = x.shape().from(1);
  shape[0] *= x.size(0);
  return x.reshape(shape);
}

}  // namespace

Taps taps_at(const Tensor& positions, Interpolation mode) {
  // Beyond any image, yet finite and far from overflow.
  constexpr double far = 2.0 * max_elements;
  const Tensor bounded = clamp(positions, -far, far);
  if (mode == Interpolation::nearest) return {round(bounded.detached()).to(DType::int64).unsqueeze(0)};
  return mode == Interpolation::linear ? polynomial_taps(bounded, linear_weights)
                                       : polynomial_taps(bounded, cubic_weights);
}

Tensor filled_outside(const Tensor& cells, Index size) { return where(cells < 0, size, minimum(cells, size)); }

Sampler::Sampler(const Tensor& images, double fill) {
  Shape order{0};
  for (int axis = 2; axis < images.rank(); ++axis) {
    order.push_back(axis);
    plane_.push_back(images.size(axis) + 1);
  }
  order.push_back(1);
  Shape after = Shape::filled(plane_.rank(), 1);
  after.push_back(0);
  // A capture lays out a concatenation in row-major order, and a padding in that of its operand.
  rows_ = pad(concatenate({images.permute(order)}), Shape::filled(after.rank(), 0), after, fill)
              .reshape({images.size(0) * plane_.elements(), images.size(1)});
}

Taps Sampler::combined(const Tensor& image, std::span<const Taps> axes) const {
  Tensor rows = image.unsqueeze(0);
  Tensor weights;
  for (int axis = 0; const Taps& taps : axes) {
    rows = with_first_axes_merged(rows.unsqueeze(1) * plane_[axis++] + taps.cells);
    if (!taps.weights.defined()) continue;
    weights = weights.defined() ? with_first_axes_merged(weights.unsqueeze(1) * taps.weights) : taps.weights;
  }
  return {rows, weights};
}

Tensor Sampler::terms(const Tensor& image, std::span<const Taps> axes) const {
  const auto [rows, weights] = combined(image, axes);
  const Tensor values = primitive::gather(rows_, rows, 0);
  return weights.defined() ? values * weights.unsqueeze(-1) : values;
}

Tensor Sampler::operator()(const Tensor& image, std::span<const Taps> axes, const Shape& along) const {
  const Taps taps = combined(image, axes);
  const Shape& all = taps.cells.shape();
  if (!taps.weights.defined() && along.empty()) return primitive::gather(rows_, taps.cells.squeeze(0), 0);
  Shape order{0};
  Index count = all[0];
  for (const Index axis : along) {
    order.push_back(axis + 1);
    count *= all[static_cast<int>(axis) + 1];
  }
  Shape kept;
  for (int axis = 1; axis < all.rank(); ++axis) {
    if (std::ranges::count(order, axis) > 0) continue;
    order.push_back(axis);
    kept.push_back(all[axis]);
  }
  // As a product over one list of places, it runs on tiles of them, and the gathered cells stay in the cache.
  const auto listed = [&, places = kept.elements()](const Tensor& x) {
    return x.broadcast_to(all).permute(order).reshape({count, places});
  };
  const Tensor values = primitive::gather(rows_, listed(taps.cells), 0);
  kept.push_back(rows_.size(1));
  if (!taps.weights.defined()) return sum(values, 0).reshape(kept);
  return primitive::contract("sample", values, "tpc", listed(taps.weights), "tp", "pc").reshape(kept);
}

}  // namespace weft
