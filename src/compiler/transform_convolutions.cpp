#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "compiler/cost.h"
#include "compiler/passes.h"
#include "compiler/winograd_transform.h"

namespace weft {
namespace winograd {
namespace {

/// The points of x and y that one product takes should stay in the second-level cache.
constexpr Index most_band_bytes = 640 << 10;
/// Each band has kernels of its own, so this bounds the size of a plan.
constexpr Index most_bands = 64;

/// Writes the kernels that stand for one convolution, a band of patches after another.
class Bands {
 public:
  using Weights = std::map<std::tuple<int, Index, std::vector<Index>, std::vector<Index>, std::vector<Cut>>, Access>;

  Bands(const Kernel& convolution, Choice choice, const Machine& machine, Plan& plan, std::vector<Kernel>& kernels)
      : convolution_(convolution),
        choice_(std::move(choice)),
        plan_(plan),
        kernels_(kernels),
        type_(plan.buffer_of(convolution.reads[0]).type),
        lanes_(machine.lanes(type_)),
        workers_(convolution.is_tiled()
                     ? 1
                     : static_cast<int>(std::clamp<double>(cycles_of(convolution, plan, machine) / cycles_per_worker, 1,
                                                           plan.workers))),
        budget_(std::max(most_band_bytes, band_bytes(convolution, choice_.cuts[0]) / most_bands)) {}

  /// `known` has the weights that are transformed already, since the forward and backward passes share them.
  void add(Weights& known) {
    Kernel kernel = convolution_;
    Access& weights = choice_.operand(kernel, w);
    std::vector<Kernel> finishing;
    if (choice_.finds(w)) {
      finishing = transform_weights(kernel);
    } else {
      const auto [entry, is_new] =
          known.try_emplace({weights.buffer, weights.offset, weights.strides, kernel.extents, choice_.cuts});
      if (is_new) {
        std::ranges::move(transform_weights(kernel), std::back_inserter(kernels_));
        entry->second = weights;
      }
      weights = entry->second;
    }
    kernel.team = plan_.teams++;
    kernel.divisible = 0;
    share_out(kernel, workers_);
    if (!finishing.empty()) finish_weights(std::move(finishing));
  }

 private:
  int constant(std::vector<double> values) {
    const Index elements = std::ssize(values);
    return plan_.add_buffer({.kind = Buffer::Kind::constant,
                             .type = type_,
                             .elements = elements,
                             .values = std::move(values),
                             .is_fixed = true});
  }

  int matrix(const Cut& cut, Role role) {
    const auto [entry, is_new] = matrices_.try_emplace({cut.tap_loop, role});
    if (is_new) entry->second = constant(cut.matrix(role));
    return entry->second;
  }

  /// Points the kernel at the transformed weights, and gives the kernels between those and the real ones, these first.
  std::vector<Kernel> transform_weights(Kernel& kernel) {
    Access& weights = choice_.operand(kernel, w);
    Kernel widened = kernel;
    std::vector<Kernel> transforms;
    for (const Cut& cut : choice_.cuts) {
      const Transform transform(widened, choice_, cut, w, lanes_);
      const int points = plan_.add_buffer({.kind = Buffer::Kind::shared,
                                           .type = type_,
                                           .elements = transform.elements(),
                                           .is_fixed = plan_.buffer_of(weights).is_fixed});
      transforms.push_back(transform.kernels(points, matrix(cut, w)).front());
      weights = choice_.operand(widened, w) = transform.points_in(points);
      widened.extents[cut.tap_loop] = cut.points();
      if (choice_.finds(w)) widened.reads.resize(2);
      widened.body = ProductBody{};
    }
    if (choice_.finds(w)) {
      kernel.reads.resize(2);
      kernel.body = ProductBody{};
      if (kernel.is_tiled()) plan_.buffers[weights.buffer].kind = Buffer::Kind::partial;
    }
    return transforms;
  }

  /// Each worker has added up its own tiles at the points. The first transform sums those, so the array that held the
  /// workers' partial gradients gets all in its first copy, and zeros in the rest.
  void finish_weights(std::vector<Kernel> transforms) {
    std::ranges::reverse(transforms);
    if (convolution_.is_tiled()) {
      for (Kernel& kernel : transforms) kernel.stage = convolution_.stage + 1;
      Kernel& first = transforms.front();
      const Index workers = plan_.tiling.workers;
      first.extents.push_back(workers);
      first.reads[0].strides.push_back(0);
      first.reads[1].strides.push_back(plan_.buffer_of(first.reads[1]).elements);
      first.writes[0].strides.push_back(0);
      const int gradient = convolution_.writes[0].buffer;
      const Index copy = plan_.buffers[gradient].elements;
      plan_.buffers[gradient] = {
          .kind = Buffer::Kind::shared, .type = type_, .elements = copy * workers, .is_written_in_parts = true};
      if (workers > 1) {
        transforms.push_back({.extents = {copy * (workers - 1)},
                              .reads = {{zero_, 0, {0}}},
                              .writes = {{gradient, copy, {1}}},
                              .body = copy_body(type_, type_),
                              .stage = convolution_.stage + 1,
                              .divisible = axis_bit(0)});
      }
    }
    std::ranges::move(transforms, std::back_inserter(kernels_));
  }

  Index band_bytes(const Kernel& kernel, const Cut& cut) const {
    return (Transform(kernel, choice_, cut, x, lanes_).elements() +
            Transform(kernel, choice_, cut, y, lanes_).elements()) *
           static_cast<Index>(size_of(type_));
  }

  /// How many turns of a loop have to stay together.
  static Index unit_of(int loop, std::span<const Cut> cuts) {
    const auto cut = std::ranges::find(cuts, loop, &Cut::place_loop);
    return cut == cuts.end() ? 1 : cut->places;
  }

  /// Halves a whole convolution until each worker has a part, which it takes through all the steps in its own cache.
  void share_out(const Kernel& kernel, int workers) {
    const int half = workers / 2;
    std::optional<std::tuple<double, int, Index>> best;
    for (int loop = 0; half > 0 && loop < std::ssize(kernel.extents); ++loop) {
      const Index extent = kernel.extents[loop];
      const Index unit = kernel.writes[0].strides[loop] == 1 ? round_up(lanes_, unit_of(loop, choice_.cuts))
                                                             : unit_of(loop, choice_.cuts);
      const Index units = divide_up(extent, unit);
      if (!contains(convolution_.divisible, loop) || units < 2 ||
          std::ranges::count(choice_.cuts, loop, &Cut::tap_loop) > 0)
        continue;
      const Index first = std::clamp<Index>((2 * units * half + workers) / (2 * Index{workers}), 1, units - 1);
      const double busiest =
          std::max(static_cast<double>(first) / half, static_cast<double>(units - first) / (workers - half));
      // Both halves transform or fetch all of an array that the loop does not move through.
      double cost = kernel.iterations() / 3 * busiest * half / static_cast<double>(units);
      for (const Role role : {x, w, y}) {
        const Access& array = choice_.operand(kernel, role);
        if (array.strides[loop] == 0) cost += (role == w ? 5 : 24) * static_cast<double>(elements_met(kernel, array));
      }
      // Halves of a panel of weights share its pages, and narrow the inner loop.
      if (kernel.writes[0].strides[loop] == 1) cost *= 1.2;
      if (!best || cost < std::get<0>(*best)) best = {cost, loop, first * unit};
    }
    if (!best) return add_bands(kernel, choice_.cuts);
    const auto [cost, loop, first] = *best;
    share_out(range_of(kernel, loop, 0, first), half);
    Kernel second = range_of(kernel, loop, first, kernel.extents[loop] - first);
    second.owner += half;
    share_out(second, workers - half);
  }

  void add_bands(const Kernel& kernel, std::span<const Cut> cuts) {
    if (cuts.empty()) return add_product(kernel);
    const Index bytes = band_bytes(kernel, cuts[0]);
    // Every band reads all the weights, so large ones call for large bands.
    const Index budget =
        std::max(budget_, 2 * elements_met(kernel, choice_.operand(kernel, w)) * static_cast<Index>(size_of(type_)));
    for (const Dimension& dimension : dimensions_of(kernel, choice_.operand(kernel, y))) {
      const int loop = dimension.first_loop();
      const Index unit = unit_of(loop, cuts);
      const Index extent = kernel.extents[loop];
      const Index units = divide_up(extent, unit);
      if (bytes <= budget || units == 1 || loop == kernel.divided || choice_.operand(kernel, x).strides[loop] == 0)
        continue;
      const Index step = unit * divide_up(units, divide_up(units, std::max<Index>(units * budget / bytes, 1)));
      for (Index first = 0; first < extent; first += step)
        add_bands(range_of(kernel, loop, first, std::min(step, extent - first)), cuts);
      return;
    }
    add_band(kernel, cuts);
  }

  /// A worker's bands take turns in memory of its own.
  int room_for(const Transform& transform, const Cut& cut, Role role) {
    const auto [entry, is_new] = rooms_.try_emplace({cut.tap_loop, role});
    if (is_new) entry->second = plan_.add_buffer({Buffer::Kind::tile, type_});
    Buffer& room = plan_.buffers[entry->second];
    room.elements = std::max(room.elements, transform.elements());
    return entry->second;
  }

  void add_band(const Kernel& kernel, std::span<const Cut> cuts) {
    const Cut& cut = cuts[0];
    Kernel inner = kernel;
    inner.extents[cut.place_loop] = divide_up(kernel.extents[cut.place_loop], cut.places);
    inner.extents[cut.tap_loop] = cut.points();
    inner.reads.resize(2);
    inner.body = ProductBody{};
    std::vector<Kernel> finishing;
    for (const Role role : {x, y}) {
      const Transform transform(kernel, choice_, cut, role, lanes_);
      const int points = room_for(transform, cut, role);
      choice_.operand(inner, role) = transform.points_in(points);
      std::ranges::move(transform.kernels(points, matrix(cut, role)),
                        std::back_inserter(choice_.finds(role) ? finishing : kernels_));
      const auto overlaps = [](const Dimension& dimension) { return std::popcount(dimension.loops) > 1; };
      if (choice_.finds(role) && std::ranges::any_of(dimensions_of(inner, inner.writes[0]), overlaps)) {
        kernels_.push_back(transform.clearing(points, zero_, type_));
        inner.body = ProductBody{.accumulates = true};
      }
    }
    add_bands(inner, cuts.subspan(1));
    std::ranges::move(finishing, std::back_inserter(kernels_));
  }

  void add_product(Kernel kernel) {
    if (choice_.finds(w)) kernel.body = ProductBody{.accumulates = !begun_.insert(kernel.writes[0].offset).second};
    kernels_.push_back(std::move(kernel));
  }

  const Kernel& convolution_;
  Choice choice_;
  Plan& plan_;
  std::vector<Kernel>& kernels_;
  DType type_;
  Index lanes_;
  int workers_;
  Index budget_;
  int zero_ = constant({0});
  /// Buffers, by the loop over a cut's taps and the role.
  std::map<std::pair<int, Role>, int> matrices_, rooms_;
  /// The parts of the weights' gradient that hold an earlier band's sums.
  std::set<Index> begun_;
};

/// The float32 arrays that are rounded to whole numbers, as an integer convolution's sums are. Those must be exact.
std::set<int> rounded_buffers(const std::vector<Kernel>& kernels) {
  std::set<int> rounded;
  for (const Kernel& kernel : kernels) {
    const auto* map = std::get_if<MapBody>(&kernel.body);
    if (map == nullptr) continue;
    const Instruction& last = map->instructions.back();
    if (last.kind == Instruction::Kind::apply && last.function == Function::round && last.type == DType::float32)
      rounded.insert(kernel.reads[0].buffer);
  }
  return rounded;
}

}  // namespace
}  // namespace winograd

std::vector<Kernel> transform_convolutions(std::vector<Kernel> kernels, const Machine& machine, Plan& plan) {
  // An operator on its own keeps each NaN and infinity to the windows that hold it.
  if (std::ranges::count_if(kernels,
                            [](const Kernel& kernel) { return std::holds_alternative<ProductBody>(kernel.body); }) < 2)
    return kernels;
  std::vector<Kernel> result;
  winograd::Bands::Weights known;
  const std::set<int> rounded = winograd::rounded_buffers(kernels);
  for (Kernel& kernel : kernels) {
    std::optional<winograd::Choice> choice = winograd::choose_cuts(kernel, machine, plan);
    if (choice && !rounded.contains(kernel.writes[0].buffer)) {
      winograd::Bands(kernel, std::move(*choice), machine, plan, result).add(known);
    } else {
      result.push_back(std::move(kernel));
    }
  }
  std::ranges::stable_sort(result, {}, &Kernel::stage);
  return result;
}

}  // namespace weft
