#include "data/windows.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "tensor/state.h"

namespace weft {
namespace {

Tensor viewed(const Tensor& tensor, const Shape& shape, const Shape& strides) {
  const TensorState& state = tensor.state();
  return Tensor(std::make_shared<TensorState>(state.storage, Layout{shape, strides, state.layout.offset}, state.type));
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

Tensor windows_of(const Tensor& rows, Index window, Index count) {
  const Index features = rows.size(1);
  return viewed(rows, {count, window, features}, {features, features, 1});
}

Tensor rows_behind(const Tensor& windows) {
  if (windows.rank() != 3 || windows.elements() == 0) return {};
  const Index features = windows.size(2);
  if (windows.state().layout.strides != Shape{features, features, 1}) return {};
  return viewed(windows, {windows.size(0) + windows.size(1) - 1, features}, {features, 1});
}

bool wanders(std::span<const double> values) {
  std::vector<double> known;
  std::ranges::copy_if(values, std::back_inserter(known), [](double value) { return !std::isnan(value); });
  constexpr std::size_t quarters = 4;
  if (known.size() < 2 * quarters) return false;
  const double mean = mean_of(known);
  double spread = 0;
  double steps = 0;
  for (std::size_t row = 0; row < known.size(); ++row) {
    spread += std::pow(known[row] - mean, 2);
    if (row > 0) steps += std::pow(known[row] - known[row - 1], 2);
  }
  if (steps == 0) return false;

  // The Durbin-Watson ratio gives 1 − ρ. A random walk keeps rows · (1 − ρ) under 30 in all but one case in 1,000.
  const double pull = steps / spread / 2;
  const auto rows = static_cast<double>(known.size());
  if (pull < 0.4 && rows * pull < 30) return true;

  // Noise on top of a trend passes for pull, but leaves the quarters far apart.
  double between = 0;
  const std::size_t length = known.size() / quarters;
  for (std::size_t quarter = 0; quarter < quarters; ++quarter) {
    between += std::pow(mean_of(std::span(known).subspan(quarter * length, length)) - mean, 2) / quarters;
  }
  return between > spread / rows / 2;
}

}  // namespace weft
