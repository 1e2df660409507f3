#include "compiler/winograd_rule.h"

#include <algorithm>
#include <cmath>

#include "compiler/cost.h"
#include "compiler/dimensions.h"

namespace weft::winograd {
namespace {

/// More would lose more than a digit of float32.
constexpr Index most_points = 6;

/// All but the last, which is infinity. Pairs near each other's reciprocal round the least.
std::vector<double> finite_points(Index points) {
  if (points == 4) return {0, 1, -1};
  if (points == 5) return {0, 1, -1, 0.5};
  return {0, 0.625, -0.625, 1.5, -1.5};
}

/// Its first `size` terms, from the constant one up.
std::vector<double> polynomial_with_roots(const std::vector<double>& roots, Index size) {
  std::vector<double> terms(size);
  terms[0] = 1;
  for (const double root : roots) {
    for (Index power = size - 1; power >= 0; --power)
      terms[power] = (power > 0 ? terms[power - 1] : 0) - root * terms[power];
  }
  return terms;
}

/// Each axis along which a window slides one element at a time, uncut, with the roles that it gives the operands.
std::vector<Choice> sliding_axes(const Kernel& kernel) {
  std::vector<Choice> found;
  const int loops = static_cast<int>(kernel.extents.size());
  // The arrays come in the order x, w, y, but for the one that is found.
  for (const std::array<int, 3> operands : {std::array{0, 1, 2}, {2, 0, 1}, {0, 2, 1}}) {
    const Choice roles{operands, {}};
    const auto stride = [&](Role role, int loop) { return roles.operand(kernel, role).strides[loop]; };
    for (int place = 0; place < loops; ++place) {
      // A window's taps are the loop after its places.
      const int tap = place + 1;
      if (tap == loops || kernel.extents[tap] >= most_points || stride(x, place) <= 0 ||
          stride(x, place) != stride(x, tap) || stride(w, place) != 0 || stride(w, tap) == 0 || stride(y, place) == 0 ||
          stride(y, tap) != 0)
        continue;
      found.push_back({operands, {{place, tap, 0, kernel.extents[tap]}}});
    }
  }
  return found;
}

class Estimate {
 public:
  Estimate(const Kernel& kernel, const Machine& machine, const Plan& plan)
      : kernel_(kernel),
        plan_(plan),
        type_(plan.buffer_of(kernel.reads[0]).type),
        lanes_(static_cast<double>(machine.lanes(type_))) {}

  /// In steps of one vector's multiplication and addition.
  double steps(const Choice& choice) const {
    const auto size = [&](Role role) {
      return static_cast<double>(elements_met(kernel_, choice.operand(kernel_, role)));
    };
    double products = kernel_.iterations();
    double transforms = 0;
    std::array sizes{size(x), size(w), size(y)};
    for (const Cut& cut : choice.cuts) {
      const auto places = static_cast<double>(kernel_.extents[cut.place_loop]);
      const auto taps = static_cast<double>(cut.taps);
      const auto points = static_cast<double>(divide_up(kernel_.extents[cut.place_loop], cut.places) * cut.points());
      products *= points / (places * taps);
      sizes[x] *= points / (places + taps - 1);
      sizes[w] *= static_cast<double>(cut.points()) / taps;
      sizes[y] *= points / places;
      // Each element is also stored, and loaded again from the second-level cache.
      for (const Role role : {x, y}) transforms += sizes[role] * static_cast<double>(cut.span(role) + 4);
    }
    const double starts = 8 * cycles_per_call * static_cast<double>(choice.cuts.size());
    return (products + transforms) / lanes_ + starts + sizes[w] * steps_per_weight(choice, sizes[w]);
  }

 private:
  double steps_per_weight(const Choice& choice, double weights) const {
    // Those that outgrow the cache are fetched for each tile, and a sum over the lanes ends each gradient.
    const bool is_large = weights * static_cast<double>(size_of(type_)) > 512 << 10;
    const double fetching = (is_large ? 6 : 0) / lanes_ +
                            (choice.finds(w) && kernel_.is_tiled() ? 1.5 * static_cast<double>(choice.cuts.size()) : 0);
    if (choice.cuts.empty() || plan_.buffer_of(choice.operand(kernel_, w)).is_fixed) return fetching;
    return fetching + 1.5 / static_cast<double>(kernel_.is_tiled() ? plan_.tiling.tiles() : 1);
  }

  const Kernel& kernel_;
  const Plan& plan_;
  DType type_;
  double lanes_;
};

/// The weights are transformed outside the tiles, and the workers' partial gradients after them.
bool can_transform_weights(const Kernel& kernel, const Choice& choice, const Plan& plan) {
  const Buffer::Kind kind = plan.buffer_of(choice.operand(kernel, w)).kind;
  if (!kernel.is_tiled()) return !plan.writes_to(kernel, Buffer::Kind::partial);
  const auto has_rows = [&](Role role) { return choice.operand(kernel, role).strides[kernel.divided] != 0; };
  return has_rows(x) && has_rows(y) && !has_rows(w) && kind != Buffer::Kind::tile &&
         choice.finds(w) == (kind == Buffer::Kind::partial);
}

}  // namespace

std::vector<double> Cut::matrix(Role role) const {
  const std::vector<double> finite = finite_points(points());
  const Index columns = span(role);
  std::vector<double> all;
  for (const double point : finite) {
    std::vector<double> others = finite;
    std::erase(others, point);
    std::vector<double> row = polynomial_with_roots(others, points());
    double divisor = 1;
    for (const double other : others) divisor *= role == w ? point - other : 1;
    for (Index column = 0; column < columns; ++column)
      all.push_back(role == x ? row[column] : std::pow(point, column) / divisor);
  }
  // At infinity a polynomial is its highest term.
  const std::vector<double> last =
      polynomial_with_roots(role == x ? finite : std::vector<double>(columns - 1), columns);
  all.insert(all.end(), last.begin(), last.end());
  return all;
}

std::optional<Choice> choose_cuts(const Kernel& kernel, const Machine& machine, const Plan& plan) {
  if (!std::holds_alternative<ProductBody>(kernel.body)) return std::nullopt;
  const std::vector<Choice> axes = sliding_axes(kernel);
  if (axes.empty() || !can_transform_weights(kernel, axes[0], plan)) return std::nullopt;

  std::vector<Choice> choices{{axes[0].operands, {}}};
  for (const Choice& axis : axes) {
    for (std::size_t number = 0, known = choices.size(); number < known; ++number) {
      if (axis.operands != axes[0].operands || choices[number].cuts.size() == 2) continue;
      Cut cut = axis.cuts[0];
      for (cut.places = std::max<Index>(2, 5 - cut.taps); cut.points() <= most_points; ++cut.places) {
        if (cut.places > kernel.extents[cut.place_loop]) break;
        Choice longer = choices[number];
        longer.cuts.push_back(cut);
        choices.push_back(std::move(longer));
      }
    }
  }
  const Estimate estimate(kernel, machine, plan);
  const Choice best = std::ranges::min(choices, {}, [&](const Choice& choice) { return estimate.steps(choice); });
  return estimate.steps(best) < 0.85 * estimate.steps(choices[0]) ? std::optional(best) : std::nullopt;
}

}  // namespace weft::winograd
