#include "studio/statistics.h"

#include <algorithm>
#include <cmath>

namespace weft::studio {
namespace {

/// A piece at a time, so that a large tensor of bytes is not copied whole as doubles.
template <class Visit>
void for_each_finite(const Tensor& list, const Visit& visit) {
  constexpr Index piece = Index{1} << 18;
  for (Index start = 0; start < list.elements(); start += piece) {
    for (const double value : list.slice(0, start, start + piece).to_vector<double>()) {
      if (std::isfinite(value)) visit(value);
    }
  }
}

}  // namespace

Statistics statistics_of(const Tensor& tensor) {
  const Tensor list = tensor.reshape({tensor.elements()});
  Statistics found;
  for_each_finite(list, [&](double value) {
    ++found.finite;
    found.low = std::min(found.low, value);
    found.high = std::max(found.high, value);
  });
  if (found.finite == 0) return found;

  // The sums are of places from −1 to 1 in the range, which cannot overflow.
  const double middle = (found.low / 2) + (found.high / 2);
  const double radius = (found.high / 2) - (found.low / 2);
  const auto bins = static_cast<double>(found.histogram.size());
  double sum = 0;
  double squares = 0;
  for_each_finite(list, [&](double value) {
    const double place = radius > 0 ? (value - middle) / radius : 0;
    sum += place;
    squares += place * place;
    ++found.histogram[static_cast<std::size_t>(std::clamp((place + 1) / 2 * bins, 0., bins - 1))];
  });
  const double mean_place = sum / static_cast<double>(found.finite);
  found.mean = middle + (radius * mean_place);
  found.deviation =
      radius * std::sqrt(std::max((squares / static_cast<double>(found.finite)) - (mean_place * mean_place), 0.));
  return found;
}

}  // namespace weft::studio
