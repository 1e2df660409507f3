#include <algorithm>
#include <map>
#include <tuple>

#include "compiler/dimensions.h"
#include "compiler/passes.h"

// Without rows to fill the lanes, a product's vectors run along its features. PyTorch's layout has those far apart in
// the weights, so each call would have to turn the weights round, or add up the lanes of every sum.
namespace weft {
namespace {

/// Weights this small stay in the first-level cache, in any order.
constexpr Index few_weight_bytes = 16 << 10;

class WeightPacker {
 public:
  WeightPacker(const Machine& machine, Plan& plan) : machine_(machine), plan_(plan) {}

  void add(Kernel kernel) {
    const auto is_fixed = [&](int place) { return plan_.buffer_of(kernel.reads[place]).is_fixed; };
    if (std::holds_alternative<ProductBody>(kernel.body) && !kernel.is_tiled() && is_fixed(0) != is_fixed(1)) {
      place_ = is_fixed(0) ? 0 : 1;
      type_ = plan_.buffer_of(kernel.reads[0]).type;
      lanes_ = machine_.lanes(type_);
      across_ = loop_across(kernel);
      if (across_ >= 0 && repays(kernel)) return add_in_panels(std::move(kernel));
    }
    kernels.push_back(std::move(kernel));
  }

  std::vector<Kernel> kernels;

 private:
  /// The loop along which the result lies, if vectors of the weights could run along it; or −1.
  int loop_across(const Kernel& kernel) const {
    const std::vector<Index>& in_result = kernel.writes[0].strides;
    if (std::ranges::count(in_result, 1) != 1) return -1;
    const auto loop = std::ranges::find(in_result, 1) - in_result.begin();
    const bool suits = kernel.reads[place_].strides[loop] != 0 && kernel.reads[1 - place_].strides[loop] <= 1;
    return suits ? static_cast<int>(loop) : -1;
  }

  /// Not if a few long sums would each wait for their last term, where vectors along the terms need no packing.
  bool repays(const Kernel& kernel) const {
    const Index features = kernel.extents[across_];
    const Index terms = kernel.turns(LoopRole::term);
    for (int loop = 0; loop < std::ssize(kernel.extents); ++loop) {
      if (kernel.role_of(loop) != LoopRole::term || kernel.reads[0].strides[loop] != 1 ||
          kernel.reads[1].strides[loop] != 1 || kernel.extents[loop] < lanes_)
        continue;
      const Index rows = kernel.turns(place_ == 0 ? LoopRole::column : LoopRole::row);
      // One row has loops of its own, which keep several sums for each vector.
      const Index latency = rows == 1 ? 1 : 4;
      return terms * std::max(latency, rows * divide_up(features, lanes_)) < rows * features * (terms / lanes_ + 5);
    }
    return true;
  }

  /// Large weights lie a panel of features after another, so that each is one run of memory.
  void add_in_panels(Kernel kernel) {
    // As many as the inner loop takes at once, which is fewer in AVX2's sixteen registers.
    const Index width = (machine_.vector_bytes == 32 ? 2 : 4) * lanes_;
    const Index features = kernel.extents[across_];
    const Index bytes = elements_met(kernel, kernel.reads[place_]) * static_cast<Index>(size_of(type_));
    if (features <= width || bytes <= few_weight_bytes || kernel.reads[1 - place_].strides[across_] != 0)
      return add_packed(std::move(kernel));

    if (features % width != 0) kernel.team = plan_.teams++;
    Kernel panels = range_of(kernel, across_, 0, width);
    if (contains(panels.divisible, across_)) panels.divisible |= axis_bit(static_cast<int>(panels.extents.size()));
    panels.extents.push_back(features / width);
    for (auto* operands : {&panels.reads, &panels.writes}) {
      for (Access& operand : *operands) operand.strides.push_back(width * operand.strides[across_]);
    }
    add_packed(std::move(panels));
    alternate_panels(kernels.back());
    if (features % width != 0) add_packed(range_of(kernel, across_, features / width * width, features % width));
  }

  /// Where one row meets the same weights step after step, every other step takes the panels backwards, and so starts
  /// with those that are still in the cache. Among workers, each keeps its own panels instead.
  void alternate_panels(Kernel& kernel) {
    if (plan_.workers > 1 || kernel.turns(place_ == 0 ? LoopRole::column : LoopRole::row) > 1 ||
        passes_[kernel.reads[place_].buffer]++ % 2 == 0) {
      return;
    }
    for (auto* operands : {&kernel.reads, &kernel.writes}) {
      for (Access& operand : *operands) {
        operand.offset += (kernel.extents.back() - 1) * operand.strides.back();
        operand.strides.back() *= -1;
      }
    }
  }

  void add_packed(Kernel kernel) {
    Access& weights = kernel.reads[place_];
    std::vector<Dimension> dimensions = dimensions_of(kernel, weights, axis_bit(across_));
    // The terms come in the other factor's order, so that they join into long runs.
    std::ranges::stable_sort(dimensions, std::greater{}, [&](const Dimension& dimension) {
      const int loop = dimension.first_loop();
      return std::pair(kernel.role_of(loop) != LoopRole::term, kernel.reads[1 - place_].strides[loop]);
    });
    dimensions.push_back({weights.strides[across_], kernel.extents[across_], axis_bit(across_)});

    Kernel copy{.extents = {}, .reads = {{weights.buffer, weights.offset, {}}}, .writes = {}, .body = {}};
    std::vector<Index> strides(dimensions.size());
    Index elements = 1;
    for (auto number = std::ssize(dimensions) - 1; number >= 0; --number) {
      strides[number] = elements;
      elements = round_up(elements * dimensions[number].size, lanes_);
    }
    for (const Dimension& dimension : dimensions) {
      copy.extents.push_back(dimension.size);
      copy.reads[0].strides.push_back(dimension.stride);
    }
    const auto [packed, is_new] =
        packed_.try_emplace({weights.buffer, weights.offset, copy.extents, copy.reads[0].strides});
    if (is_new) {
      packed->second = plan_.add_buffer(
          {.kind = Buffer::Kind::shared, .type = type_, .elements = round_up(elements, 16), .is_fixed = true});
      copy.writes.push_back({packed->second, 0, strides});
      copy.body = copy_body(type_, type_);
      copy.stage = kernel.stage;
      copy.divisible = all_axes(static_cast<int>(dimensions.size()));
      kernels.push_back(std::move(copy));
    }
    weights = {packed->second, 0, loop_strides(dimensions, strides, kernel.extents.size())};
    kernels.push_back(std::move(kernel));
  }

  const Machine& machine_;
  Plan& plan_;
  /// The copies so far, by what they read. A recurrent layer's steps share one.
  std::map<std::tuple<int, Index, std::vector<Index>, std::vector<Index>>, int> packed_;
  /// How often each copy has been gone through.
  std::map<int, int> passes_;
  /// Of the product in hand: which read the weights are, and the loop in the lanes.
  int place_ = 0, across_ = 0;
  DType type_{};
  Index lanes_ = 0;
};

}  // namespace

std::vector<Kernel> pack_weights(std::vector<Kernel> kernels, const Machine& machine, Plan& plan) {
  WeightPacker packer(machine, plan);
  for (Kernel& kernel : kernels) packer.add(std::move(kernel));
  return std::move(packer.kernels);
}

}  // namespace weft
