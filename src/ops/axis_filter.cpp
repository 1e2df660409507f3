#include "ops/axis_filter.h"

#include <cmath>

#include "core/fail.h"
#include "core/limits.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"

namespace weft {
namespace {

// A gigabyte of tables on the host.
constexpr Index most_taps = Index{1} << 26;

double nearest_cell(double position, NearestCell rule) {
  switch (rule) {
    case NearestCell::round_prefer_floor: return std::ceil(position - 0.5);
    case NearestCell::round_prefer_ceil: return std::floor(position + 0.5);
    case NearestCell::floor: return std::floor(position);
    case NearestCell::ceil: break;
  }
  return std::ceil(position);
}

/// The tent, or Keys's cubic.
double weight_at(double distance, const ResizeOptions& options) {
  if (options.mode == Interpolation::linear) return std::max(1 - distance, 0.0);
  const double a = options.cubic_coefficient;
  if (distance < 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

/// The cells that each cell of the result is made of, and their weights, both as [taps, output].
class AxisFilter {
 public:
  AxisFilter(std::string_view caller, const AxisChange& change, const ResizeOptions& options)
      : axis_(change.axis), input_(change.input), output_(change.output) {
    if (output_ == 0) return;
    if (input_ == 0) fail("{}: axis {} is empty, so it cannot be given {} cells", caller, axis_, output_);
    const bool is_nearest = options.mode == Interpolation::nearest;
    const double squeeze = options.antialias ? std::min(change.scale, 1.0) : 1;
    const double radius = std::ceil((options.mode == Interpolation::cubic ? 2 : 1) / squeeze);
    const double taps = is_nearest ? 1 : 2 * radius;
    if (taps * static_cast<double>(output_) > most_taps) {
      fail("{}: taking axis {} from {} to {} cells needs {} weights for each, and at most {} in all will work", caller,
           axis_, input_, output_, taps, most_taps);
    }
    taps_ = static_cast<Index>(taps);
    cells_.resize(taps_ * output_);
    weights_.resize(is_nearest ? 0 : cells_.size());
    const auto last = static_cast<double>(input_ - 1);
    for (Index cell = 0; cell < output_; ++cell) {
      const double exact = change.position(static_cast<double>(cell));
      if (std::isnan(exact)) fail("{}: the settings give cell {} of axis {} no position", caller, cell, axis_);
      if (options.coordinates == Coordinates::tf_crop_and_resize && (exact < 0 || exact > last)) {
        outside_.resize(output_);
        outside_[cell] = 1;
      }
      // Further out, every tap reads the edge.
      const double position = std::clamp(exact, -radius, last + radius);
      if (is_nearest) {
        cells_[cell] = static_cast<Index>(std::clamp(nearest_cell(position, options.nearest), 0.0, last));
      } else {
        weigh(cell, position, squeeze, options);
      }
    }
  }

  Tensor apply(const Tensor& x) const {
    if (const Index times = repeats(); times > 0) return repeated(x, times);
    if (weights_.empty()) return primitive::gather(x, Tensor::from_values(cells_, {output_}), axis_);
    const Tensor cells = primitive::gather(x, Tensor::from_values(cells_, {taps_, output_}), axis_);
    const Tensor weights = weights_for(x);
    if (taps_ != 2) return sum(cells * weights, axis_);
    // Two terms are one pass, where a sum would go over its result again.
    const Tensor first = cells.slice(axis_, 0, 1) * weights.slice(0, 0, 1);
    return multiply_add(cells.slice(axis_, 1, 2), weights.slice(0, 1, 2), first).squeeze(axis_);
  }

  Tensor apply_transposed(const Tensor& y) const {
    if (repeats() == 1) return y;
    const Tensor parts = weights_.empty() ? y.unsqueeze(axis_) : y.unsqueeze(axis_) * weights_for(y);
    return primitive::scatter(Reduction::sum, parts, Tensor::from_values(cells_, {taps_, output_}), axis_, input_);
  }

  Tensor with_outside(const Tensor& y, double value) const {
    if (outside_.empty()) return y;
    return where(Tensor::from_values(outside_, along_axis(y.rank(), axis_, output_)), primitive::scalar(value, y), y);
  }

 private:
  void weigh(Index cell, double position, double squeeze, const ResizeOptions& options) {
    const Index first = static_cast<Index>(std::floor(position)) + 1 - taps_ / 2;
    const Index closest = std::clamp<Index>(std::llround(position), 0, input_ - 1);
    double total = 0;
    for (Index tap = 0; tap < taps_; ++tap) {
      const Index source = std::clamp<Index>(first + tap, 0, input_ - 1);
      const bool is_dropped = options.exclude_outside && source != first + tap;
      const double weight =
          is_dropped ? 0 : weight_at(std::abs(static_cast<double>(first + tap) - position) * squeeze, options);
      // A NaN in a cell that has no weight must not reach the result.
      cells_[tap * output_ + cell] = weight == 0 ? closest : source;
      weights_[tap * output_ + cell] = weight;
      total += weight;
    }
    for (Index tap = 0; tap < taps_ && total != 0; ++tap) weights_[tap * output_ + cell] /= total;
  }

  /// How often the result repeats each cell, if that is all it does, or else 0.
  Index repeats() const {
    if (input_ == 0 || output_ == 0 || output_ % input_ != 0) return 0;
    const Index times = output_ / input_;
    for (std::size_t entry = 0; entry < cells_.size(); ++entry) {
      if (cells_[entry] != static_cast<Index>(entry) % output_ / times) return 0;
    }
    return times;
  }

  Tensor repeated(const Tensor& x, Index times) const {
    if (times == 1) return x;
    Shape spread = x.shape();
    spread.insert(axis_ + 1, times);
    Shape merged = x.shape();
    merged[axis_] = output_;
    return x.unsqueeze(axis_ + 1).broadcast_to(spread).reshape(merged);
  }

  Tensor weights_for(const Tensor& x) const {
    Shape shape{taps_, output_};
    for (int axis = axis_ + 1; axis < x.rank(); ++axis) shape.push_back(1);
    if (x.dtype() == DType::float64) return Tensor::from_values(weights_, shape);
    return Tensor::from_values(std::vector<float>(weights_.begin(), weights_.end()), shape);
  }

  int axis_;
  Index input_;
  Index output_;
  Index taps_ = 1;
  std::vector<Index> cells_;
  /// Empty if each cell is a copy.
  std::vector<double> weights_;
  /// Empty if none lies outside the input.
  std::vector<std::uint8_t> outside_;
};

}  // namespace

Tensor interpolate_axes(std::string_view caller, const Tensor& x, std::vector<AxisChange> changes,
                        const ResizeOptions& options) {
  Shape shape = x.shape();
  for (const AxisChange& change : changes) shape[change.axis] = change.output;
  require_result_size(shape, size_of(x.dtype()));
  // What shrinks goes first, and then the last axis, whose cells are the slowest to gather.
  std::ranges::sort(changes, {},
                    [](const AxisChange& change) { return std::pair(change.output > change.input, -change.axis); });
  const bool mixes = options.mode != Interpolation::nearest;
  const bool is_long = is_integer(x.dtype()) && size_of(x.dtype()) > 2;
  Tensor result = mixes ? x.to(is_long ? widest_type(x.device()) : working_type(x.dtype())) : x;
  std::vector<AxisFilter> filters;
  for (const AxisChange& change : changes) result = filters.emplace_back(caller, change, options).apply(result);
  for (const AxisFilter& filter : filters) result = filter.with_outside(result, options.outside_value);
  return (mixes && !is_floating(x.dtype()) ? round(result) : result).to(x.dtype());
}

Tensor spread_along_axes(std::string_view caller, const Tensor& y, const std::vector<AxisChange>& changes,
                         const ResizeOptions& options) {
  return in_working_type(y, [&](Tensor result) {
    for (const AxisChange& change : changes) result = AxisFilter(caller, change, options).apply_transposed(result);
    return result;
  });
}

}  // namespace weft
